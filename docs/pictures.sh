#!/bin/sh
# Draws the README's pictures: make pictures
set -eu
cd "$(dirname "$0")/.."
GLVIEWER_HOME=$(mktemp -d)
export GLVIEWER_HOME
trap 'rm -r "$GLVIEWER_HOME"' EXIT

draw() {
    picture=assets/$1.png
    shift
    glviewer render assets/demo.trace -o "$picture" --size 1440x810 --do 'collapse threads on' "$@"
}

draw timeline
glviewer render tests/traces/unannotated/accounts.trace.zst -o assets/explain.png --size 1440x750 \
    --do 'findings 1' --do 'explain percentile 99' --do 'whatif --slots main.(*Repo).Balance=32'
draw magnifier --do 'group off' --do 'findings banner off' \
    --do 'view 36ms 48ms' --do 'plots off' --do 'pin p0' --do 'pin p2' --do 'pin g20' --do 'pin g22' \
    --do 'row stacks g42 on' --do 'goto g42' --do 'scroll 0.33' --do 'pointer 800 345' --do 'magnifier on' \
    --do 'magnifier power 12' --do 'tooltips off'
