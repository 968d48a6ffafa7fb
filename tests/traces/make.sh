#!/bin/sh
# Records the Go traces in this folder and the demo trace again. Needs Go 1.26 on PATH, a C compiler, and
# the path of Go 1.21's `go` in OLD_GO.
# Tests that state figures for these files must be updated afterwards; `python -m tests.traces.go_figures` renews
# those taken from Go. Never record the version1 files again: they stand for what users have stored.
set -eu
cd "$(dirname "$0")/../workloads"
export GOMAXPROCS=4
go run -trimpath ../../assets/shop.go -requests 300 -o ../../assets/demo.trace
GODEBUG=traceadvanceperiod=10000000 go run -trimpath ../../assets/shop.go -requests 120 -o ../traces/generations.trace
GODEBUG=traceadvanceperiod=2000000 go run -trimpath ../../assets/shop.go -requests 150 -o ../traces/seams/shop.trace
for mode in second procs; do
    GODEBUG=traceadvanceperiod=2000000 go run -trimpath edges.go -mode "$mode" -o "../traces/seams/$mode.trace"
done
go run -trimpath swarm.go -pairs 3 -rounds 3000 -o ../traces/swarm.trace
for mode in second coroutines procs; do
    go run -trimpath edges.go -mode "$mode" -o "../traces/$mode.trace"
done
go run -trimpath regions.go -o ../traces/regions.trace
CGO_ENABLED=1 go run -trimpath callbacks.go -o ../traces/callbacks.trace
CGO_ENABLED=1 "$OLD_GO" run -trimpath callbacks.go -o ../traces/callbacks-go1.21.trace
go run -trimpath waits.go -o ../traces/waits.trace
"$OLD_GO" run -trimpath waits.go -o ../traces/waits-go1.21.trace
"$OLD_GO" run -trimpath ../../assets/shop.go -requests 100 -o ../traces/shop-go1.21.trace
