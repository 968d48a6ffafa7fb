"""The last step of every reader: from a draft to a `Trace`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.room import large_zeros
from glviewer.core.model import layout
from glviewer.core.model.annotations import renumbering, sorted_instants, sorted_regions, sorted_tasks, task_order
from glviewer.core.model.draft import MAX_ROWS, MAX_TIME, Draft, new_sink
from glviewer.core.model.id_table import copy_of
from glviewer.core.model.layout import Shown
from glviewer.core.model.storage.store import IN_MEMORY
from glviewer.core.model.symbols import Frames, Stacks, Strings
from glviewer.core.model.trace import Counter, Damage, Rows, Trace
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, REGION_STATE, TASK_KIND, TASK_STATE, RowKind, State


@dataclass
class Description:
    """What a reader knows beyond its draft."""

    format: str
    version: str
    start: int  # No state change may be earlier; regions, tasks and instants are clipped.
    end: int
    states: Sequence[State]  # GAP_STATE first; at most MAX_STATES - 2, as regions and tasks add theirs
    row_kinds: Sequence[RowKind]  # in the order they are shown; tasks add theirs
    row_kind: Array  # of each of its rows; rows with nothing on them are dropped, unless unnumbered
    row_id: Array
    row_name: Array
    task_id: Array  # of each of its tasks
    symbols: tuple[Strings, Frames, Stacks]
    counters: Sequence[Counter] = ()
    warnings: Sequence[Damage] = ()
    facts: dict[str, int] = field(default_factory=dict)
    regions: Array | None = None  # in place of the draft's
    instants: Array | None = None
    free_tasks: Array | None = None  # for each of its tasks, whether it was forgotten


def assemble(draft: Draft, about: Description, is_last: bool = False) -> Trace:
    """The trace so far, which stays as it is when the reader goes on.

    If it `is_last`, the tables of the draft and the description are freed as they are used: a load's memory peaks here.
    """
    count = len(about.row_id)
    if count > MAX_ROWS:
        raise TraceError("This trace has over 500 million rows. Load a part of it with --from and --to.")
    start = min(max(about.start, draft.extents[0][0]), MAX_TIME)
    end = max(start, min(about.end, MAX_TIME))
    draft.reserve(rows=count, tasks=len(about.task_id))
    shown, gaps = _shown(draft, start, end)
    row_drafts = draft.sink.rows
    task_drafts = draft.sink.tasks
    kinds = copy_of(draft.sink.kinds)
    region_drafts = draft.regions if about.regions is None else about.regions
    instant_drafts = draft.instants if about.instants is None else about.instants
    if is_last:
        draft.sink = new_sink(0)
        about.regions = None
        about.instants = None

    sizes = layout.sizes_of(shown, count)
    order = _kept_rows(sizes, about, region_drafts["row"], instant_drafts["row"])
    of_tasks = task_order(about.task_id, about.free_tasks)
    final_row = renumbering(order, count)
    final_task = renumbering(of_tasks, len(about.task_id))
    tasks = sorted_tasks(task_drafts, about.task_id, of_tasks, final_row, final_task, start, end)
    del task_drafts, of_tasks

    def column(of_rows: Array, of_tasks: Array | int, dtype: type = np.int32) -> Array:
        values = large_zeros(len(order) + len(tasks.id), dtype)
        values[: len(order)], values[len(order) :] = of_rows[order], of_tasks
        return values

    task_parents = np.where(tasks.parent == NO_TASK, NO_ROW, tasks.parent + len(order))
    parent = column(final_row[row_drafts["creator"][:count] - 1], task_parents)
    stack = column(row_drafts["stack"], tasks.stack)
    del row_drafts
    regions = sorted_regions(region_drafts, final_row, final_task, start, end)
    del region_drafts
    instants = sorted_instants(instant_drafts, final_row, final_task, start, end)
    del instant_drafts
    plan = layout.plan(sizes, order, regions, len(tasks.id))
    del sizes
    store = draft.store if is_last else IN_MEMORY
    drawn, all_kinds = layout.annotation_records(plan, regions, tasks, kinds, len(about.states), store)
    spans = layout.spans_of(plan, shown, drawn, all_kinds, final_row)
    rows = Rows(
        kind=column(about.row_kind, len(about.row_kinds), np.uint8),
        id=column(about.row_id, tasks.id, np.int64),
        name=column(about.row_name, tasks.name),
        parent=parent,
        stack=stack,
        first_lane=plan.first_lane,
        first_span=plan.first_span,
    )
    return Trace(
        about.format,
        about.version,
        start,
        end,
        (*about.states, REGION_STATE, TASK_STATE),
        (*about.row_kinds, TASK_KIND),
        rows,
        plan.lanes,
        spans,
        regions,
        tasks,
        instants,
        tuple(_clipped(counter, start, end) for counter in about.counters if len(counter.time)),
        *about.symbols,
        tuple(_within(warning, start, end) for warning in (*about.warnings, *gaps)),
        about.facts,
    )


def _shown(draft: Draft, start: int, end: int) -> tuple[list[Shown], list[Damage]]:
    """Each run of epochs is cut off at both ends. Also gives the gaps between the runs."""
    tail = draft.tail(end)
    shown = list[Shown]()
    gaps = []
    for run in draft.runs:
        floor = min(max(run[0].start, shown[-1].ceiling), end) if shown else start
        ceiling = max(min(run[-1].end, end), floor)
        if shown:
            gaps.append(Damage("What lay between was dropped, as it is older than --keep.", shown[-1].ceiling, floor))
        stretches = (*(each for epoch in run for each in epoch.stretches), run[-1].tail or tail)
        shown += (Shown(each, floor, ceiling) for each in stretches)
    return shown, gaps


def _clipped(counter: Counter, start: int, end: int) -> Counter:
    is_inside = start <= counter.time[0] and counter.time[-1] <= end
    return counter if is_inside else replace(counter, time=counter.time.clip(start, end))


def _within(warning: Damage, start: int, end: int) -> Damage:
    first = max(int(warning.start), start)
    last = min(int(warning.end), end)
    return replace(warning, start=first, end=last) if first < last else replace(warning, start=0, end=0)


def _kept_rows(sizes: Array, about: Description, *rows_in_use: Array) -> Array:
    """The reader's rows that are worth showing, sorted by kind and ID."""
    kept = (sizes["owned"] > 0) | (sizes["hosted"] > 0)
    for rows in rows_in_use:
        kept[rows] = True
    of_each_kind = []
    for number, kind in enumerate(about.row_kinds):
        rows = np.flatnonzero((about.row_kind == number) & (kept | (not kind.numbered)))
        of_each_kind.append(rows[np.argsort(about.row_id[rows], kind="stable")])
    return np.concatenate(of_each_kind)
