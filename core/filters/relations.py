"""From the tasks, regions, logs or rows that match, to the rows and spans that have to do with them."""

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import in_parallel
from glviewer.core.index import overlaps
from glviewer.core.index.requests import requests_of
from glviewer.core.model.cursor import Cursor, flags_of, link_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, NO_TASK, WOKEN, InstantKind, Role


def marked(size: int, *indices: Array) -> Array:
    """A mask with the indices set, apart from -1."""
    mask = np.zeros(size + 1, bool)
    for some in indices:
        mask[some] = True
    return mask[:-1]


def with_subtasks(trace: Trace, tasks: Array) -> Array:
    """With one more element, false, for NO_TASK to index."""
    family = np.append(tasks, False)
    _pass_down(trace.tasks.parent, family)
    return family


def _logs_of(trace: Trace, family: Array) -> Array:
    return family[trace.instants.task] & (trace.instants.kind == InstantKind.LOG)


def _task_rows(trace: Trace, tasks: Array) -> Array:
    return trace.rows_of(Role.TASK).start + tasks[tasks != NO_TASK]


def rows_of_tasks(trace: Trace, mask: Array) -> Array:
    family, tasks = with_subtasks(trace, mask), trace.tasks
    chosen = np.flatnonzero(family)
    return marked(
        len(trace.rows.id),
        _task_rows(trace, chosen),
        tasks.row[chosen],
        tasks.end_row[chosen],
        trace.regions.row[family[trace.regions.task]],
        trace.instants.row[_logs_of(trace, family)],
    )


def rows_of_regions(trace: Trace, mask: Array) -> Array:
    return marked(len(trace.rows.id), trace.regions.row[mask])


def rows_of_requests(trace: Trace, mask: Array) -> Array:
    return marked(len(trace.rows.id), requests_of(trace).row[mask])


def spans_of_requests(trace: Trace, mask: Array) -> Array:
    spans, requests = trace.spans.new_mask(), requests_of(trace)
    overlaps.mark(trace, requests.row[mask], requests.start[mask], requests.end[mask], spans)
    return spans


def rows_of_logs(trace: Trace, mask: Array) -> Array:
    return marked(len(trace.rows.id), trace.instants.row[mask])


def spans_of_regions(trace: Trace, mask: Array, spans: Array | None = None) -> Array:
    spans = trace.spans.new_mask() if spans is None else spans
    regions, chosen = trace.regions, np.flatnonzero(mask)
    overlaps.mark(trace, regions.row[chosen], regions.start[chosen], regions.end[chosen], spans)
    drawn = overlaps.region_spans(trace)
    spans[drawn[mask[trace.spans.link[drawn]]]] = True
    return spans


def spans_of_logs(trace: Trace, mask: Array, spans: Array | None = None) -> Array:
    spans = trace.spans.new_mask() if spans is None else spans
    times = trace.instants.time[mask]
    overlaps.mark(trace, trace.instants.row[mask], times, times, spans)
    return spans


def spans_of_tasks(trace: Trace, mask: Array) -> Array:
    """Its own span, its regions and logs, where it begins and ends, and all between if one row does both."""
    family, tasks = with_subtasks(trace, mask), trace.tasks
    spans, chosen = trace.spans.new_mask(), np.flatnonzero(family)
    spans[trace.rows.first_span[_task_rows(trace, chosen)]] = True

    stays = np.append(tasks.row == tasks.end_row, False)

    def mark_own() -> None:
        ordered = chosen[np.lexsort((tasks.start[chosen], tasks.row[chosen]))]
        start, end, is_cut = tasks.start[ordered], tasks.end[ordered], tasks.flags[ordered] & CUT_END != 0
        overlaps.mark(
            trace, tasks.row[ordered], start, np.where(stays[ordered], end + 1, np.where(is_cut, end, start)), spans
        )
        moved = ordered[~stays[ordered]]
        overlaps.mark(trace, tasks.end_row[moved], tasks.end[moved], tasks.end[moved], spans)

    def mark_the_rest() -> None:
        regions, logs = trace.regions, trace.instants
        drawn = overlaps.region_spans(trace)
        spans[drawn[family[regions.task][trace.spans.link[drawn]]]] = True
        for task, row, start, end, is_wanted in (
            (regions.task, regions.row, regions.start, regions.end, family[regions.task]),
            (logs.task, logs.row, logs.time, logs.time, _logs_of(trace, family)),
        ):
            which = np.flatnonzero(is_wanted)
            task, row, start, end = task[which], row[which], start[which], end[which]
            is_apart = ~stays[task] | (row != tasks.row[task]) | (start < tasks.start[task]) | (end > tasks.end[task])
            overlaps.mark(trace, row[is_apart], start[is_apart], end[is_apart], spans)

    in_parallel(mark_own, mark_the_rest)  # Neither clears what the other sets.
    return spans


def interacting(trace: Trace, rows: Array, wake_them: bool, woken_by_them: bool) -> Array:
    found = np.zeros(len(rows), bool)
    _follow_wakeups(trace.rows.first_span, trace.spans.cursor(), rows, wake_them, woken_by_them, found)
    return found


@kernel
def _pass_down(parent: Int32, family: Bools) -> None:
    for task in range(len(parent)):
        family[task] |= family[parent[task]]


@kernel
def _follow_wakeups(
    first_span: Int64, spans: Cursor, rows: Bools, wake_them: bool, woken_by_them: bool, found: Bools
) -> None:
    for row in range(len(rows)):
        for span in range(first_span[row], first_span[row + 1] if woken_by_them or rows[row] else 0):
            waker = link_of(spans, span)
            if flags_of(spans, span) & WOKEN and 0 <= waker < len(rows):
                found[waker] |= wake_them and rows[row]
                found[row] |= woken_by_them and rows[waker]
