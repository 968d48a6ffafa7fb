"""Hides the rows that only wait in the view."""

from glviewer.core.base.arrays import Array
from glviewer.core.draw.row_order import busy_rows
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.context import Context, Extension


class IdleRows(Extension):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._busy: Background[Array] = context.background()

    def frame(self) -> None:
        timeline, document = self.context.timeline, self.context.document
        view = timeline.camera.target
        if not timeline.rows.hides_idle:
            timeline.rows.set_mask("idle", None)
        elif timeline.camera.view == view and not timeline.drag.is_active:  # Rows that came and went would confuse.
            busy = self._busy.get(view, lambda _: busy_rows(document.trace, document.index, view.start, view.end))
            if busy is not None:
                timeline.rows.set_mask("idle", busy)
