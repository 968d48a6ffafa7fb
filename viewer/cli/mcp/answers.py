"""The text that each tool answers with: short, with source lines, what was left out, and a call to make next."""

import io
import json
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from glviewer.core.analysis.account.diagnosis import diagnosis_of
from glviewer.core.analysis.compare.comparison import compare
from glviewer.core.analysis.explain.contrast import Contrast
from glviewer.core.analysis.explain.overview import Overview, explain_whole_run
from glviewer.core.analysis.explain.questions import Answer, Question
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.analysis.findings.verdict import verdict_of
from glviewer.core.analysis.replay.changes import changes_in
from glviewer.core.analysis.replay.prediction import leading_after, predict
from glviewer.core.analysis.triage.fleet import fleet_of
from glviewer.core.analysis.triage.listing import describe_fleet
from glviewer.core.analysis.triage.locating import best_holder, looking_for
from glviewer.core.analysis.wording import percent
from glviewer.core.base.errors import Cancelled, TraceError
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.formats.bundles import Found
from glviewer.core.index.names import full_name
from glviewer.core.index.requests import function_strings
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.core.sql.database import database
from glviewer.core.sql.results import tables_of
from glviewer.core.tables.columns import Table
from glviewer.core.tables.export import write_csv
from glviewer.viewer.cli.explain import describe_answer
from glviewer.viewer.cli.findings import describe_finding
from glviewer.viewer.cli.mcp.shelf import Loaded, Shelf
from glviewer.viewer.cli.mcp.views import View
from glviewer.viewer.cli.predict import describe_prediction

_MOST_WARNINGS = 3
_MOST_SOURCES = 6
_MOST_CAUSES = 3  # of each side of a comparison
SQL_SECONDS = 60  # A mistaken join would otherwise hold up every later call.


def call(tool: str, **arguments: object) -> str:
    """As an answer suggests one."""
    given = (
        f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items() if value is not None
    )
    return f"{tool}({', '.join(given)})"


def source_of(site: Frame) -> str:
    """With the whole path, which an assistant needs to open the file."""
    return f"{site.file}:{site.line} in {without_package_path(site.function)}"


def _sources(sites: Iterable[Frame | None]) -> Iterator[str]:
    lines = list(dict.fromkeys(source_of(site) for site in sites if site and site.line))
    yield from ("", "Source", *(f"  {line}" for line in lines[:_MOST_SOURCES])) if lines else ()


def _warnings(texts: list[str]) -> Iterator[str]:
    yield from (f"Warning: {text}" for text in texts[:_MOST_WARNINGS])
    if left_out := len(texts[_MOST_WARNINGS:]):
        yield f"Left out: {counted(left_out, 'more warning')}."


def warnings_of(trace: Trace) -> Iterator[str]:
    return _warnings([warning.text for warning in trace.warnings])


def of_findings(shelf: Shelf, path: str, limit: int, request: str | None) -> Iterator[str]:
    if len((found := shelf.find(path)).places) > 1:
        yield from _of_fleet(shelf, found, limit, request)
        return
    trace = shelf.load(found.only(), request).trace
    listed = trace.derived(findings)
    verdict = verdict_of(trace, listed)
    yield from warnings_of(trace)
    yield f"{verdict.headline} {verdict.detail}".strip()
    for rank, finding in enumerate(listed[:limit], 1):
        yield from ("", *describe_finding(trace, rank, finding))
        if finding.site and finding.site.line:
            yield f"   Source: {source_of(finding.site)}"
    yield ""
    if left_out := len(listed[limit:]):
        yield f"Left out: {counted(left_out, 'lesser finding')}. A limit of {len(listed)} lists all."
    explain = call("explain", path=path, percentile=listed[0].percentile if listed else None, request=request)
    picture = call("picture", path=path, finding=1 if listed else None, request=request)
    saves = listed[0].saves if listed else None
    changes = [change.text for change in saves.changes] if saves else []
    prediction = f", {call('predict', path=path, changes=changes, request=request)} for a fix" * bool(changes)
    yield f"Next: {explain} for where the time went{prediction}, or {picture}."


def _of_fleet(shelf: Shelf, found: Found, limit: int, request: str | None) -> Iterator[str]:
    outcomes = dict(shelf.judgements(found, request))
    errors = [each for each in outcomes.values() if isinstance(each, str)]
    fleet = fleet_of({name: each for name, each in outcomes.items() if not isinstance(each, str)})
    if not fleet.ranked:
        raise TraceError(f"None of the {len(outcomes):,} traces could be read. {errors[0]}")
    yield from _warnings([*found.warnings, *errors])
    yield from describe_fleet(fleet, limit)
    yield from _sources(group.problem.site for group in fleet.groups[:limit])
    worst = next(iter(fleet.ranked))
    comparison = f", or {call('compare', path=worst, baseline=fleet.typical)}" * (fleet.typical != worst)
    yield from ("", f"Next: {call('findings', path=worst, request=request)}{comparison}. A larger limit lists more.")


def of_explain(shelf: Shelf, path: str, question: Question, request: str | None) -> Iterator[str]:
    found = shelf.find(path)
    if question.span_id is not None and len(found.places) > 1:
        place = best_holder(looking_for(found.places, question.span_id, shelf.progress), question.span_id)
        path = place.name
        yield f"In {path}"
    else:
        place = found.only()
    loaded = shelf.load(place, request)
    trace, result = loaded.trace, loaded.answer(question)
    yield from warnings_of(trace)
    yield from describe_answer(trace, result)
    yield from _sources(_sites_in(result))
    subject = _subject_of(result)
    where: dict[str, object] = {"row": trace.row_name(subject.row), "start": subject.start, "end": subject.end}
    if subject.task_row != NO_ROW:
        where = {"task": int(trace.rows.id[subject.task_row])}
    yield from ("", "Left out: the path's segments, and whole stacks; sql has them in `spans` and `frames`.")
    yield f"Next: {call('picture', path=path, **where)}, or show with the same arguments for the user's window."


