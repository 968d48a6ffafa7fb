"""Compiles the kernels that drawing needs while the trace loads, so that no frame waits for the compiler."""

import contextlib
import functools
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

from glviewer.core.base.jit import is_cached, load_now
from glviewer.core.base.progress import Progress
from glviewer.core.draw import detail
from glviewer.core.draw.category_index import CategoryIndex, build_category_index
from glviewer.core.draw.counters import CounterIndex, plot_strip
from glviewer.core.draw.groups import task_groups
from glviewer.core.draw.marks import visible_marks
from glviewer.core.draw.packing import IndexedLanes, Packing
from glviewer.core.draw.resolved import resolved_spans
from glviewer.core.draw.state_counts import Grid, count_states, paint_band
from glviewer.core.model.trace import Counter, Trace
from glviewer.viewer.session.jobs import COMPILING
from glviewer.viewer.timeline.paint.placing import place_dots, place_labels
from glviewer.viewer.timeline.paint.span_boxes import LANE, span_boxes
from glviewer.viewer.timeline.state.grouping import groups_by_section


def warm_up(trace: Trace, index: CategoryIndex) -> None:
    nothing, columns, palette = np.zeros(0, np.int64), detail.Columns(0, 0.0, 1.0, 1), np.zeros(0, np.uint32)
    pieces, _ = detail.detail(index, nothing, nothing, columns, palette)
    span_boxes(trace, pieces, np.zeros(0, LANE), 0, palette, palette)
    visible_marks(trace, nothing.astype(np.int32), columns, 1)
    trace.derived(groups_by_section)
    Packing(task_groups(trace), nothing)
    tile = count_states(index, nothing, nothing, Grid(0, 0, 1))
    texels = np.zeros((1, detail.BANDS), np.uint32)
    paint_band([tile], columns, 1, palette, 1.0, texels)
    counter = CounterIndex(Counter("", "", "count", np.zeros(1, np.int64), np.zeros(1, np.int64)))
    plot_strip(counter.extremes(columns, 0), 1, 1, 0, 0, texels)
    load_now(place_dots, place_labels)
    resolved_spans(IndexedLanes(index, nothing, nothing), columns)


@contextlib.contextmanager
def compiling_alongside(progress: Progress) -> Iterator[None]:
    """On the first run, a second process compiles what every format needs while this one compiles its reader."""
    if is_cached(detail._detail):
        yield
        return
    quiet = subprocess.DEVNULL
    helper = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        yield
        while helper.poll() is None:
            progress.report(1, COMPILING)
            time.sleep(0.02)
    finally:
        helper.kill()
        helper.wait()


@functools.cache
def load_if_built() -> None:
    if is_cached(detail._detail):
        _warm_up_on_nothing()


def _warm_up_on_nothing() -> None:
    from glviewer.core.model.assemble import Description, assemble
    from glviewer.core.model.draft import Draft
    from glviewer.core.model.interner import finished_symbols, new_symbols
    from glviewer.core.model.vocabulary import GAP_STATE, Role, RowKind

    kinds, one = [RowKind(Role.OTHER, "", "", "", numbered=False)], np.zeros(1, np.int64)
    about = Description("", "", 0, 1, [GAP_STATE], kinds, one, one, one, one[:0], finished_symbols(new_symbols()))
    trace = assemble(Draft(0), about)
    warm_up(trace, build_category_index(trace))


if __name__ == "__main__":
    _warm_up_on_nothing()
