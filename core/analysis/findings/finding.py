"""What a finding consists of, and what the modules that look for them share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.base.arrays import Array
from glviewer.core.graph.resources import Resource
from glviewer.core.index.marks import meanings_of
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role

# Scripts rely on these names.
CAUSES = (
    *("lock-contention", "pool-limit", "slow-stage", "cpu-hotspot", "syscall", "gc-pressure", "oversubscribed"),
    *("wasted-wakeups", "goroutine-leak", "slow-dependency"),
    *("wasted-sparks", "heap-growth", "gc-sync", "imbalance", "black-hole"),
    *("deadlock", "sleep", "stop-the-world", "starved", "connection-churn"),
)
KINDS = (
    *("contended-lock", "pool-limit", "slow-stage", "cpu-hotspot", "long-syscall", "many-syscalls", "gc-assist"),
    *("scheduler-latency", "wasted-wakeups", "blocked-to-end", "slow-dependency", "sleep", "starved"),
    *("slow-tasks", "slow-regions", "slow-requests", "stop-the-world", "flush-overhead"),
    *("wasted-sparks", "heap-growth", "gc-sync", "idle-capabilities", "black-hole", "census-overhead", "not-logged"),
    "connection-churn",
)

_ADVICE = {
    "lock-contention": "Do the slow work outside the lock, or split the lock so that unrelated work does not share it.",
    "pool-limit": "Raise the limit, if what it protects can take more, or hold each for less time.",
    "pool-limit workers": "Add workers, if what they call can take more, or make each job quicker.",
    "slow-stage": "Make that stage quicker, or run several of it. Larger buffers around it will not help.",
    "cpu-hotspot": "Do less work there, or keep its results. The CPU profile shows the lines.",
    "cpu-hotspot spread": "No one function stands out. The flame graph of critical paths shows how the time divides.",
    "imbalance": "Cut the work into more and smaller pieces, and take them from a shared queue.",
    "syscall": "Make fewer of them, by batching, or move them to where nothing waits for them.",
    "slow-dependency": "Look at that peer. Here, call it less often, keep its answers, or make calls side by side.",
    "slow-dependency hung": "Look at that peer, and give the call a timeout.",
    "slow-dependency dns": "Keep connections open or keep the DNS answers, and look at the name server.",
    "slow-dependency child": "Start fewer processes, run several at once, or look at what they do.",
    "slow-dependency consumer": "The other end reads too slowly. Send less, or drop or buffer for it elsewhere.",
    "sleep": "Shorten the delay, or remove what brings it on: a retry, a rate limit or a batch that waits to fill.",
    "sleep run": "If the program is not meant to pace itself, shorten the delay or raise the rate limit.",
    "sleep polling": "Wait for the event itself instead of polling for it.",
    "wasted-wakeups polling": "Wait for the event itself instead of polling for it.",
    "oversubscribed": "Run fewer of those at once, or give the program more processors.",
}


@dataclass(frozen=True)
class Words:
    """The parts of a finding that depend on its cause."""

    kind: str
    title: str
    evidence: list[str]
    count: int
    case: str = ""  # chooses the advice,
    advice: str = ""  # unless that is made to measure


class Saving(NamedTuple):
    """What the best change that was replayed would do."""

    changes: Sequence[Change]
    metric: str  # "mean", "p99" or "wall"
    ratio: float  # after over before
    weight: float  # ranks it
    text: str  # empty if it saves no more than noise

    def as_json(self) -> dict[str, Any]:
        change = " ".join(each.text for each in self.changes)
        return {"change": change, "metric": self.metric, "ratio": round(self.ratio, 4), "text": self.text or None}


@dataclass(frozen=True, eq=False)
class Finding:
    kind: str  # one of KINDS
    category: Category  # its colour
    title: str
    evidence: list[str]  # sentences
    count: int
    span: int  # the worst case that shows what the finding says: the place to look at
    is_problem: bool = False  # Otherwise it is a note: worth knowing, but no reason to change the program.
    cause: str | None = None  # one of CAUSES
    culprit: str | None = None  # a function's full name, or a thread's label
    share: float | None = None  # from 0 to 1: of the requests' latency, or of the run's time
    share_of: str = ""  # that whole, in words, unless the title has the share already
    percentile: float | None = None  # if only the requests from this one up suffer
    weight: float = 0  # ranks it: about the share of all time that it costs
    advice: str = ""
    stack: int = 0
    site: Frame | None = None  # the line to look at, if it is not the stack's call site
    subject: Subject | None = None  # that case, if a critical path would tell more
    name: str = ""  # of the tasks or regions concerned
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # all those concerned, the worst first
    context: Role | None = None  # other rows that tell what happened
    resource: Resource | None = None
    saves: Saving | None = None
    caveat: str = ""  # if the file is damaged where that case lies

    @property
    def severity(self) -> str:
        return "problem" if self.is_problem else "note"

    @property
    def rank(self) -> tuple[bool, float]:
        """The larger, the more important."""
        return self.is_problem, self.weight


def advice_for(trace: Trace, cause: str, case: str = "") -> str:
    """The format's own words if it has any, and else those for any program."""
    tables = meanings_of(trace).advice, _ADVICE
    return next((table[key] for key in (f"{cause} {case}", cause) for table in tables if key in table), "")