def _subject_of(result: Answer) -> Subject:
    if isinstance(result, Contrast):
        return result.slowest[0].subject
    return result.example.subject if isinstance(result, Overview) else result.subject


def _sites_in(result: Answer) -> Iterator[Frame | None]:
    if isinstance(result, Overview):
        yield from (part.site for part in result.parts)
        result = result.example
    elif isinstance(result, Contrast):
        result = result.slowest[0]
    yield from (site for cause in result.causes for _, site in cause.places)


def of_predict(shelf: Shelf, path: str, lines: list[str], name: str | None, request: str | None) -> Iterator[str]:
    changes = [change for line in lines for change in changes_in(line)]
    trace = shelf.only(path, request).trace
    prediction = predict(trace, changes, name)
    yield from (*warnings_of(trace), *describe_prediction(trace, prediction))
    leading = None if prediction.reason else leading_after(trace, prediction)
    concerned = [*(change.function for change in changes), leading.culprit if leading else None]
    yield from _sources(_site_in(trace, function) for function in concerned if function)
    yield from ("", "Left out: the figures of each kind of work; give a name for one.")
    yield f"Next: make the change, record again, and {call('compare', path='NEW_TRACE', baseline=path)}."


def _site_in(trace: Trace, function: str) -> Frame | None:
    """The function's line that costs most, or else its first that a stack has."""
    known = function_strings(trace)
    if (full := full_name(function, known)) is None:
        return None
    blamed = (part.site for part in trace.derived(explain_whole_run).parts) if diagnosis_of(trace) else ()
    frames = map(trace.frame, np.flatnonzero(trace.frames.function == known[full]).tolist())
    first = min(frames, key=lambda frame: frame.line, default=None)
    return next((site for site in blamed if site and site.function == full), first)


def of_picture(loaded: Loaded, view: View, shown: str) -> Iterator[str]:
    """What goes with a picture that shows so much."""
    yield from (*warnings_of(loaded.trace), shown)
    if view.finding:
        yield from _sources([loaded.trace.derived(findings)[view.finding - 1].site])
    elif (question := Question(task=view.task, request=view.request_id, span_id=view.span_id)) != Question():
        yield from _sources(_sites_in(loaded.answer(question)))
    yield "Next: show with the same arguments puts this in the user's window."


def of_compare(shelf: Shelf, path: str, baseline: str, request: str | None) -> Iterator[str]:
    before, after = (shelf.only(each, request).trace for each in (baseline, path))
    comparison = compare(before, after, shelf.progress)
    yield from (*warnings_of(before), *warnings_of(after))
    yield f"Verdict: {comparison.outcome.verdict}. {comparison.verdict}"
    yield from (text for text, _ in comparison.headlines())
    for side, trace in (("Before", before), ("After", after)):
        yield from _leading_causes(side, trace)
    names, functions = counted(len(comparison.names), "name"), counted(len(comparison.functions), "function")
    yield from ("", f"Left out: the figures for {names} of work and {functions}; sql gives each trace's.")
    slower = baseline if comparison.outcome.verdict == "faster" else path
    yield f"Next: {call('findings', path=slower, request=request)}."


def _leading_causes(side: str, trace: Trace) -> Iterator[str]:
    try:
        overview = trace.derived(explain_whole_run)
    except TraceError:
        return  # It shows no work.
    yield from ("", f"{side}: {overview.title}")
    for part in overview.parts[:_MOST_CAUSES]:
        source = f", at {source_of(part.site)}" if part.site and part.site.line else ""
        yield f"  {format_duration(part.time)} ({percent(part.share)}) {part.text}{source}"


def of_sql(shelf: Shelf, path: str, query: str, limit: int, request: str | None) -> Iterator[str]:
    found, warnings = shelf.find(path), []
    with database(query, sealed=True) as tables:
        for place in found.places:
            try:
                trace = shelf.load(place, request).trace
            except TraceError as error:
                if len(found.places) == 1:
                    raise
                warnings.append(str(error))
                continue
            (tables.add if len(found.places) > 1 else tables.attach)(trace, place.name)
            warnings += (f"{place.name}: {warning.text}" for warning in trace.warnings)
            del trace
        (timer := threading.Timer(SQL_SECONDS, shelf.progress.cancel)).start()
        try:
            table, has_more = tables.run(partial(_first_lines, limit), shelf.progress)
        except Cancelled:
            raise TraceError(f"The query was stopped after {SQL_SECONDS} s. Filter before you join.") from None
        finally:
            timer.cancel()
    write_csv(table, text := io.StringIO())
    yield from _warnings([*found.warnings, *warnings])
    yield from text.getvalue().split("\n")
    if has_more:
        yield f"Left out: all lines after the first {limit}. Aggregate, or raise the limit."
    yield "Next: join `frames` on `stack` for file and line, or give a line's row and times to explain or picture."


def _first_lines(limit: int, result: Any) -> tuple[Table, bool]:
    """And whether there are more."""
    import pyarrow

    batches, count = [], 0
    for batch in result:
        batches.append(batch)
        if (count := count + batch.num_rows) > limit:
            break
    head = pyarrow.Table.from_batches(batches, result.schema).slice(0, limit).combine_chunks()
    return next(tables_of(head.to_reader())), count > limit
