"""A party is all the actors that start in one function. This is what each did, and with whom."""

import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from glviewer.core.analysis.bounds.ledger import ledger_of
from glviewer.core.analysis.bounds.uses import Use, stack_traits, uses_of
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import heaviest_groups
from glviewer.core.index import intervals
from glviewer.core.index.actors import is_runtime_name
from glviewer.core.index.hot_code import Hot, hottest, running_samples
from glviewer.core.index.requests.signs import actors_named, lives_of
from glviewer.core.index.user_code import UserCode
from glviewer.core.model.processors import existing_time
from glviewer.core.model.stack_labels import user_functions
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Activity, Category

OFTEN = 10  # wake-ups, for two parties to count as working together
_FEWEST_SAMPLES = 4
_MOST_GROUPS = 24
_MOST_STAGES, _UNLIKE = 24, 0.25


@dataclass(frozen=True, eq=False)
class Book:
    """Entries of a ledger, the longest first, each with its use."""

    entries: Array
    use: Array

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, field: str) -> Array:
        return self.entries[field]

    @property
    def time(self) -> int:
        return int(self.entries["time"].sum())

    @property
    def count(self) -> int:
        return int(self.entries["count"].sum())

    def where(self, kept: Array) -> "Book":
        return Book(self.entries[kept], self.use[kept])

    def using(self, *uses: Use) -> "Book":
        return self.where(np.isin(self.use, uses))

    def by(self, keys: Array) -> list["Book"]:
        """The heaviest groups of equal keys."""
        return [self.where(members) for members in heaviest_groups(keys, self.entries["time"], _MOST_GROUPS)]

    def weighted(self, field: str = "stack") -> Iterator[tuple[int, float]]:
        return zip(self.entries[field].tolist(), self.entries["time"].tolist(), strict=True)

    def joined(self, other: "Book") -> "Book":
        entries, use = np.append(self.entries, other.entries), np.append(self.use, other.use)
        order = np.argsort(-entries["time"], kind="stable")
        return Book(entries[order], use[order])


class Program:
    """Get it through `Trace.derived`."""

    def __init__(self, trace: Trace) -> None:
        self.trace: Trace = weakref.proxy(trace)
        self.traits, self.code = trace.derived(stack_traits), trace.derived(UserCode)
        self.party_of_row = trace.rows.name.copy()
        everyone = intervals.of_rows(trace, intervals.actor_rows(trace))
        self.book = self.book_of(everyone)
        if self._split_unlike_members():
            self.book = self.book_of(everyone)
        self.party = cache(lambda name: Party(self, int(name)))
        self.capacity = int(existing_time(trace, trace.start, trace.end).sum()) or trace.duration

    def book_of(self, covered: intervals.Intervals) -> Book:
        entries = ledger_of(self.trace, self.party_of_row, covered)
        return Book(entries, uses_of(self.trace, entries))

    def _split_unlike_members(self) -> bool:
        """The stages of a pipeline may all start in one generic function. Then a few are busy, and the rest wait."""
        trace, split = self.trace, False
        among = self.book.where((self.book.use == Use.HANDOFF) & (self.book["party"] == self.book["waker"]))
        for waits in among.by(among["party"]):
            rows = actors_named(trace, [waits["party"][0]])
            if waits.count < OFTEN or len(rows) > _MOST_STAGES:
                continue
            books = [self.book_of(intervals.of_rows(trace, rows[at : at + 1])) for at in range(len(rows))]
            waiting = np.array([book.using(Use.HANDOFF, Use.IDLE).time / max(book.time, 1) for book in books])
            lives = np.array([book.time for book in books])
            is_busy = (waiting <= _UNLIKE) & (lives >= (1 - _UNLIKE) * lives.max())
            if is_busy.any() and 2 * (waiting >= 1 - _UNLIKE).sum() >= len(rows):
                self.party_of_row[rows] = len(trace.strings) + np.where(is_busy, rows[is_busy.argmax()], rows)
                split = True
        return split

    @cached_property
    def busy(self) -> float:
        """The share of the processors' time in which anything ran."""
        runs = self.trace.activity_of_state[self.book["state"]] == Activity.RUNNING
        return self.book.where(runs).time / self.capacity

    @cached_property
    def links(self) -> set[tuple[int, int]]:
        """Pairs of the program's own parties of which the second often wakes the first."""
        waits, counts = self.book.using(Use.HANDOFF), Counter[tuple[int, int]]()
        for party, waker, count in waits.entries[["party", "waker", "count"]].tolist():
            counts[party, waker] += count
        often = (pair for pair, count in counts.items() if count >= OFTEN)
        return {pair for pair in often if not any(self.party(name).is_runtimes for name in pair)}

    def by_site(self, book: Book) -> list[Book]:
        return book.by(user_functions(self.trace)[book["stack"]])


