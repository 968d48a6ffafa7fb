"""The eventlogs that tests/traces/ghc/make.sh records."""

from typing import NamedTuple

from tests.support import TRACES, cached_load

FOLDER = TRACES / "ghc"


class Program(NamedTuple):
    name: str
    cause: str
    culprit: str


_LINES = [line.split() for line in (FOLDER / "programs.txt").read_text().splitlines() if not line.startswith("#")]
PROGRAMS = [Program(name, cause, culprit) for name, _, cause, culprit, *_ in _LINES]


def path_of(name):
    return FOLDER / f"{name}.eventlog.zst"


def recorded(name):
    return cached_load(path_of(name))
