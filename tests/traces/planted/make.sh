#!/bin/sh
# Records the traces in this folder again, or only those named. Needs Go 1.26 on PATH, and Linux.
# Use an idle machine: on a busy one, the operating system plants causes of its own.
set -eu
cd "$(dirname "$0")/../../workloads/planted"
export GOMAXPROCS=2
for cause in ${*:-convoy starvation pressure syscall healthy}; do
    go run -trimpath record.go "$cause.go" -o "../../traces/planted/$cause.trace"
done
