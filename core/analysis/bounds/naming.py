"""What to call a bound: its cause, a few words, and the line of the user's code that it comes from."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glviewer.core.analysis.bounds.descent import Bound, Limit
from glviewer.core.analysis.bounds.parties import Book, Party, Program
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.analysis.explain.locks_and_timers import locks_and_timers
from glviewer.core.analysis.explain.sampling import Verdict, main_cause
from glviewer.core.analysis.explain.subjects import of_span
from glviewer.core.analysis.wording import call_site
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.index.hot_code import running_samples
from glviewer.core.index.span_search import durations_of, spans_lasting
from glviewer.core.index.user_code import without_closure
from glviewer.core.model.symbols import Frame
from glviewer.core.model.vocabulary import Category, Role

# The cause, the colour, the words, and what joins those to a function's name.
_WORDS = {
    Limit.LOCK: ("lock-contention", Category.LOCK, "waiting for a lock", "held in"),
    Limit.SLOTS: ("pool-limit", Category.CHANNEL, "waiting for a slot or connection", "in"),
    Limit.SERVERS: ("pool-limit", Category.CHANNEL, "queued", "for"),
    Limit.CPU: ("cpu-hotspot", Category.RUNNING, "running", "mostly in"),
    Limit.SYSCALL: ("syscall", Category.SYSCALL, "in system calls", "from"),
    Limit.GC: ("gc-pressure", Category.GC, "on allocation and garbage collection", "led by"),
    Limit.PROCESSORS: ("oversubscribed", Category.RUNNABLE, "waiting for a processor", "behind"),
    Limit.HERD: ("wasted-wakeups", Category.RUNNABLE, "on wake-ups that find nothing", "in"),
    Limit.PEER: ("slow-dependency", Category.NETWORK, "waiting for the network", "in"),
    Limit.SLEEP: (None, Category.SLEEP, "asleep or waiting for a timer", "in"),
    Limit.WAKING: (None, Category.RUNNABLE, "waiting for an idle processor to wake", ""),
    Limit.OTHER: (None, Category.IDLE, "idle, or in many small waits", ""),
}
_HOT = 0.5


@dataclass(frozen=True, eq=False)
class Named:
    bound: Bound

    @property
    def cause(self) -> str | None:
        queue = self.bound.queue
        return "slow-stage" if queue and queue.is_stage else _WORDS[self.bound.limit][0]

    @property
    def category(self) -> Category:
        return _WORDS[self.bound.limit][1]

    @property
    def culprit(self) -> str | None:
        return self.site.function if self.site else None

    @property
    def where(self) -> str:
        """The culprit, short."""
        return without_package_path(self.culprit or "") or "unnamed code"

    @property
    def text(self) -> str:
        _, _, words, preposition = _WORDS[self.bound.limit]
        hot = self.bound.party.hot if self.bound.limit == Limit.CPU else None
        if self.bound.limit == Limit.CPU and not (hot and hot.share >= _HOT):
            return f"{words}, in goroutines of {without_package_path(self.bound.party.function)}"
        return f"{words} {preposition} {self.where}" if self.site and preposition else words

    @property
    def site(self) -> Frame | None:
        return self._place[0]

    @property
    def stack(self) -> int:
        return self._place[1]

    @cached_property
    def span(self) -> int:
        """The one that shows it best."""
        bound, program = self.bound, self.bound.party.program
        if bound.limit == Limit.LOCK:
            return int(self.lock_waits[self.holder.example])
        samples = program.trace.derived(running_samples)
        if bound.limit == Limit.CPU and len(spans := samples.span[samples.stack == self.stack]):
            return int(spans[durations_of(program.trace, spans).argmax()])
        book = bound.book if len(bound.book) else program.book.using(Use.GC, Use.QUEUED)
        return int(book["span"][book["most"].argmax()])

    @cached_property
    def lock_waits(self) -> Array:
        trace = self.bound.party.program.trace
        locks = trace.derived(locks_and_timers)
        lock_of = locks.by_stack["lock"]
        return locks.lock_waits[lock_of[trace.spans.stack[locks.lock_waits]] == lock_of[self.bound.book["stack"][0]]]

    @cached_property
    def holder(self) -> Verdict:
        """What the waits for the lock were behind."""
        trace, waits = self.bound.party.program.trace, self.lock_waits
        return main_cause(trace, durations_of(trace, waits), lambda position: of_span(trace, int(waits[position])))

    @cached_property
    def _place(self) -> tuple[Frame | None, int]:
        bound, program = self.bound, self.bound.party.program
        if bound.limit in (Limit.WAKING, Limit.OTHER):
            return None, 0
        if bound.limit == Limit.GC:
            return _heaviest(program, _allocations(program))
        if bound.hog:
            return _entry_of(bound.hog, bound.hog.hot.stack if bound.hog.hot else 0)
        if bound.limit == Limit.CPU:
            return (bound.party.hot.site, bound.party.hot.stack) if bound.party.hot else _entry_of(bound.party)
        if bound.queue and not bound.queue.servers.is_short_lived:
            return _entry_of(bound.queue.servers)
        if bound.limit in (Limit.PEER, Limit.SYSCALL, Limit.SLEEP):
            return _heaviest(program, list(bound.book.weighted()))
        stack = int(bound.book["stack"][0])
        held = self._held_at() if bound.limit == Limit.LOCK and bound.book.time else None
        return held or call_site(program.trace, stack), stack

    def _held_at(self) -> Frame | None:
        """The line at which the holder spent its time, in the function that took or released the lock."""
        program = self.bound.party.program
        roles = program.trace.derived(locks_and_timers).by_stack
        functions = np.unique(roles["function"][roles["lock"] == roles["lock"][self.bound.book["stack"][0]]])
        takers = {without_closure(program.trace.strings[function]) for function in functions.tolist()}
        frames = program.code.frames(self.holder.cause.stack)
        return next((frame for frame in frames if without_closure(frame.function) in takers), None)


def _heaviest(program: Program, weighted: list[tuple[int, float]]) -> tuple[Frame | None, int]:
    functions, stacks = Counter[str](), Counter[int]()
    for stack, weight in weighted:
        for frame in program.code.frames(stack)[:1]:
            functions[frame.function] += round(weight)
        stacks[stack] += round(weight)
    site = program.code.blamed(weighted, functions.most_common(1)[0][0]) if functions else None
    stack = next((each for each, _ in stacks.most_common() if not site or site in program.code.frames(each)), 0)
    return site or call_site(program.trace, stack), stack


def _allocations(program: Program) -> list[tuple[int, float]]:
    """Stacks that started a collection or had to assist one. Both strike in proportion to the bytes allocated."""
    trace, assists = program.trace, program.book.using(Use.GC)
    starts = Counter(trace.spans.stack[spans_lasting(trace, Category.GC, role=Role.GC)].tolist())
    each = max(assists.time, trace.duration // 100) / max(starts.total(), 1)
    weighted = [*assists.weighted(), *((stack, count * each) for stack, count in starts.items())]
    return [(stack, weight) for stack, weight in weighted if program.code.frames(stack)]


def _entry_of(party: Party, stack: int = 0) -> tuple[Frame | None, int]:
    """The outermost function with a name of its own in a stack, by default that of the party's main work."""
    work: Book = party.work.where(party.work["stack"] != 0)
    stack = stack or int((work if len(work) else party.book)["stack"][0])
    frames = party.program.code.frames(stack)[::-1]
    telling = frames[1:] if party.is_split_off else frames
    named = (frame for frame in telling if without_closure(frame.function) == frame.function)
    return next(named, frames[0] if frames else Frame(party.function, "", 0) if party.function else None), stack
