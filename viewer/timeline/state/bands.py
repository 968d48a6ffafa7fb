"""The tiles behind a band of counts by state. Until a job has made a view's own, a coarser one stands in."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.category_index import CategoryIndex
from glviewer.core.draw.groups import main_lanes
from glviewer.core.draw.state_counts import Grid, Tile, count_states
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background, Jobs

_SPANS_IN_A_FRAME = 20_000  # More are left to a job.
_SPANS_WORTH_KEEPING = 1_000_000
_SPANS_FOR_A_ROW = 4  # What finding a row's first span in view costs.


class Band:
    def __init__(
        self, jobs: Jobs, trace: Trace, index: CategoryIndex, rows: Array, spans: int, only: Array | None = None
    ) -> None:
        """`spans` is roughly how many the rows have. It may count `only` some categories."""
        self._only = only
        self._trace, self._index, self._rows, self._spans = trace, index, rows, spans
        self._whole: Background[Tile] = Background(jobs)
        self._closer: dict[bool, Background[Tile]] = defaultdict(lambda: Background(jobs))

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def noun(self) -> str:
        return self._trace.kind_of(int(self._rows[0])).noun

    def tiles(self, grid: Grid, may_start_job: bool, is_lens: bool = False) -> list[Tile]:
        """For `mean_counts` of the view that `grid` is of; none while the first is pending."""
        if (whole := self._whole.latest) is None:
            all_of_it = Grid.of_whole(self._trace.start, self._trace.end)
            whole = self._whole.get(all_of_it, lambda _: self._whole_tile(all_of_it), self._is_quick(all_of_it))
        if whole is None:
            return []
        if grid.shift >= whole.grid.shift:
            return [whole]
        closer = self._closer[is_lens]
        if (is_quick := self._is_quick(grid)) or may_start_job:
            closer.get(grid, self._counting(grid, whole.categories), at_once=is_quick)
        return [whole, closer.latest] if closer.latest else [whole]

    def _whole_tile(self, grid: Grid) -> Tile:
        """It touches pages all over a large trace, so it is kept with the trace's index."""
        count = self._counting(grid, self._only)
        if self._spans < _SPANS_WORTH_KEEPING or len(self._index.filtered):
            return count(None)

        def columns() -> dict[str, Array]:
            tile = count(None)
            return {"categories": tile.categories, "totals": tile.totals}

        inputs = [self._rows] if self._only is None else [self._rows, self._only]
        return Tile(grid, **self._trace.store.kept("band", columns, *inputs))

    def _is_quick(self, grid: Grid) -> bool:
        share = min((grid.bins << grid.shift) / max(self._trace.duration, 1), 1)
        return len(self._rows) * _SPANS_FOR_A_ROW + self._spans * share < _SPANS_IN_A_FRAME

    def _counting(self, grid: Grid, categories: Array | None) -> Callable[[object], Tile]:
        return lambda _: count_states(self._index, *main_lanes(self._trace, self._rows), grid, categories)


def bands_of_kinds(jobs: Jobs, document: Document) -> dict[str, Band]:
    """Of all actors, and of all OS threads, by the title of their plot."""
    trace, bands = document.trace, {}
    at_work = np.array([Category.RUNNING, Category.GC, Category.SYSCALL], np.uint8)
    for role, only in ((Role.ACTOR, None), (Role.OS_THREAD, at_work)):
        if rows := trace.rows_of(role):
            lanes = slice(*trace.rows.first_lane[[rows.start, rows.stop]])
            spans = int(trace.lanes.stop[lanes].sum() - trace.lanes.first[lanes].sum())
            members = np.arange(rows.start, rows.stop, dtype=np.int32)
            bands[trace.kind_of(rows.start).title] = Band(jobs, trace, document.index, members, spans, only)
    return bands
