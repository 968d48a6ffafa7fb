"""What the report says, as plain data for its template."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from glviewer.core.analysis.account.workload import ending_rows
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.contrast import Contrast, contrast
from glviewer.core.analysis.explain.explanation import Explanation, explain
from glviewer.core.analysis.explain.overview import Overview, explain_whole_run
from glviewer.core.analysis.explain.subjects import Instances
from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.analysis.findings.verdict import verdict_of
from glviewer.core.analysis.latency.groups import annotations
from glviewer.core.analysis.options import Annotation
from glviewer.core.analysis.summary import summary
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_bytes, format_duration
from glviewer.core.export.report import pictures
from glviewer.core.formats.catz.notes import Note
from glviewer.core.index.requests import Requests, latencies_of
from glviewer.core.index.scoping import wakers
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Role
from glviewer.core.source.colours import Piece, coloured_lines
from glviewer.core.source.definitions import definition_of
from glviewer.core.source.finder import SourceFinder

_MOST_ROWS = 7
_MOST_HISTOGRAMS = 8
_MOST_NOTE_PICTURES = 20
_LINES_AROUND = 4
_LONGEST_LINE = 240
_MANY = 5  # instances of a name, for it to be a kind of request and not the program's own life
_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}
_KINDS: tuple[Annotation, ...] = ("task", "request", "region")  # the likeliest to be what the user waits for first
_FIGURES = (
    *("gc_cycles", "gc_elapsed_ns", "productivity", "allocated_bytes", "max_residency_bytes", "cpu_samples", "logs"),
)


class Source(NamedTuple):
    frame: Frame
    lines: list[tuple[int, list[Piece]]]
    remark: str = ""


class Latency(NamedTuple):
    instances: Instances
    figures: dict[str, int]
    bars: pictures.Bars


class Slowest(NamedTuple):
    noun: str  # empty for the actor that stands for the whole run
    explanation: Explanation
    picture: pictures.Timeline
    source: Source | None
    contrast: Contrast | None


def content_of(trace: Trace, notes: Sequence[Note], finder: SourceFinder | None, slowest: str | None) -> dict[str, Any]:
    names, figures = _names(trace), summary(trace)
    chosen = subjects.instances_named(trace, slowest) if slowest is not None else _slowest_kind(names)
    whole, found = _whole_run(trace), findings(trace)
    return {
        "verdict": verdict_of(trace, found),
        "whole": whole,
        "summary": figures,
        "figures": list(_figures(trace, figures)),
        "plots": pictures.overview(trace),
        "ticks": pictures.time_ticks(trace.start, trace.end),
        "notes": [(note, note.place(trace), _picture_of_note(trace, note, at)) for at, note in enumerate(notes)],
        "findings": [(each, _picture_of(trace, each), _source(finder, each.site)) for each in found],
        "latencies": list(map(_latency, names[:_MOST_HISTOGRAMS])),
        "slowest": _slowest(trace, chosen, whole, finder),
    }


def _whole_run(trace: Trace) -> Overview | None:
    try:
        return explain_whole_run(trace)
    except TraceError:  # It shows no work of the program.
        return None


def _figures(trace: Trace, figures: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "duration", format_duration(trace.duration)
    for key in (*(kind.title.lower() for kind in trace.row_kinds if kind.numbered), *_FIGURES):
        if isinstance(value := figures.get(key), int | float) and value:
            name, _, unit = key.rpartition("_") if key.endswith(("_ns", "_bytes")) else (key, "", "")
            text = {"ns": format_duration, "bytes": format_bytes}.get(unit, "{:,}".format)(value)
            label = name.replace("_", " ").replace("gc", "GC").replace("cpu", "CPU")
            yield label, f"{value:.0%}" if isinstance(value, float) else text


def _names(trace: Trace) -> list[Instances]:
    """Those with many instances first, then by kind, then the largest total first."""
    found = []
    for table in (annotations(trace, kind) for kind in _KINDS):
        done = ~table.is_stream if isinstance(table, Requests) else ending_rows(trace, table) != NO_ROW
        counts = np.bincount(table.name[done])
        totals = np.bincount(table.name[done], latencies_of(table)[done])
        names = np.flatnonzero(counts)
        ranked = names[np.lexsort((-totals[names], counts[names] < _MANY))][:_MOST_HISTOGRAMS]
        found += [subjects.instances_of(trace, table, name) for name in ranked.tolist()]
    return sorted(found, key=lambda each: len(each.indices) < _MANY)


def _slowest_kind(names: list[Instances]) -> Instances | None:
    """Of the names that are like the first, the one with the slowest instance."""
    alike = (each for each in names if each.table is names[0].table)
    many = [each for each in alike if len(each.indices) >= _MANY]
    return max(many or names, key=lambda each: int(each.durations[-1]), default=None)


def _latency(instances: Instances) -> Latency:
    durations = instances.durations
    figures = {key: int(durations[instances.rank_at(percent)]) for key, percent in _PERCENTILES.items()}
    marks = {key: figures[key] for key in (("p50", "p99") if len(durations) >= 100 else ("p50",))}
    return Latency(instances, figures, pictures.bars(durations, marks))


def _slowest(
    trace: Trace, instances: Instances | None, whole: Overview | None, finder: SourceFinder | None
) -> Slowest | None:
    compared = contrast(trace, instances) if instances else None
    if compared:
        explanation = compared.slowest[0]
    elif whole:
        explanation = whole.example
    else:
        return None
    site = next((cause.site for cause in explanation.causes[:1]), None)
    many = compared if compared and len(compared.instances.indices) >= _MANY else None
    picture = pictures.path_timeline(trace, explanation, _MOST_ROWS)
    return Slowest(instances.noun if instances else "", explanation, picture, _source(finder, site), many)


def _picture_of(trace: Trace, finding: Finding) -> pictures.Timeline:
    """Its worst case: the critical path if that leads elsewhere, or else the span among the rows concerned."""
    row, context = trace.owner_of(finding.span), finding.context
    if finding.subject and context is None:
        explanation = explain(trace, finding.subject)
        if explanation.rows.tolist() != [row]:
            return pictures.path_timeline(trace, explanation, _MOST_ROWS)
    if not trace.kind_of(row).numbered:
        context = Role.PROCESSOR
    rows = [row, *wakers(trace, np.array([finding.span], np.int32)).tolist()]
    if context is not None:
        rows += trace.rows_of(context)[: _MOST_ROWS - 2]
    rows += finding.rows[:_MOST_ROWS].tolist()
    rows = [each for each in dict.fromkeys(rows) if each != NO_ROW][:_MOST_ROWS]
    return pictures.timeline(trace, rows, *trace.extent_of(finding.span), finding.span)


def _picture_of_note(trace: Trace, note: Note, number: int) -> pictures.Timeline | None:
    if note.row == NO_ROW or number >= _MOST_NOTE_PICTURES:
        return None
    return pictures.timeline(trace, [note.row], note.start, note.end)


def _source(finder: SourceFinder | None, frame: Frame | None) -> Source | None:
    if frame is None or frame.line < 1:
        return None
    if finder is None:
        return Source(frame, [])
    try:
        file = finder.read(frame)
    except TraceError:  # Its message names this machine's folders, which are not for a ticket.
        return Source(frame, [], "The file was not found where the report was made.")
    if not (definition := definition_of(frame, file)):  # A trace can name any file, and the page goes to others.
        return Source(frame, [], "The file of that name does not hold the function there.")
    coloured = coloured_lines(file)
    numbers = [number for number in definition if abs(number - frame.line) <= _LINES_AROUND]
    return Source(frame, [(number, list(_shortened(coloured[number - 1]))) for number in numbers])


def _shortened(pieces: list[Piece]) -> Iterator[Piece]:
    room = _LONGEST_LINE
    for text, syntax in pieces:
        if room > 0:
            yield text.replace("\t", "    ")[:room], syntax
            room -= len(text)
