"""The last step of every reader: from a draft to a `Trace`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.heap import give_back_freed_memory
from glviewer.core.base.progress import Progress
from glviewer.core.model import layout
from glviewer.core.model.annotations import renumbering, sorted_instants, sorted_regions, sorted_tasks
from glviewer.core.model.draft import MAX_ROWS, MAX_TIME, Draft
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.symbols import Frames, Stacks, Strings
from glviewer.core.model.trace import Counter, Damage, Rows, Trace
from glviewer.core.model.vocabulary import GAP, NO_ROW, NO_TASK, REGION_STATE, TASK_KIND, TASK_STATE, RowKind, State


@dataclass
class Description:
    """What a reader knows beyond its draft."""

    format: str
    version: str
    start: int  # No state change may be earlier; regions, tasks and instants are clipped.
    end: int
    states: Sequence[State]  # GAP_STATE first; at most MAX_STATES - 2, as regions and tasks add theirs
    row_kinds: Sequence[RowKind]  # in the order they are shown; tasks add theirs
    row_kind: Array  # of each provisional row; rows with nothing on them are dropped, unless unnumbered
    row_id: Array
    task_id: Array  # of each provisional task
    symbols: tuple[Strings, Frames, Stacks]
    counters: Sequence[Counter] = ()
    warnings: Sequence[Damage] = ()
    facts: dict[str, int] = field(default_factory=dict)


def assemble(draft: Draft, about: Description, progress: Progress, store: Store = IN_MEMORY) -> Trace:
    """Uses the draft up."""
    if len(about.row_id) > MAX_ROWS:
        raise TraceError("This trace has over 500 million rows. Load a part of it with --from and --to.")
    start = min(about.start, MAX_TIME)
    end = max(start, min(about.end, MAX_TIME))
    give_back_freed_memory()
    sink = draft.reserve(rows=len(about.row_id), tasks=len(about.task_id))
    region_drafts = sink.regions[: sink.used["regions"][0]]
    instant_drafts = sink.instants[: sink.used["instants"][0]]
    order = _kept_rows(sink.rows[: len(about.row_id)], about, region_drafts["row"], instant_drafts["row"])
    final_row = renumbering(order, len(about.row_id))

    tasks, final_task = sorted_tasks(sink.tasks, about.task_id, final_row, start, end)
    regions = sorted_regions(region_drafts, final_row, final_task, start, end)
    instants = sorted_instants(instant_drafts, final_row, final_task, start, end)

    def column(of_rows: Array, of_tasks: Array | int, dtype: type = np.int32) -> Array:
        return np.concatenate([of_rows, np.broadcast_to(of_tasks, len(tasks.id))], dtype=dtype, casting="unsafe")

    drafted = sink.rows.take(order)
    still_open = drafted["state"] != GAP
    places = layout.plan(column(drafted["changes"] + still_open, 2), column(drafted["hosted"], 0), regions, store)
    task_parents = np.where(tasks.parent == NO_TASK, NO_ROW, tasks.parent + len(order))
    rows = Rows(
        kind=column(about.row_kind[order], len(about.row_kinds), np.uint8),
        id=column(about.row_id[order], tasks.id, np.int64),
        name=column(drafted["name"], tasks.name),
        parent=column(final_row[drafted["creator"] - 1], task_parents),
        stack=column(drafted["stack"], tasks.stack),
        first_lane=places.first_lane,
        first_span=places.first_span,
    )
    del sink, drafted, region_drafts, instant_drafts
    stretches = draft.take_changes()
    give_back_freed_memory()
    spans = layout.fill_states(places, stretches, final_row, end, store, progress)
    layout.close_open_rows(spans, places, np.flatnonzero(still_open), end)
    layout.fill_regions(spans, places, regions, len(about.states))
    layout.fill_tasks(spans, places, tasks, len(about.states) + 1)
    return Trace(
        about.format,
        about.version,
        start,
        end,
        (*about.states, REGION_STATE, TASK_STATE),
        (*about.row_kinds, TASK_KIND),
        rows,
        places.lanes,
        spans,
        regions,
        tasks,
        instants,
        tuple(_clipped(counter, start, end) for counter in about.counters if len(counter.time)),
        *about.symbols,
        tuple(_within(warning, start, end) for warning in about.warnings),
        about.facts,
    )


def _clipped(counter: Counter, start: int, end: int) -> Counter:
    is_inside = start <= counter.time[0] and counter.time[-1] <= end
    return counter if is_inside else replace(counter, time=counter.time.clip(start, end))


def _within(warning: Damage, start: int, end: int) -> Damage:
    first, last = max(int(warning.start), start), min(int(warning.end), end)
    return replace(warning, start=first, end=last) if first < last else replace(warning, start=0, end=0)


def _kept_rows(drafts: Array, about: Description, *rows_in_use: Array) -> Array:
    """The provisional rows worth showing, sorted by kind and ID."""
    kept = (drafts["changes"] > 0) | (drafts["hosted"] > 0)
    for rows in rows_in_use:
        kept[rows] = True
    of_each_kind = []
    for number, kind in enumerate(about.row_kinds):
        rows = np.flatnonzero((about.row_kind == number) & (kept | (not kind.numbered)))
        of_each_kind.append(rows[np.argsort(about.row_id[rows], kind="stable")])
    return np.concatenate(of_each_kind)