@dataclass(frozen=True, eq=False)
class Party:
    program: Program
    name: int  # A string or, for members that were split off, the number of strings plus the first one's row.

    @property
    def is_split_off(self) -> bool:
        return self.name >= len(self.program.trace.strings)

    @property
    def function(self) -> str:
        trace = self.program.trace
        return trace.strings[trace.rows.name[self.name - len(trace.strings)] if self.is_split_off else self.name]

    @property
    def is_runtimes(self) -> bool:
        return is_runtime_name(self.function)

    @cached_property
    def rows(self) -> Array:
        return (
            np.flatnonzero(self.program.party_of_row == self.name)
            if self.is_split_off
            else actors_named(self.program.trace, [self.name])
        )

    @cached_property
    def book(self) -> Book:
        """The first read of an actor that serves an accepted connection waits for work, as do later ones there."""
        trace, book = self.program.trace, self.program.book.where(self.program.book["party"] == self.name)
        reads = book.using(Use.PEER)
        if not len(reads) or not self._was_accepted():
            return book
        lines = np.array([trace.frames.line[trace.stacks[stack][-1]] for stack in reads["stack"].tolist()])
        intake = (book.use == Use.PEER) & np.isin(book["stack"], reads["stack"][lines == lines.min()])
        return Book(book.entries, np.where(intake, Use.IDLE, book.use))

    def _was_accepted(self) -> bool:
        """Or is older than the trace, which then cannot tell a server's end of a connection from a client's."""
        trace, everyone = self.program.trace, self.program.book
        listens = self.program.traits["listens"][everyone["stack"]]
        listeners = everyone["party"][listens & (trace.category_of_state[everyone["state"]] == Category.NETWORK)]
        parents = trace.rows.parent[self.rows]
        is_older = (parents == NO_ROW) & (len(listeners) > 0) & (self.function != "main.main")
        return bool(
            (is_older | ((parents != NO_ROW) & np.isin(self.program.party_of_row[parents], listeners))).mean() >= 0.5
        )

    @cached_property
    def wakes(self) -> Book:
        """The waits that it ended, other than for a lock."""
        waits = self.program.book.using(Use.HANDOFF, Use.POOL)
        return waits.where(waits["waker"] == self.name)

    @cached_property
    def at_work(self) -> int:
        """The stretch of the trace in which it was neither unborn, nor idle before its first task or after its last."""
        lives, at_the_edges = lives_of(self.program.trace, self.rows), self.book["cut"] != 0
        idle = self.book.where(at_the_edges & (self.book.use == Use.IDLE)).time
        return max(int(lives["end"].max() - lives["arrived"].min()) - idle // len(self.rows), 1)

    @cached_property
    def size(self) -> float:
        """How many were alive at a time."""
        lives = lives_of(self.program.trace, self.rows)
        return self.book.time / max(int(lives["end"].max() - lives["arrived"].min()), 1)

    @property
    def is_short_lived(self) -> bool:
        return len(self.rows) >= 3 * self.size

    @cached_property
    def work(self) -> Book:
        """What it did itself, not waiting for others or for work."""
        return self.book.where(~np.isin(self.book.use, (Use.IDLE, Use.HANDOFF)))

    @property
    def utilization(self) -> float:
        return min(self.work.time / max(self.size * self.at_work, 1), 1)

    @cached_property
    def has_samples(self) -> bool:
        return self._samples.total() >= _FEWEST_SAMPLES

    @cached_property
    def _samples(self) -> Counter[int]:
        trace = self.program.trace
        samples = trace.derived(running_samples)
        return Counter(samples.stack[self.program.party_of_row[samples.row] == self.name].tolist())

    @cached_property
    def running_stacks(self) -> Counter[int]:
        """Its CPU samples or, lacking those, the stacks at which it was preempted."""
        if self.has_samples:
            return self._samples
        preempted, stacks = self.book.using(Use.QUEUED), Counter[int]()
        for stack, count in preempted.entries[["stack", "count"]].tolist():
            stacks[stack] += count * (stack != 0)
        return +stacks

    @cached_property
    def hot(self) -> Hot | None:
        return hottest(self.program.trace, self.running_stacks)

    def share_of_running(self, trait: str) -> float:
        has = self.program.traits[trait]
        return sum(count for stack, count in self.running_stacks.items() if has[stack]) / max(
            self.running_stacks.total(), 1
        )

    @cached_property
    def circle(self) -> set[int]:
        """The parties that it works with, directly or through others, and itself."""
        found = {self.name}
        while more := {name for pair in self.program.links if found.intersection(pair) for name in pair} - found:
            found |= more
        return found
