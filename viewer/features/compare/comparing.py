"""Works out what changed between an earlier trace and this window's, and jumps to the same place in both."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.analysis.explain import subjects
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.draw.picking import extent_of_row
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Job
from glviewer.viewer.timeline.opening import open_document
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension

if TYPE_CHECKING:
    from glviewer.core.analysis.compare.comparison import Comparison, FunctionChange, NameChange, RuntimeChange


class Comparing(Extension):
    of_the_trace = ("documents", "comparison", "job")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.documents: tuple[Document, Document] | None = None  # before and after; one is this window's
        self.comparison: Comparison | None = None
        self.job: Job | None = None

    def compare_with(self, path: Path) -> None:
        own = self.context.document
        documents = (each.document for each in (self.context, *self.context.others()))
        loaded = next((document for document in documents if document.path == path.absolute()), None)
        self._start(lambda progress: (loaded or open_document(path, None, None, progress), own))

    def swap(self) -> None:
        before, after = self._compared()
        self._start(lambda _: (after, before))

    def _start(self, find: Callable[[Progress], tuple[Document, Document]]) -> None:
        def work(progress: Progress) -> "tuple[tuple[Document, Document], Comparison]":
            from glviewer.core.analysis.compare.comparison import compare

            before, after = find(progress)
            return (before, after), compare(before.trace, after.trace, progress)

        def done(result: "tuple[tuple[Document, Document], Comparison]") -> None:
            self.job, (self.documents, self.comparison) = None, result

        def failed(message: str) -> None:
            self.job = None
            self.context.report_error(message)

        if self.job:
            self.job.cancel()
        self.job = self.context.start_on_trace("Comparing", work, done, failed)

    def _compared(self) -> tuple[Document, Document]:
        if self.documents is None:
            raise TraceError("Nothing is being compared. Start with `compare BEFORE`.")
        return self.documents

    def linked_windows(self) -> tuple[Context, Context]:
        """Before and after. The other trace gets a window if it has none."""
        before, after = self._compared()
        own = self.context
        document = before if after is own.document else after
        if not any(each.document is document for each in own.others()):
            own.run("window new", document=document)
        other = next(each for each in own.others() if each.document is document)
        own.run("window link on")
        return (other, own) if after is own.document else (own, other)

    def jump_to_name(self, name: str, change: "NameChange | None" = None) -> None:
        """Explains the slowest instance in each trace, at one scale."""
        from glviewer.core.analysis.latency.groups import annotations

        self._compared()
        names = self.comparison.names if self.comparison else []
        if (change := change or next((each for each in names if each.name == name), None)) is None:
            raise TraceError(f"Neither trace has a finished task, region or request named {name!r}.")
        slowest = {}
        for context, finished in zip(self.linked_windows(), change.finished, strict=True):
            if finished:
                table = annotations(context.trace, change.annotation)
                slowest[context] = subjects.instances_named(context.trace, name, table).subject(context.trace, -1)
        for context, subject in slowest.items():
            context.attempt("explain", subject=subject, width=max(each.duration for each in slowest.values()))

    def jump_to_function(self, change: "FunctionChange") -> None:
        pairs = zip(self.linked_windows(), change.busiest, strict=True)
        _show_at_one_scale({context: Hit(row) for context, row in pairs if row >= 0}, 0.05)

    def jump_to_worst(self, change: "RuntimeChange") -> None:
        pairs = zip(self.linked_windows(), change.worst, strict=True)
        _show_at_one_scale({context: Hit.of_span(context.trace, span) for context, span in pairs if span >= 0}, 0.5)


def _show_at_one_scale(places: dict[Context, Hit], margin: float) -> None:
    extents = {
        context: hit.extent(context.trace) if len(hit.spans) else extent_of_row(context.trace, hit.row)
        for context, hit in places.items()
    }
    width = max((end - start for start, end in extents.values()), default=0)
    for context, hit in places.items():
        timeline, start = context.timeline, extents[context][0]
        timeline.rows.show_only(None)
        timeline.camera.go(View.of(start, start + width, margin), announce=False)
        timeline.show_row(hit.row, start)
        timeline.select(hit, announce=False)
