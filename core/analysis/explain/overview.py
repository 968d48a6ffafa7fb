"""Explains many at once: what the run, all requests, or a chosen few against the typical ones, spent their time on."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from glviewer.core.analysis.account.bounds import Bound
from glviewer.core.analysis.account.diagnosis import Diagnosis, diagnose, diagnosis_of
from glviewer.core.analysis.account.limits import Limit
from glviewer.core.analysis.account.words import category_of, cause_of, text_of
from glviewer.core.analysis.account.workload import Lives, cell_of, unfinished_in, workload_of
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.causes import words_for
from glviewer.core.analysis.explain.explanation import Explanation, explain, explanation_json
from glviewer.core.analysis.explain.subjects import Instances
from glviewer.core.analysis.latency.groups import annotations, in_scope
from glviewer.core.analysis.options import Annotation, Focus
from glviewer.core.analysis.wording import function_names, site_json
from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.index.actors import actor_noun, group_title
from glviewer.core.model.scope import Scope
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

_WORTH_A_LINE = 0.01  # of the time. Smaller bounds are told together.


@dataclass(frozen=True)
class Part:
    text: str
    category: Category
    time: int  # on average
    share: float
    typical: int | None = None  # the same for the typical ones, if they are set against these
    count: int = 0
    cause: str | None = None
    culprit: str | None = None
    site: Frame | None = None
    stack: int = 0
    span: int | None = None  # one that shows it


@dataclass(frozen=True, eq=False)
class Overview:
    title: str
    whole: int  # the mean latency, or the run's wall time
    typical: int | None  # that of the typical ones
    parts: list[Part]  # the largest first. With `unexplained` they add up to `whole`.
    unexplained: int
    count: int
    unfinished: int
    example: Explanation  # of one that shows the leading cause, or of the actor that stands for the run
    diagnosis: Diagnosis
    focus: Focus | None = None  # the same instances, for a profile

    @property
    def lines(self) -> list[Part]:
        """The parts, and what is not attributed."""
        rest = Part("not attributed", Category.NONE, self.unexplained, self.unexplained / max(self.whole, 1))
        return [*self.parts, rest] if self.unexplained else self.parts


def explain_whole_run(trace: Trace) -> Overview:
    if (diagnosis := diagnosis_of(trace)) is None:
        raise TraceError(f"This trace shows no {actor_noun(trace)} of the program, so there is nothing to explain.")
    mean = format_duration(diagnosis.total / diagnosis.count)
    title = f"{workload_title(trace, diagnosis)} took {mean}{' on average' * (diagnosis.count > 1)}"
    return _overview(trace, title, diagnosis, list(range(len(diagnosis.workload.cells))))


def workload_title(trace: Trace, diagnosis: Diagnosis) -> str:
    """`240 requests`, or `The run`."""
    workload = diagnosis.workload
    noun = subjects.noun_for(trace, workload.table)
    if noun in ("task", "request") or (workload.is_run and diagnosis.count == 1):
        return "The run" if workload.is_run else counted(diagnosis.count, noun)
    name = without_package_path(group_title(trace, int(trace.rows.name[workload.intervals["row"][0]])))
    return counted(diagnosis.count, actor_noun(trace)) + f" of {name}" * bool(name)


def instances_for(trace: Trace, name: str | None) -> Instances:
    """Those of a name, or else all that the program's user waits for."""
    if name is not None:
        return subjects.instances_named(trace, name)
    diagnosis = diagnosis_of(trace)
    if diagnosis is None or (table := diagnosis.workload.table) is None:
        raise TraceError(
            "This trace has no tasks or requests. Name a region with --name, or a function with --request."
        )
    return Instances("", table, cell_of(table, "", diagnosis.workload.indices).indices)


def explain_percentile(trace: Trace, instances: Instances, percentile: float | None) -> Overview:
    """Those at or above a percentile against the typical ones; or all of them."""
    which = "" if percentile is None else f"at or above p{percentile:g}"
    return explain_chosen(trace, instances, at_percentile(instances, percentile), which)


def at_percentile(instances: Instances, percentile: float | None) -> Array:
    if percentile is not None and not 0 <= percentile <= 100:
        raise TraceError(f"A percentile is from 0 to 100, not {percentile:g}.")
    durations = instances.durations
    return instances.indices[durations.searchsorted(durations[instances.rank_at(percentile or 0)]) :]


def explain_selected(trace: Trace, scope: Scope, work: Focus) -> Overview:
    """Those that are `chosen`, or else those in the scope that last as long as `work` says."""
    annotation = cast(Annotation, work.by)
    instances = subjects.instances_named(trace, work.name, annotations(trace, annotation))
    if work.chosen:
        return explain_chosen(trace, instances, np.intersect1d(instances.indices, work.chosen), "as selected")
    first, stop = instances.durations.searchsorted((work.shortest, work.longest or 0))
    lasting = instances.indices[first:stop]
    which = f"of {format_duration(work.shortest)} to {format_duration(work.longest or 0)}"
    return explain_chosen(trace, instances, lasting[in_scope(trace, scope, annotation)[lasting]], which)


