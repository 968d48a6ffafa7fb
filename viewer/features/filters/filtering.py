"""A window's filter: evaluated in a job, handed to the timeline, and stepped through."""

from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from glviewer.core.analysis.explain.span_ids import pasted_id
from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.draw.category_index import CategoryIndex, build_category_index
from glviewer.core.filters import FilterError, language_of, matches, scope_of, understood
from glviewer.core.filters.syntax import lone_word
from glviewer.core.filters.words import Found, WordSearch, nearest_names
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.metadata import Mapping
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.entry_file import EntryFile
from glviewer.viewer.session.jobs import Job
from glviewer.viewer.timeline.state.following import bring_into_view
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension

if TYPE_CHECKING:
    from glviewer.core.filters.language import Language


class _Outcome(NamedTuple):
    scope: Scope
    categories: CategoryIndex | None
    summary: str
    found: list[Found]  # if the filter is one word
    nearest: list[str]  # if that word finds nothing

    @property
    def is_empty(self) -> bool:
        return self.scope.rows is not None and not self.scope.rows.any()


def _with_bands(trace: Trace, spans: Array) -> Array:
    """Collections and pauses stay in sight, as matches are read against them."""
    shown, first_span = trace.spans.new_mask(), trace.rows.first_span
    shown[:] = spans
    for rows in map(trace.rows_of, (Role.GC, Role.STOP_THE_WORLD)):
        shown[first_span[rows.start] : first_span[rows.stop]] = True
    return shown


def _outcome_of(trace: Trace, source: str, scope: Scope, hides: bool) -> _Outcome:
    word, summary = lone_word(source), matches.describe(trace, scope)
    if scope.rows is not None and not scope.rows.any():
        return _Outcome(scope, None, summary, [], nearest_names(trace, word) if word else [])
    found = WordSearch(trace, word).found if word else []
    if len(found) == 1 and scope.spans is not None:
        summary = counted(found[0].number, found[0].noun)
    index = None if scope.spans is None else build_category_index(trace, _with_bands(trace, scope.spans), hides)
    return _Outcome(scope, index, summary, found, [])


def _stops_of(trace: Trace, source: str) -> Array | None:
    word = lone_word(source)
    return WordSearch(trace, word).stops() if word else None


def in_one_line(error: FilterError) -> str:
    return f"In the filter, at character {error.start + 1}: {error.problem}"


