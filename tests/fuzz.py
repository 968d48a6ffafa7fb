"""Cuts and mutates traces of any format. Each result must be refused, or load and pass the invariant checker.

    python -m tests.fuzz tests/traces/*.trace --count 100000 --keep failures

The inputs are tried in a child process with numba's bounds checks on, under caps on memory and on each input's CPU
time. An input depends only on the seed files, --seed and its number, so `--first N --count 1` repeats it.
"""

import argparse
import gzip
import os
import random
import signal
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

MEMORY_CAP = 3 << 30
CPU_SECONDS_CAP = 30  # Leaves time to compile a kernel that only damage needs.
MAX_FAILURES = 10
_ENVIRONMENT = dict.fromkeys(("NUMBA_BOUNDSCHECK", "PYTHONFAULTHANDLER", "OPENBLAS_NUM_THREADS", "GLVIEWER_DEBUG"), "1")
TEXTS = (b"PASS\n", b"ok\n", b"2024/01/02 15:04:05 listening on :8080\n", b"panic: boom\n\ngoroutine 1 [running]:\n")
EXTREMES = (b"\0", b"\x7f", b"\xff", b"\xff\xff", b"\xff\xff\xff\xff\x07", b"\xff" * 8 + b"\x7f", b"\xff" * 9 + b"\x01")


class Report(NamedTuple):
    loaded: int
    refused: int
    failures: list[str]


def mutate(data: bytearray, seeds: list[bytes], chance: random.Random) -> None:
    at = chance.randrange(len(data) + 1)
    size = int(2 ** chance.uniform(0, 10))
    kind = chance.choice(("cut", "flip", "flip", "nudge", "noise", "fill", "extreme", "text", "drop", "copy", "splice"))
    if kind == "cut":
        del data[at:]
    elif kind in ("flip", "nudge"):
        for _ in range(chance.choice((1, 1, 3, 20)) if data else 0):
            at = chance.randrange(len(data))
            data[at] = data[at] ^ 1 << chance.randrange(8) if kind == "flip" else chance.randrange(54)
    elif kind == "noise":
        data[at : at + size] = chance.randbytes(size)
    elif kind == "fill":
        data[at : at + size] = bytes([chance.choice((0, 1, 0x80, 0xFF, chance.randrange(256)))]) * size
    elif kind == "extreme":
        extreme = chance.choice(EXTREMES)
        data[at : at + chance.choice((1, len(extreme)))] = extreme
    elif kind == "text":
        data[at:at] = chance.choice(TEXTS)
    elif kind == "drop":
        del data[at : at + size]
    else:
        other = data if kind == "copy" else chance.choice(seeds)
        start = chance.randrange(len(other) + 1)
        data[at : at + chance.choice((0, size))] = other[start : start + size]


def mutant(seeds: list[bytes], seed: int, number: int) -> bytes:
    chance = random.Random(f"{seed}/{number}")
    data = bytearray(seeds[number % len(seeds)])
    if chance.random() < 0.02:
        data = bytearray(gzip.compress(data, 1, mtime=0))
    for _ in range(chance.choice((1, 1, 1, 2, 3, 8))):
        mutate(data, seeds, chance)
    return bytes(data)


def fuzz(paths, count, *, seed=0, first=0, check=None, keep=None, way="whole") -> Report:
    """`check` names a further test of each loaded trace, as "module:function". `keep` is a folder for failures."""
    seeds = [Path(path).read_bytes() for path in paths]
    outcomes, failures = "", []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "outcomes")
        while len(outcomes) < count and len(failures) < MAX_FAILURES:
            command = [sys.executable, "-m", "tests.fuzz", *map(os.path.abspath, paths), f"--log={log}"]
            command += [f"--seed={seed}", f"--first={first + len(outcomes)}", f"--count={count - len(outcomes)}"]
            child = subprocess.run(
                [*command, f"--check={check or ''}", f"--way={way}"],
                cwd=Path(__file__).parent.parent,
                env=os.environ | _ENVIRONMENT | {"GLVIEWER_HOME": folder, "GLVIEWER_INDEX": f"{folder}/index"},
                stderr=subprocess.PIPE,
                text=True,
            )
            if not log.exists():
                raise RuntimeError(f"The seed files themselves fail:\n{child.stderr}")
            outcomes += log.read_text()
            log.unlink()
            if child.returncode:
                number = first + len(outcomes)
                failures.append(f"input {number}: exit status {child.returncode}\n{child.stderr[-2000:]}")
                outcomes += "F"
                if keep:
                    Path(keep).mkdir(parents=True, exist_ok=True)
                    Path(keep, f"{seed}-{number}").write_bytes(mutant(seeds, seed, number))
    return Report(outcomes.count("L"), outcomes.count("R"), failures)


def _try_inputs(arguments) -> None:
    """Runs in the child, and logs a letter for each input until one fails."""
    import resource
    import warnings

    from glviewer.core import TraceError, summary
    from glviewer.core.model.invariants import first_violation
    from tests.fuzz_ways import WAYS

    module, _, function = arguments.check.partition(":")
    check = getattr(import_module(module), function) if module else summary

    def outcome_of(path, number, start=None, end=None) -> str:
        traces = WAYS[arguments.way](path, start, end, random.Random(number))
        while True:
            try:
                trace = next(traces, None)
            except TraceError:
                return "R"
            if trace is None:
                return "L"
            violation = first_violation(trace)
            assert not violation, f"This does not hold: {violation}."
            assert all(trace.start <= w.start <= w.end <= trace.end for w in trace.warnings if w.start != w.end)
            check(trace)

    for path in arguments.seeds:
        assert outcome_of(path, 0) == "L", f"{path} is refused."
    seeds = [path.read_bytes() for path in arguments.seeds]
    warnings.simplefilter("error", RuntimeWarning)  # numpy's overflows
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    with open(arguments.log, "wb", buffering=0) as log:
        for number in range(arguments.first, arguments.first + arguments.count):
            path = arguments.log.with_name("input")
            path.unlink(missing_ok=True)  # The last one may still be mapped.
            path.write_bytes(mutant(seeds, arguments.seed, number))
            window = {"start": 4 ** (number % 13), "end": 3 * 4 ** (number % 13)} if number % 17 == 0 else {}
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_CAP)  # Its signal ends the process, even in a kernel.
            log.write(outcome_of(path, number, **window).encode())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("seeds", nargs="+", type=Path, metavar="TRACE", help="whole traces; small ones are quickest")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first input")
    parser.add_argument("--check", default="", metavar="MODULE:FUNCTION", help="also call this on each loaded trace")
    parser.add_argument("--way", default="whole", choices=("whole", "progressive", "index", "live"), help="of reading")
    parser.add_argument("--keep", metavar="FOLDER", help="save the inputs that fail")
    parser.add_argument("--log", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.log:
        try:
            _try_inputs(arguments)
        except Exception:
            traceback.print_exc()
            return 1
        return 0
    options = {name: getattr(arguments, name) for name in ("seed", "first", "check", "keep", "way")}
    report = fuzz(arguments.seeds, arguments.count, **options)
    print(*report.failures, sep="\n")
    print(f"{report.loaded:,} loaded, {report.refused:,} refused, {len(report.failures)} failed")
    return bool(report.failures)


if __name__ == "__main__":
    sys.exit(main())
