#!/bin/sh
# Installs Mesa ("drawing"), and also Xvfb and xdotool ("testing"), if they are missing and it may. Else it says how.
set -eu
[ "$(uname)" = Linux ] || exit 0

has_library() { PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep -q "$1"; }
missing=""
has_library libEGL_mesa && has_library 'libEGL\.so' && has_library 'libGL\.so' && has_library 'libX11\.so' ||
    missing="libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libx11-6 libxext6"
if [ "$1" = testing ]; then
    has_library libGLX_mesa || missing="$missing libglx-mesa0"
    has_library libXcursor && has_library libXi.so && has_library libXrandr ||
        missing="$missing libxcursor1 libxi6 libxrandr2"
    command -v Xvfb >/dev/null || missing="$missing xvfb"
    command -v xdotool >/dev/null || missing="$missing xdotool"
fi
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then elevate=""; elif sudo -n true 2>/dev/null; then elevate="sudo -n"; else elevate=no; fi
if [ "$elevate" = no ] || ! command -v apt-get >/dev/null; then
    echo "System packages are missing. On Debian or Ubuntu, run this and then try again:" >&2
    echo "    sudo apt-get install $missing" >&2
    exit 1
fi
echo "Installing $missing"
$elevate apt-get update -qq
# shellcheck disable=SC2086
$elevate env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
