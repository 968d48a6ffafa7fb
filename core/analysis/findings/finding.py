"""What a finding consists of, and what the modules that look for them share."""

from dataclasses import dataclass, field

import numpy as np

from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import distinct_in_order
from glviewer.core.index.actors import of_the_runtime
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role

MILLISECOND = 1_000_000
# Scripts rely on these names.
CAUSES = (
    *("lock-contention", "pool-limit", "slow-stage", "cpu-hotspot", "syscall", "gc-pressure", "oversubscribed"),
    *("wasted-wakeups", "goroutine-leak", "slow-dependency"),
    *("wasted-sparks", "heap-growth", "gc-sync", "imbalance", "black-hole"),
)
KINDS = (
    *("contended-lock", "pool-limit", "slow-stage", "cpu-hotspot", "long-syscall", "many-syscalls", "gc-assist"),
    *("scheduler-latency", "wasted-wakeups", "blocked-to-end", "slow-dependency", "sleep", "starved"),
    *("slow-tasks", "slow-regions", "slow-requests", "stop-the-world", "flush-overhead"),
    *("wasted-sparks", "heap-growth", "gc-sync", "idle-capabilities", "black-hole", "census-overhead", "not-logged"),
)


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
    weight: float = 0  # ranks it among those with a share, if it has none
    advice: str = ""
    stack: int = 0
    site: Frame | None = None  # the line to look at, if it is not the stack's call site
    subject: Subject | None = None  # that case, if a critical path would tell more
    name: str = ""  # of the tasks or regions concerned
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # all those concerned, the worst first
    context: Role | None = None  # other rows that tell what happened
    caveat: str = ""  # if the file is damaged where that case lies

    @property
    def severity(self) -> str:
        return "problem" if self.is_problem else "note"

    @property
    def rank(self) -> tuple[bool, float]:
        """The larger, the more important."""
        return self.is_problem, self.weight if self.share is None else self.share


def saturating(value: float, half: float) -> float:
    """Rises from 0 towards 1, and is 0.5 at `half`."""
    return value / (value + half)


def of_the_program(trace: Trace, spans: Array) -> Array:
    """Leaves out the spans of the runtime's own actors."""
    return spans[~of_the_runtime(trace, owners_of(trace, spans))]


def owners_by_duration(trace: Trace, spans: Array, durations: Array) -> Array:
    """Each row once, the one with the longest span first."""
    return distinct_in_order(owners_of(trace, spans[np.argsort(-durations)]))
