"""Shares out what the user waits for among its causes, by going from each wait down to what ended it.

A wait for another party is shared out as that party's own time is, leaving out its waits for those who wait for it.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

import numpy as np

from glviewer.core.analysis.bounds.herds import Herd, herd_of
from glviewer.core.analysis.bounds.parties import Book, Party, Program
from glviewer.core.analysis.bounds.processors import Occupants, occupants_during
from glviewer.core.analysis.bounds.queues import SATURATED, Queue, is_for_a_slot, queue_for
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.analysis.explain.locks_and_timers import locks_and_timers
from glviewer.core.model.stack_labels import user_functions

_NEGLIGIBLE = 0.01
_ENOUGH_DONE = 0.1
_DEEP_RUN_QUEUE = 6  # actors waiting for each that runs


class Limit(Enum):
    LOCK = auto()
    SLOTS = auto()
    SERVERS = auto()
    CPU = auto()
    SYSCALL = auto()
    GC = auto()
    PROCESSORS = auto()
    HERD = auto()
    PEER = auto()
    SLEEP = auto()
    WAKING = auto()  # runnable, with a processor free
    OTHER = auto()


@dataclass(eq=False)
class Bound:
    limit: Limit
    share: float
    party: Party  # whose time it is
    book: Book  # that time
    queue: Queue | None = None
    herd: Herd | None = None
    hog: Party | None = None  # who had the processors
    occupants: Occupants | None = None


_AT_A_SITE = {Use.SYSCALL: Limit.SYSCALL, Use.POOL: Limit.SLOTS, Use.PEER: Limit.PEER, Use.SLEEP: Limit.SLEEP}


@dataclass(eq=False)
class Descent:
    program: Program
    serves_requests: bool
    _found: dict[tuple[Limit, int], Bound] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._herd_of, self._occupants_during = cache(herd_of), cache(occupants_during)

    def bounds_of(self, book: Book) -> list[Bound]:
        """The largest first. Their shares add up to 1."""
        self._found = {}
        for own in book.by(book["party"]):
            self._share_out(self.program.party(own["party"][0]), own, own.time / max(book.time, 1), ())
        return sorted(self._found.values(), key=lambda bound: -bound.share)

    def _add(self, key: int, bound: Bound) -> None:
        known = self._found.setdefault((bound.limit, key), bound)
        if known is not bound:
            if bound.share > known.share:
                self._found[bound.limit, key], known, bound = bound, bound, known
            known.share += bound.share
            known.book = known.book.joined(bound.book.where(~np.isin(bound.book["span"], known.book["span"])))

    def _share_out(self, party: Party, book: Book, share: float, above: tuple[Party, ...]) -> None:
        # A wait for a member of the same party, if not for a slot, is for work that is in this book already.
        among = book.where((book.use == Use.HANDOFF) & (book["waker"] == party.name))
        herd, slots = self._herd_of(party), [each for each in self.program.by_site(among) if is_for_a_slot(party, each)]
        rest = book.where((book.use != Use.HANDOFF) | (book["waker"] != party.name))
        scale = share / max(rest.time + sum(each.time for each in slots), 1)
        if herd:
            stirs = (
                np.isin(rest.use, (Use.CPU, Use.QUEUED, Use.LOCK))
                | np.isin(rest["span"], herd.waits["span"]) & herd.polls
            )
            time = rest.where(stirs).time + sum(each.time for each in slots)
            self._add(party.name, Bound(Limit.HERD, time * scale, party, herd.waits, herd=herd))
            rest, slots = rest.where(~stirs), []
        for each in slots:
            self._add(self._site(each), Bound(Limit.SLOTS, each.time * scale, party, each))
        for use in map(Use, np.unique(rest.use).tolist()):
            for each in self._groups(use, rest.using(use)):
                self._spend(party, use, each, each.time * scale, above)

    def _site(self, book: Book) -> int:
        return int(user_functions(self.program.trace)[book["stack"][0]])

    def _lock(self, book: Book) -> int:
        return int(self.program.trace.derived(locks_and_timers).by_stack["lock"][book["stack"][0]])

    def _groups(self, use: Use, book: Book) -> list[Book]:
        if use in _AT_A_SITE:
            return self.program.by_site(book)
        if use == Use.LOCK:
            return book.by(self.program.trace.derived(locks_and_timers).by_stack["lock"][book["stack"]])
        return book.by(book["waker"]) if use == Use.HANDOFF else [book]

    def _spend(self, party: Party, use: Use, book: Book, share: float, above: tuple[Party, ...]) -> None:
        if use == Use.CPU:
            self._run(party, share)
        elif use == Use.GC:
            self._add(0, Bound(Limit.GC, share, party, book))
        elif share < _NEGLIGIBLE or use == Use.IDLE:
            self._add(0, Bound(Limit.OTHER, share, party, book))
        elif use == Use.QUEUED:
            self._wait_for_processors(party, book, share, above)
        elif use == Use.HANDOFF:
            self._wait_for_party(party, book, share, above)
        elif use == Use.LOCK:
            self._add(self._lock(book), Bound(Limit.LOCK, share, party, book))
        else:
            self._add(self._site(book), Bound(_AT_A_SITE[use], share, party, book))

    def _run(self, party: Party, share: float) -> None:
        allocating = share * party.share_of_running("allocates") * party.has_samples
        self._add(0, Bound(Limit.GC, allocating, party, party.book.using(Use.GC)))
        self._add(party.name, Bound(Limit.CPU, share - allocating, party, party.book.using(Use.CPU)))

    def _wait_for_party(self, party: Party, waits: Book, share: float, above: tuple[Party, ...]) -> None:
        other, above = self.program.party(waits["waker"][0]), (*above, party)
        if not self._herd_of(other) and (queue := queue_for(other, waits, party)):
            self._add(other.name, Bound(Limit.SERVERS, share * queue.queued, party, waits, queue=queue))
            share *= 1 - queue.queued
        book = other.book
        circles = (book.use == Use.HANDOFF) & np.isin(book["waker"], [each.name for each in above])
        book = book.where(~circles & (book.use != Use.IDLE))
        done = book.where((book.use != Use.HANDOFF) | (book["waker"] != other.name)).time
        # What a party did in a small part of the wait does not explain it.
        if done > _ENOUGH_DONE * min(waits.time, self.program.trace.duration) and not other.is_runtimes:
            self._share_out(other, book, share, above)
        else:
            self._add(0, Bound(Limit.OTHER, share, party, waits))

    def _wait_for_processors(self, party: Party, waits: Book, share: float, above: tuple[Party, ...]) -> None:
        occupants = self._occupants_during(party)
        # While they are nearly all busy, a moment between two runs is not why the actor waited.
        whole = occupants.busy if occupants.busy >= SATURATED else 1
        self._add(0, Bound(Limit.GC, share * occupants.collector / whole, party, party.book.using(Use.GC)))
        if occupants.busy < SATURATED:
            self._add(0, Bound(Limit.WAKING, share * (1 - occupants.collector), party, waits, occupants=occupants))
            return
        for name, millionths in occupants.parties.items():
            hog, part = self.program.party(name), share * millionths / 1e6 / whole
            if part < _NEGLIGIBLE:
                self._add(0, Bound(Limit.OTHER, part, party, waits))
            elif herd := self._herd_of(hog):
                self._add(name, Bound(Limit.HERD, part, hog, herd.waits, herd=herd))
            elif self._is_the_work(hog, (*above, party)):
                self._run(hog, part)
            else:
                self._add(name, Bound(Limit.PROCESSORS, part, party, waits, hog=hog, occupants=occupants))

    def _is_the_work(self, hog: Party, waiting: tuple[Party, ...]) -> bool:
        """Whether the processors were busy with the very work that is waited for, and not too much of it at once."""
        if self.serves_requests and hog is waiting[0]:
            return True
        is_awaited = any(
            hog is party or party.book.where(party.book["waker"] == hog.name).using(Use.HANDOFF).time
            for party in waiting
        )
        return is_awaited and hog.book.using(Use.QUEUED).time < _DEEP_RUN_QUEUE * hog.book.using(Use.CPU).time
