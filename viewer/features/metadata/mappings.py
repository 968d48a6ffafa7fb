"""Which log categories a window treats as metadata of tasks and regions."""

from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.filters.building import subjects_at
from glviewer.core.tables.columns import Subject
from glviewer.core.tables.metadata import Mapping, column_of, log_categories, metadata_of
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.entry_file import EntryFile
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension


class LogMetadata(Extension):
    state_key = "metadata"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._mappings = context.timeline.mappings
        self._file = EntryFile("filters.toml", context.may_store)

    def opened(self) -> None:
        """The user's mappings hold for each trace that has their category."""
        stored = [Mapping.parse(f"{name}={type}") for name, type in self._file.read("metadata").items()]
        if not stored or not len(self.context.trace.instants.row):
            return
        trace = self.context.trace

        def adopt(categories: dict[str, Any]) -> None:
            chosen = {mapping.category for mapping in self._mappings.chosen}
            self._use(*(each for each in stored if each.category in categories and each.category not in chosen))

        self.context.jobs.start("", lambda _: log_categories(trace), adopt, self.context.report_error)

    def trace_changed(self, earlier: Document) -> None:
        self._mappings.ready = ()
        if self._mappings.chosen:
            self._use()
        self.opened()

    def set(self, mapping: Mapping) -> None:
        if mapping.category not in (categories := log_categories(self.context.trace)):
            choices = f"Choose from: {', '.join(list(categories)[:20])}." if categories else "This trace has no logs."
            raise TraceError(f"No log has the category {mapping.category!r}. {choices}")
        self._use(mapping)
        self._mappings.keep_with_work()
        self._file.write("metadata", mapping.category, mapping.type)

    def remove(self, category: str) -> None:
        if category not in (mapping.category for mapping in self._mappings.chosen):
            raise TraceError(f"The category {category!r} is not mapped.")
        self._mappings.chosen = tuple(mapping for mapping in self._mappings.chosen if mapping.category != category)
        self._mappings.ready = tuple(mapping for mapping in self._mappings.ready if mapping in self._mappings.chosen)
        self._mappings.keep_with_work()
        self._file.write("metadata", category, None)

    def _use(self, *more: Mapping) -> None:
        trace, state = self.context.trace, self._mappings
        mappings = state.chosen = tuple({each.category: each for each in (*state.chosen, *more)}.values())

        def read(progress: Progress) -> None:
            for number, mapping in enumerate(mappings):
                progress.report(number / len(mappings))
                column_of(trace, Subject.TASK, mapping)

        def done(_: None) -> None:
            state.ready = tuple(each for each in state.chosen if each in mappings or each in state.ready)

        self.context.start_on_trace("Reading logs", read, done, self.context.report_error)

    def tooltip(self, hit: Hit) -> list[tuple[str, str]]:
        trace, ready, numbers = self.context.trace, self._mappings.ready, self.context.settings.numbers
        values: dict[str, str] = {}
        for subject, index in subjects_at(trace, hit.row, hit.span, hit.instant) if ready else ():
            values = dict(metadata_of(trace, subject, index, ready, numbers)) | values  # A region's own come first.
        return list(values.items())

    def saved_state(self) -> list[str]:
        return list(map(str, self._mappings.kept))

    def restore_state(self, state: Any) -> None:
        self._mappings.kept = tuple(map(Mapping.parse, state))
        if self._mappings.kept:
            self._use(*self._mappings.kept)
