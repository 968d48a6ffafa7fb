"""Which log categories a window treats as metadata of tasks and regions."""

from typing import TYPE_CHECKING, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.filters.building import subjects_at
from glviewer.core.tables.columns import Subject
from glviewer.core.tables.metadata import Mapping, column_of, log_categories, metadata_of
from glviewer.viewer.extensions import Feature
from glviewer.viewer.filter_file import FilterFile
from glviewer.viewer.timeline.hit import Hit

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

Mappings = tuple[Mapping, ...]


class LogMetadata(Feature):
    """Jobs use `mappings`. Code that draws uses `ready`, whose values have been read, so that no frame waits."""

    state_key = "metadata"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.mappings: Mappings = ()
        self.ready: Mappings = ()
        self._kept: Mappings = ()  # Saved with the user's work. Those that only came from the file are not.
        self._file = FilterFile(window.app.settings_file.writable)

    def opened(self) -> None:
        """The user's mappings hold for each trace that has their category."""
        stored = [Mapping.parse(f"{name}={type}") for name, type in self._file.read("metadata").items()]
        if not stored or not len(self.window.trace.instants.row):
            return
        trace = self.window.trace

        def adopt(categories: dict[str, Any]) -> None:
            chosen = {mapping.category for mapping in self.mappings}
            self._use(*(each for each in stored if each.category in categories and each.category not in chosen))

        self.window.app.jobs.start("", lambda _: log_categories(trace), adopt, self.window.report_error)

    def set(self, mapping: Mapping) -> None:
        if mapping.category not in (categories := log_categories(self.window.trace)):
            choices = f"Choose from: {', '.join(list(categories)[:20])}." if categories else "This trace has no logs."
            raise TraceError(f"No log has the category {mapping.category!r}. {choices}")
        self._use(mapping)
        self.keep_with_work()
        self._file.write("metadata", mapping.category, mapping.type)

    def remove(self, category: str) -> None:
        if category not in (mapping.category for mapping in self.mappings):
            raise TraceError(f"The category {category!r} is not mapped.")
        self.mappings = tuple(mapping for mapping in self.mappings if mapping.category != category)
        self.ready = tuple(mapping for mapping in self.ready if mapping in self.mappings)
        self.keep_with_work()
        self._file.write("metadata", category, None)

    def keep_with_work(self) -> None:
        self._kept = self.mappings

    def _use(self, *more: Mapping) -> None:
        trace = self.window.trace
        mappings = self.mappings = tuple({each.category: each for each in (*self.mappings, *more)}.values())

        def read(progress: Progress) -> None:
            for number, mapping in enumerate(mappings):
                progress.report(number / len(mappings))
                column_of(trace, Subject.TASK, mapping)

        def done(_: None) -> None:
            self.ready = tuple(each for each in self.mappings if each in mappings or each in self.ready)

        self.window.app.jobs.start("Reading logs", read, done, self.window.report_error)

    def tooltip(self, hit: Hit) -> list[tuple[str, str]]:
        trace, style, values = self.window.trace, self.window.settings.numbers, dict[str, str]()
        for subject, index in subjects_at(trace, hit.row, hit.span, hit.instant) if self.ready else ():
            values = dict(metadata_of(trace, subject, index, self.ready, style)) | values  # A region's own come first.
        return list(values.items())

    def saved_state(self) -> list[str]:
        return list(map(str, self._kept))

    def restore_state(self, state: Any) -> None:
        self._kept = tuple(map(Mapping.parse, state))
        if self._kept:
            self._use(*self._kept)
