"""What can be asked of the analyses. It imports nothing, so that menus can list it without loading them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Annotation = Literal["task", "region", "request"]
By = Literal["function", "row", "region", "task", "request"]
BY: tuple[By, ...] = ("function", "row", "region", "task", "request")


class Focus(NamedTuple):
    by: By
    name: str  # of the function, regions, tasks or requests; or a row's, such as g17 or task4
    shortest: int = 0  # With `longest`: only the regions, tasks or requests whose latency is in this half-open range.
    longest: int | None = None
    chosen: tuple[int, ...] = ()  # If there are any, just these regions, tasks or requests,
    title: str = ""  # which are called this.


class Kind(NamedTuple):
    title: str
    about: str
    event: str  # what the counts count


KINDS = {
    "sched": Kind("Scheduler latency", "Time from runnable to running, at the stack that made it runnable", "wait"),
    "sync": Kind("Synchronization", "Time blocked on channels, selects and locks", "wait"),
    "net": Kind("Network", "Time blocked on the network", "wait"),
    "syscall": Kind("Syscalls", "Time in system calls and calls of foreign code", "call"),
    "cpu": Kind("CPU", "CPU samples", "sample"),
    "wall": Kind("On and off CPU", "Every wait at its own stack, and running time shared among the samples", "event"),
    "critical": Kind("Critical paths", "What requests or the run waited for, under the stack that waited", "step"),
}
MIXED_KINDS = ("wall", "critical")  # They hold both running and waiting.


COSTS = {
    "stw": "Stop-the-world",
    "background": "Background workers",
    "assist": "Mark assists",
    "sweep": "Sweeping",
}
PERCENTILES = (99.9, 99.0, 95.0)


@dataclass(frozen=True)
class Options:
    costs: frozenset[str] = frozenset(("stw", "background", "assist"))  # keys of COSTS
    per_processor: bool = False  # Judge each processor alone, as the actor that runs on it would.
    like_go: bool = False  # Repeat the miscount of background workers in `go tool trace`: see mutator.py.
