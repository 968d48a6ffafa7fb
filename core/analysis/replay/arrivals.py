"""Tells whether work arrives by its own clock, or from a fixed number of clients that each wait for their reply.

closed   client 1  ──request──┐think┌──request──┐think┌──      With N clients, each arrival follows the
         client 2     ──request────┐think┌──request──┐         Nth completion before it by a think time.
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.graph.queues import split_by

_ROUNDS = 3  # of all the clients, for a pattern to show
_FEWEST = 8  # requests besides
_MOST_TRIED = 64  # numbers of clients
_STEADIER = 0.5  # The think times vary at most this much, against the times from one request to the next.
_BRIEF = 0.1  # of that time. Clients that think for less are always waiting for a reply.
_MOST_KINDS = 16
_MOST_CHAINS = 256  # connections. Each becomes a queue of the simulation.


class Clients(NamedTuple):
    members: Array  # positions among the instances
    size: int


def closed_loops(start: Array, end: Array, names: Array, connections: Array) -> list[Clients]:
    """One for all the instances, or else one for each connection, or for each name that has its own clients."""
    everyone = np.arange(len(start))
    if size := _clients(start, end):
        return [Clients(everyone, size)]
    by_time = np.argsort(start, kind="stable")
    chains = split_by(by_time, connections[by_time])
    if len(chains) <= _MOST_CHAINS and len(start) >= _ROUNDS * len(chains) + _FEWEST:
        before, after = (np.concatenate([chain[part] for chain in chains]) for part in (np.s_[:-1], np.s_[1:]))
        if (start[after] >= end[before]).all() and _score(start[after] - end[before], start[after] - start[before]) < 1:
            return [Clients(chain, 1) for chain in chains]  # Clients that each stop after so many look like this.
    kinds = sorted(split_by(everyone, names), key=len, reverse=True)[:_MOST_KINDS]
    found = (Clients(members, _clients(start[members], end[members])) for members in kinds if len(kinds) > 1)
    return [each for each in found if each.size]


def _clients(start: Array, end: Array) -> int:
    """Their number, or 0 if the arrivals are open."""
    start = np.sort(start)
    end = np.sort(end)
    in_flight = int((np.arange(1, len(start) + 1) - end.searchsorted(start, "right")).max(initial=1))
    best, least = 0, 1.0
    for count in range(max(in_flight, 1), min(in_flight + _MOST_TRIED, (len(start) - _FEWEST) // _ROUNDS + 1)):
        # The first round may have begun before the trace did.
        score = _score((start[count:] - end[:-count])[count:], (start[count:] - start[:-count])[count:])
        if score < least:
            best, least = count, score
    return best


def _score(think: Array, cycle: Array) -> float:
    """Below 1 if each arrival follows from a reply."""
    return min(_spread(think) / max(_STEADIER * _spread(cycle), 1), float(think.mean() / max(_BRIEF * cycle.mean(), 1)))


def _spread(values: Array) -> float:
    return float(np.abs(values - np.median(values)).mean())
