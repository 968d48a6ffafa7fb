"""Tells a queue from a plain wait: whether those who end a wait have more work than they can do."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.bounds.parties import OFTEN, Book, Party
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.index.requests.servers import handlers_by_stack

SATURATED = 0.8
_CROWDED = 1.5  # waiters for each server
_LARGE_POOL = 16  # Any pool holds up a producer that is quick enough, so that proves nothing about a large one.
_AT_THE_HEAD = 0.6


@dataclass(frozen=True, eq=False)
class Queue:
    servers: Party
    waits: Book  # of those in the queue
    queued: float  # the share of the waiting that was not for their own turn
    is_stage: bool  # of a pipeline


def queue_for(servers: Party, waits: Book, waiter: Party) -> Queue | None:
    """`waits` are those of `waiter` that `servers` ended."""
    program = servers.program
    if servers.utilization < SATURATED or waits.count < 1 or servers.work.count < OFTEN:
        return None
    waiting = waiter.book.where((waiter.book["waker"] == servers.name) & (waiter.book.use == Use.HANDOFF))
    is_crowded = waiting.time >= _CROWDED * servers.work.time and waiting.count >= OFTEN
    if not _takes_work(servers):
        return None
    if not is_crowded and (servers.size > _LARGE_POOL or not _holds_up_others(servers)):
        return None
    is_alone, parties = servers.size < _CROWDED and not servers.is_short_lived, len(servers.circle)
    # What the servers themselves are held up by comes first, unless more of them would clearly do.
    work = servers.work
    if work.using(Use.LOCK, Use.POOL, Use.SYSCALL, Use.GC).time >= _AT_THE_HEAD * work.time:
        return None
    if work.using(Use.PEER).time >= _AT_THE_HEAD * work.time and not is_crowded and not (is_alone and parties > 2):
        return None
    computes = work.using(Use.CPU, Use.QUEUED, Use.GC).time >= _AT_THE_HEAD * work.time
    if computes and not (is_alone and parties > 2) and (program.busy >= SATURATED or not is_crowded):
        return None
    is_stage = parties > 2 or not is_crowded if is_alone else parties > 3 and not is_crowded
    return Queue(servers, waits, 1 - work.time / waiting.time if is_crowded else 1, is_stage)


def _takes_work(party: Party) -> bool:
    """A source that paces itself is always busy too, but nothing queues for it."""
    traits, wakes, book = party.program.traits, party.wakes, party.book
    if wakes.where(traits["receives"][wakes["waker_stack"]]).count >= OFTEN:
        return True
    given = book.where(
        (traits["receives"][book["stack"]] | traits["gives"][book["waker_stack"]]) & (book["waker"] >= 0)
    )
    starts = party.program.trace.spans.start
    earlier = given.where(starts[given["span"]] < starts[party.work["span"][0]])
    if any(not party.program.party(waker).is_runtimes for waker in earlier["waker"].tolist()):
        return True
    # A select or a condition does not say which way the work goes.
    either_way = wakes.where(~traits["sends"][wakes["waker_stack"]])
    sites = [each for each in wakes.by(wakes["waker_stack"]) if each.count >= OFTEN]
    return either_way.count >= OFTEN and len(sites) > 1


def _holds_up_others(servers: Party) -> bool:
    wakes = servers.wakes.where(servers.wakes["party"] != servers.name)
    return any(
        each.count >= OFTEN and 2 * each.time >= servers.program.party(each["party"][0]).book.time
        for each in wakes.by(wakes["party"])
    )


def is_for_a_slot(party: Party, waits: Book) -> bool:
    """Whether waits at one site, which the party's own members ended, are for something that they pass around.

    A long poll is ended by another handler, and a join or a broadcast by someone who took nothing.
    """
    program = party.program
    handler = program.trace.derived(handlers_by_stack)[0]
    passes = np.isin(handler[waits["waker_stack"]], handler[waits["stack"]]) & ~program.traits["joins"][waits["stack"]]
    return waits.count >= OFTEN and 4 * waits.where(passes).time >= waits.time and program.busy < SATURATED
