"""Finds actors that wake, find nothing to do, and block again."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.bounds.parties import Book, Party
from glviewer.core.analysis.bounds.uses import Use

_FEWEST_MEMBERS, _FEWEST_WAKEUPS = 4, 200
_FUTILE = 0.7
_TURNS_EACH, _POLLS_EACH = 5, 50
_SHORT_RUN, _SHORT_SLEEP = 20_000, 2_500_000
_WOKEN_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Herd:
    party: Party
    waits: Book  # at one site
    futile: int  # at least
    polls: bool


def herd_of(party: Party) -> Herd | None:
    """A wake-up was in vain if the actor went on to no system call, no other wait, and woke nobody."""
    program, book = party.program, party.book
    waits = book.using(Use.HANDOFF, Use.SLEEP)
    if len(party.rows) < _FEWEST_MEMBERS or party.is_short_lived or waits.count < _FEWEST_WAKEUPS:
        return None
    waits = max(program.by_site(waits), key=lambda each: each.count)
    others = party.wakes.where(party.wakes["party"] != party.name)
    deeds = book.using(Use.SYSCALL, Use.PEER, Use.POOL, Use.HANDOFF, Use.SLEEP).count - waits.count + others.count
    futile, is_quick = waits.count - deeds, book.using(Use.CPU).time <= _SHORT_RUN * waits.count
    if futile < max(_FUTILE * waits.count, _FEWEST_WAKEUPS, _TURNS_EACH * len(party.rows)):
        return None
    sleeps = waits.using(Use.SLEEP)
    if 2 * sleeps.count > waits.count:
        polls = sleeps.time <= _SHORT_SLEEP * sleeps.count and sleeps.count >= _POLLS_EACH * len(party.rows)
        return Herd(party, sleeps, min(futile, sleeps.count), True) if polls and is_quick else None
    broadcast = waits.where(program.traits["broadcasts"][waits["waker_stack"]])
    waker = program.party(waits["waker"][np.argmax(waits["count"] * (waits.use == Use.HANDOFF))])
    in_bursts = is_quick and waits.count >= _WOKEN_AT_ONCE * waker.book.using(Use.CPU).count
    return Herd(party, waits, futile, False) if 2 * broadcast.count > waits.count or in_bursts else None
