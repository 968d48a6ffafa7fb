"""Frees what a live trace no longer shows, so that following takes the same memory for ever.

Spans go with their stretches. What else only they needed is found by marking all that is still in use.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.draft import Draft
from glviewer.core.model.id_table import IdTable, is_free, release
from glviewer.core.model.interner import Symbols, keeping_strings
from glviewer.core.model.stretch import rows_named
from glviewer.core.model.trace import Damage
from glviewer.core.model.vocabulary import GAP, NO_TASK

_MOST_LASTING_WARNINGS = 100
_FEWEST_STRINGS_TO_SWEEP = 4096

Extents = Sequence[tuple[int, int]]


class Freed(NamedTuple):
    """What the reader must now forget in its own tables."""

    rows: Array  # Their numbers will be used again.
    new_region: Array  # For each region + 1, what it is now + 1, or 0.


def meets(start: Array, end: Array, extents: Extents) -> Array:
    found = np.zeros(len(start), bool)
    for since, until in extents:
        found |= (end >= since) & (start <= until)
    return found


def still_matter(warnings: Sequence[Damage], extents: Extents) -> list[Damage]:
    """Those about the times that are left, and the last few that are about no time."""
    timeless = [each for each in warnings if not each.end][-_MOST_LASTING_WARNINGS:]
    overlaps = meets(np.array([each.start for each in warnings]), np.array([each.end for each in warnings]), extents)
    return [each for each, is_in in zip(warnings, overlaps, strict=True) if (is_in if each.end else each in timeless)]


def points_to_keep(time: Array, extents: Extents) -> Array:
    """Of a counter: those in the extents, and the last before each."""
    kept = meets(time, time, extents)
    kept[(time.searchsorted([since for since, _ in extents]) - 1).clip(0)[: len(time) and None]] = True
    return kept


def sweep(draft: Draft, rows: IdTable, may_go: Array, tasks: IdTable | None = None) -> Freed:
    """After `Draft.drop_epochs`. A row that `may_go` is freed unless something that is left names it."""
    sink, extents = draft.sink, draft.extents
    is_kept = meets(draft.regions["start"], draft.regions["end"], extents)
    new_region = np.append(0, np.cumsum(is_kept) * is_kept).astype(np.int32)
    sink.used["regions"] = _keep(draft.regions, is_kept)
    outer = draft.regions["outer"]
    outer[outer > 0] = new_region[outer[outer > 0]]
    sink.used["instants"] = _keep(draft.instants, meets(draft.instants["time"], draft.instants["time"], extents))
    for counter, count in enumerate(sink.points_used.tolist()):
        points = sink.points[counter, :count]
        sink.points_used[counter] = _keep(points, points_to_keep(points["time"], extents))

    drafted = sink.rows[: len(may_go)]
    is_open = drafted["state"] != GAP
    in_use = np.append(True, is_open | ~may_go | is_free(rows))  # by row + 1
    in_use[drafted["link"][is_open]] = True
    for table in (draft.regions, draft.instants):
        in_use[table["row"] + 1] = True
    for epoch in draft.epochs:
        for stretch in (*epoch.stretches, *filter(None, [epoch.tail])):
            if id(stretch) not in epoch.rows_named:
                epoch.rows_named[id(stretch)] = rows_named(stretch, len(may_go))
            in_use[epoch.rows_named[id(stretch)] + 1] = True
    if tasks is not None:
        left = _sweep_tasks(draft, tasks)
        in_use[left["creator"]] = in_use[left["end_row"]] = True
    freed = np.flatnonzero(~in_use[1:])
    drafted[freed] = 0
    drafted["creator"] *= in_use[drafted["creator"]]
    release(rows, freed)
    return Freed(freed, new_region)


def _keep(records: Array, is_kept: Array) -> int:
    """Moves those to the front. Returns how many they are."""
    kept = records.take(np.flatnonzero(is_kept))
    records[: len(kept)].view(np.uint8)[:] = kept.view(np.uint8)
    records[len(kept) :].view(np.uint8)[:] = 0
    return len(kept)


def _sweep_tasks(draft: Draft, ids: IdTable) -> Array:
    """Returns the drafts of all, of which the freed ones are blank."""
    tasks = draft.sink.tasks[: ids.used[0]]
    end = np.where(tasks["ended"] | tasks["is_lost"], tasks["end"], np.iinfo(np.int64).max)
    in_use = np.append(meets(tasks["start"], end, draft.extents) & (tasks["began"] | tasks["ended"]), True)
    in_use[draft.regions["task"]] = in_use[draft.instants["task"]] = True  # NO_TASK finds the last.
    parents = tasks["parent"][in_use[:-1]] - 1
    in_use[parents[(parents != NO_TASK) & ~tasks["began"][parents]]] = True  # Only its children tell of it.
    freed = np.flatnonzero(~in_use[:-1] & ~is_free(ids))
    tasks[freed] = 0
    tasks["parent"] *= in_use[tasks["parent"] - 1]
    release(ids, freed)
    return tasks


def swept_strings(draft: Draft, symbols: Symbols, fixed: int, others: Sequence[Array]) -> Symbols | None:
    """Without the strings that nothing names, once those are many. The rest get new numbers, apart from the first.

    `others` are the reader's own arrays of strings, which are changed too.
    """
    sink = draft.sink
    count = int(symbols.strings.used[0])
    if count < draft.strings_when_swept * 2 + _FEWEST_STRINGS_TO_SWEEP:
        return None
    names = sink.rows["name"], sink.tasks["name"], draft.regions["name"], draft.instants["name"]
    symbols = keeping_strings(symbols, fixed, [*names, draft.instants["text"], *others])
    draft.strings_when_swept = int(symbols.strings.used[0])
    return symbols
