#!/bin/sh
# Records the named programs again, as in: sh make.sh accounts. Needs Go 1.26 and zstd on PATH, and an idle machine.
# Each prints its count of requests and their median, for truths.json. The causes there are model-labelled.
set -eu
traces=$(cd "$(dirname "$0")" && pwd)
cd "$traces/../../workloads/unannotated"
export GOMAXPROCS=2
for name in "$@"; do
    go run -trimpath kit.go "$name.go" -o "$traces/$name.trace"
    if [ -f "$traces/$name-fixed.trace.zst" ]; then go run -trimpath kit.go "$name.go" -fixed -o "$traces/$name-fixed.trace"; fi
done
zstd -19 --rm -qf "$traces"/*.trace
