"""How busy the processors are, over the whole trace."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.category_index import CategoryIndex
from glviewer.core.draw.detail import BANDS, STRIP, Columns, detail
from glviewer.core.draw.mixes import CATEGORIES
from glviewer.core.model.processors import processor_counts
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role

_SHOWN = [Category.RUNNING, Category.GC, Category.FLUSH]
_LANES_AT_ONCE = 64


def processor_load(trace: Trace, index: CategoryIndex, columns: Columns, palette: Array) -> Array:
    """One strip that stacks the share of all processors that runs the program, collects, or flushes the log."""
    rows = trace.rows_of(Role.PROCESSOR)
    load = np.zeros((CATEGORIES, columns.width))
    for first in range(rows.start, rows.stop, _LANES_AT_ONCE):
        lanes = trace.rows.first_lane[first : min(first + _LANES_AT_ONCE, rows.stop)]
        names = np.arange(CATEGORIES, dtype=np.uint32)
        pieces, strips = detail(index, trace.lanes.first[lanes], trace.lanes.stop[lanes], columns, names, exact=True)
        for _, left, right, lane, category in pieces[pieces["span"] != STRIP].tolist():
            covered = strips[lane, max(0, round(left)) : round(right), 0]
            covered[covered == 0] = 255 << 24 | category
        heights = np.diff((strips >> 24).astype(np.int32), prepend=0).clip(0) / 255
        for category in _SHOWN:
            load[category] += (heights * (strips & 0xFF == category)).sum(axis=(0, 2))
    times, counts = processor_counts(trace)
    middles = columns.origin + columns.offset + (np.arange(columns.width) + 0.5) * columns.step
    existing = np.maximum(counts[np.searchsorted(times[1:], middles)], 1)
    tops = np.ceil(load[_SHOWN].cumsum(axis=0) * 255 / existing).clip(0, 255).astype(np.uint32)
    texels = np.zeros((columns.width, BANDS), np.uint32)
    texels[:, : len(_SHOWN)] = np.where(load[_SHOWN] > 0, tops << 24 | palette[_SHOWN, np.newaxis], 0).T
    return texels
