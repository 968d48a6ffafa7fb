#!/bin/sh
# Records the named programs again, as in: sh make.sh accounts. Needs Go 1.26 and zstd on PATH, and an idle machine.
# Each prints its count of requests and their median, for truths.json. The causes there are model-labelled.
set -eu
cd "$(dirname "$0")"
export GOMAXPROCS=2
for name in "$@"; do
    go run -trimpath kit.go "$name.go" -o "$name.trace"
    if [ -f "$name-fixed.trace.zst" ]; then go run -trimpath kit.go "$name.go" -fixed -o "$name-fixed.trace"; fi
done
zstd -19 --rm -qf ./*.trace
