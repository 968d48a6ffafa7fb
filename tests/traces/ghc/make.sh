#!/bin/sh
# Records the eventlogs in this folder again, each with what `+RTS -s` printed. Needs zstd, an idle machine with two
# cores, and GHC with its profiling libraries and the packages parallel and stm.
# Never record released.catz again: it stands for what users have stored.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
cp "$here"/../../workloads/planted/*.hs .
ghc -O -threaded -eventlog -rtsopts -outputdir plain Causes.hs -o causes
ghc -O -prof -fprof-auto -eventlog -rtsopts -outputdir profiled Leak.hs -o leak
grep -v '^#' "$here/programs.txt" | while read -r name argument _ _ flags; do
    # shellcheck disable=SC2086
    ./causes "$argument" +RTS $flags -l "-ol$name.eventlog" "-s$name.rts-s.txt" >/dev/null
done
for kind in hc hb hd; do
    ./leak +RTS -A2m "-$kind" -i0.03 -l "-ol$kind.eventlog" >/dev/null
done
for log in *.eventlog; do
    zstd -19 -qf "$log" -o "$here/$log.zst"
done
cp ./*.rts-s.txt "$here"