class Filtering(Extension):
    state_key = "filter"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.source, self.hides = "", True
        self.summary = ""  # "12 spans"; empty while there is no filter or it is being evaluated
        self.outcome: _Outcome | None = None  # None whenever `summary` is empty
        self.problem: FilterError | None = None  # Why `source` is not in force.
        self._file = EntryFile("filters.toml", context.may_store)
        self._named: dict[str, str] = {}  # Those saved or used with this trace. They travel with the user's work.
        self._language: Language | None = None
        self._evaluated_with: tuple[Mapping, ...] = ()
        self._job: Job | None = None
        self._in_force = self.source, self.hides  # as the timeline has them
        self._stops: Callable[[], Array | None] = lambda: None
        self._steps: deque[bool] = deque()  # Whether each goes forward. The first is being looked for.

    @property
    def language(self) -> "Language":
        mappings = self.context.timeline.mappings.chosen
        if self._language is None or self._language.mappings != mappings:
            self._close_language()
            self._language = language_of(self.context.trace, mappings)
        return self._language

    def _close_language(self) -> None:
        if self._language:
            self._language.close()
        self._language = None

    def enter(self, source: str) -> None:
        """As `apply`, but a span ID gets its task explained."""
        subject = pasted_id(self.context.trace, source)
        self.apply("" if subject else source)
        if subject:
            self.context.attempt("explain", subject=subject)

    def apply(self, source: str) -> None:
        """A wrong filter raises `FilterError` and leaves the present one in force."""
        source = understood(self.language, source)
        self.context.withdraw_refusal()
        self.source = source.strip()
        if self.source:
            self.context.timeline.mappings.keep_with_work()
            self._end_focus()
        self._evaluate()

    def named(self) -> dict[str, str]:
        return self._named | self._file.read("filters")

    def source_of(self, name: str) -> str:
        named = self.named()
        if name not in named:
            choices = f"Choose from: {', '.join(named)}." if named else "None has been saved yet."
            raise TraceError(f"There is no saved filter {name!r}. {choices}")
        return named[name]

    def load(self, name: str) -> None:
        self.apply(self.source_of(name))
        self._named[name] = self.source

    def save(self, name: str, source: str) -> None:
        self._file.write("filters", name, source)
        self._named[name] = source

    def delete(self, name: str) -> None:
        self.source_of(name)
        self._file.write("filters", name, None)
        self._named.pop(name, None)

    def set_hiding(self, hides: bool) -> None:
        if hides != self.hides:
            self.hides = hides
            if hides and self.source:
                self._end_focus()
            self._evaluate()

    def _end_focus(self) -> None:
        """A focused list ignores the filter's rows, so the filter would seem to do nothing."""
        if (rows := self.context.timeline.rows).focus is not None:
            rows.show_only(None)

    def frame(self) -> None:
        if self.source and self._evaluated_with != self.context.timeline.mappings.chosen:
            self._evaluate()

    def _evaluate(self) -> None:
        trace, source, hides = self.context.trace, self.source, self.hides
        mappings = self._evaluated_with = self.context.timeline.mappings.chosen
        self._cancel_job()
        self.summary, self.outcome, self.problem = "", None, None
        self._stops = cache(partial(_stops_of, trace, source))
        if not source:
            self._in_force = source, hides
            self.context.timeline.set_filter(None, None, None, hides)
            return

        def work(progress: Progress) -> _Outcome | FilterError:
            try:
                scope = scope_of(trace, source, mappings, progress)
            except FilterError as error:
                return error
            progress.report(1)
            return _outcome_of(trace, source, scope, hides)

        self._job = self.context.jobs.start("Filtering", work, self._show, self._fail)

    def _show(self, outcome: _Outcome | FilterError) -> None:
        if isinstance(outcome, FilterError):
            self._fail(in_one_line(outcome))
            self.source, self.problem = outcome.source, outcome
            return
        self._job, self.summary, self._in_force = None, outcome.summary, (self.source, self.hides)
        self.outcome, scope = outcome, outcome.scope
        self.context.timeline.set_filter(scope.rows, scope.spans, outcome.categories, self.hides)
        if outcome.scope.rows is not None and not outcome.is_empty:
            self._unfold(outcome.scope.rows)
        self._take_steps()

    def _unfold(self, matching: Array) -> None:
        """A filter whose matches all lie in folded groups would seem to match nothing."""
        trace, rows = self.context.trace, self.context.timeline.rows
        kinds = {kind for kind, each in enumerate(trace.rows_by_kind) if matching[each.start : each.stop].any()}
        for kind in kinds if kinds <= set(rows.collapsed) else ():
            rows.set_collapsed(kind, False)

    def _fail(self, message: str) -> None:
        self.source = ""
        self._steps.clear()
        self._evaluate()
        self.context.report_error(message)

    @property
    def is_evaluating(self) -> bool:
        return self._job is not None and not self.summary

    def cancel(self) -> bool:
        """Back to the filter that was in force, or to none if that is the one being worked out again."""
        if not self.is_evaluating:
            return False
        self._steps.clear()
        self.source, self.hides = ("", self.hides) if self._in_force == (self.source, self.hides) else self._in_force
        self._evaluate()
        return True

    def trace_changed(self, earlier: Document) -> None:
        self._close_language()
        self._evaluate()

    def closed(self) -> None:
        self._cancel_job()
        self._close_language()

    def _cancel_job(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    def step(self, forward: bool) -> None:
        """Go to the next or previous match, from the selection or else the view."""
        if not self.source or self.problem:
            raise TraceError("There is no filter whose matches to step through. Press / to write one.")
        self._steps.append(forward)
        if self._job is None:
            self._take_steps()

    def _take_steps(self) -> None:
        if not self._steps:
            return
        trace, timeline, forward = self.context.trace, self.context.timeline, self._steps.popleft()
        stops, scope, selection, view = self._stops, timeline.filter, timeline.selection, timeline.camera.target

        def find(_: Progress) -> Hit | None:
            if scope.spans is None:
                assert scope.rows is not None
                row = matches.next_row(scope.rows, selection.row if selection else -1, forward)
                return None if row is None else Hit(row)
            spans = scope.spans if (fewer := stops()) is None else fewer
            if selection and selection.span is not None:
                span = matches.next_span(trace, spans, selection.extent(trace)[0], selection.span, forward)
            else:
                span = matches.next_span(trace, spans, view.start if forward else view.end, -1, forward)
            return None if span is None else Hit.of_span(trace, span)

        self._job = self.context.jobs.start("", find, self._arrive, self._fail)

    def _arrive(self, hit: Hit | None) -> None:
        timeline, self._job = self.context.timeline, None
        if hit is None:
            self._steps.clear()
            self.context.refuse("Nothing matches the filter.")
            return
        if hit.span is None:
            timeline.show_row(hit.row)
        else:
            bring_into_view(timeline, hit, may_zoom=True)
        timeline.select(hit)
        self._take_steps()

    def saved_state(self) -> dict[str, Any]:
        return {"source": self.source, "hides": self.hides, "named": dict(self._named)}

    def restore_state(self, state: Any) -> None:
        self._named = {name: str(source) for name, source in state.get("named", {}).items()}
        self.source, self.hides = str(state.get("source", "")), bool(state.get("hides", True))
        self._evaluate()  # If it is wrong, it stays in the bar to be mended.