def explain_chosen(trace: Trace, instances: Instances, chosen: Array, which: str) -> Overview:
    """`chosen` are some of the instances, and `which` says how they were chosen."""
    table, everyone = instances.table, instances.indices
    if not len(chosen):
        raise TraceError(f"No {subjects.noun_for(trace, table)} is among those chosen.")
    cells = [cell_of(table, instances.name, chosen)]
    if len(chosen) < len(everyone):
        quarter = len(everyone) // 4
        cells.append(cell_of(table, instances.name, everyone[quarter : len(everyone) - quarter]))
    kind = f"“{instances.title}” " * bool(instances.name) + subjects.noun_for(trace, table)
    some = counted(len(chosen), kind) if len(cells) == 1 else f"{len(chosen):,} of {counted(len(everyone), kind)}"
    title = (
        f"{some}{f', {which},' * bool(which)} took {format_duration(cells[0].mean)}{' on average' * (len(chosen) > 1)}"
    )
    overview = _overview(trace, title, diagnose(trace, workload_of(trace, table, cells)), [0])
    if isinstance(table, Lives):
        return overview
    return replace(
        overview, focus=Focus(subjects.noun_of(table), instances.name, chosen=tuple(chosen.tolist()), title=some)
    )


def parts_of(trace: Trace, diagnosis: Diagnosis, cells: list[int]) -> tuple[list[Part], int]:
    """What the mean of these cells is made of, and how much of it is not attributed. Any other cell is the typical."""
    counts = diagnosis.workload.counts
    others = np.setdiff1d(np.arange(len(counts)), cells)
    times = np.array([diagnosis.by_cell(bound) for bound in diagnosis.bounds]).reshape(-1, len(counts))
    means = np.diff(np.rint(np.cumsum(times[:, cells].sum(axis=1)) / counts[cells].sum()), prepend=0).astype(np.int64)
    typical = np.rint(times[:, others].sum(axis=1) / max(counts[others].sum(), 1)).astype(np.int64)
    whole = max(int(means.sum()), 1)
    is_unknown = np.array([each.limit == Limit.UNKNOWN for each in diagnosis.bounds], bool)
    is_small = np.maximum(means, typical) < _WORTH_A_LINE * whole

    def part(bound: Bound, time: int, usual: int) -> Part:
        entries = bound.entries[np.isin(bound.entries["cell"], cells)]
        culprit = bound.culprit
        shown = (culprit.name, culprit.site, culprit.stack) if culprit else (None, None, 0)
        span = next((int(span) for span in entries["span"][:1] if span != NO_SPAN), None)
        figures = time, time / whole, usual if len(others) else None, round(entries["count"].sum())
        return Part(text_of(trace, bound), category_of(bound), *figures, cause_of(trace, bound), *shown, span)

    order = [at for at in np.argsort(-means, kind="stable").tolist() if not is_unknown[at] and not is_small[at]]
    parts = [part(diagnosis.bounds[at], int(means[at]), int(typical[at])) for at in order]
    if rest := int(means[is_small & ~is_unknown].sum()):
        usual = int(typical[is_small & ~is_unknown].sum()) if len(others) else None
        parts.append(Part("on smaller causes", Category.IDLE, rest, rest / whole, usual))
    return parts, int(means[is_unknown].sum())


def _overview(trace: Trace, title: str, diagnosis: Diagnosis, cells: list[int]) -> Overview:
    workload = diagnosis.workload
    parts, unexplained = parts_of(trace, diagnosis, cells)
    own = [workload.cells[number] for number in cells]
    typical = next((round(cell.mean) for number, cell in enumerate(workload.cells) if number not in cells), None)
    figures = sum(len(cell.indices) for cell in own), sum(unfinished_in(workload, cell) for cell in own)
    example = explain(trace, _example(trace, diagnosis, cells))
    whole = sum(part.time for part in parts) + unexplained
    return Overview(title, whole, typical, parts, unexplained, *figures, example, diagnosis)


def _example(trace: Trace, diagnosis: Diagnosis, cells: list[int]) -> subjects.Subject:
    """The one with the longest step of the leading bound's largest entry."""
    workload, interval = diagnosis.workload, 0
    if leading := max(diagnosis.bounds, key=lambda bound: diagnosis.by_cell(bound)[cells].sum(), default=None):
        interval = int(leading.entries["interval"][np.isin(leading.entries["cell"], cells).argmax()])
    if workload.table is None:
        return subjects.of_row(trace, int(workload.intervals["row"][interval]))
    return subjects.of_instance(trace, workload.table, int(workload.indices[interval]))


def overview_json(trace: Trace, overview: Overview) -> dict[str, Any]:
    """What `glviewer explain --json` prints for the run or a percentile. The path is the example's."""
    causes = [
        {
            "text": part.text,
            "state": words_for(part.category).state,
            "duration_ns": part.time,
            "typical_ns": part.typical,
            "count": part.count,
            "site": site_json(part.site),
            "waited_at": None,
            "stack": function_names(trace, part.stack),
            "culprit": part.culprit,
            "cause": part.cause,
            "share": round(part.share, 4),
        }
        for part in overview.parts
    ]
    return {
        "subject": overview.title,
        "start_ns": trace.start,
        "end_ns": trace.end,
        "whole_ns": overview.whole,
        "typical_ns": overview.typical,
        "unexplained_ns": overview.unexplained,
        "count": overview.count,
        "unfinished": overview.unfinished,
        "segments": [],
        "causes": causes,
        "caveats": overview.example.caveats,
        "example": explanation_json(trace, overview.example),
    }
