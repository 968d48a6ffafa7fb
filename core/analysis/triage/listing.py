"""Several traces as a table, and as text for a terminal or an assistant."""

import io
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from glviewer.core.analysis.triage.fleet import Fleet
from glviewer.core.analysis.triage.judgement import Judgement
from glviewer.core.base.time_of_day import format_date_and_zone, format_time_of_day
from glviewer.core.base.units import SECOND, counted
from glviewer.core.tables.columns import Column, Table, Unit
from glviewer.core.tables.export import write_text


def trace_table(labels: Sequence[str], judgements: Sequence[Judgement | None], remarks: Mapping[int, str]) -> Table:
    """A line for each label. One that has no judgement shows its remark, by position, in place of a finding."""

    def texts(name: str, cells: list[str]) -> Column:
        return Column(name, Unit.TEXT, np.arange(len(cells)), cells.__getitem__)

    def durations(name: str, cells: list[int | None]) -> Column:
        missing = np.array([cell is None for cell in cells], bool)
        return Column(name, Unit.DURATION, np.array([cell or 0 for cell in cells], np.int64), missing=missing)

    worst = [worst_of(each) if each else remarks.get(at, "") for at, each in enumerate(judgements)]
    return Table.of(
        texts("trace", list(labels)),
        texts("time", _times_of_day([each.wall_start if each else None for each in judgements])),
        durations("length_ns", [each.duration if each else None for each in judgements]),
        durations("p99_ns", [each.p99 if each else None for each in judgements]),
        texts("worst finding", worst),
    )


def worst_of(judgement: Judgement) -> str:
    if judgement.problems:
        return next(iter(judgement.problems.values())).title
    return "Nothing wrong" if judgement.verdict.state == "well" else judgement.verdict.headline.removesuffix(".")


def _times_of_day(moments: list[int | None]) -> list[str]:
    """With the date, if they are of several days."""
    dates = {moment: format_date_and_zone(moment).partition(" ")[0] for moment in moments if moment is not None}
    has_date = len(set(dates.values())) > 1
    return [
        "" if moment is None else f"{dates[moment]} " * has_date + format_time_of_day(moment, SECOND)
        for moment in moments
    ]


def headline_of(fleet: Fleet) -> str:
    total = len(fleet.ranked)
    troubled = sum(bool(each.problems) for each in fleet.ranked.values())
    if not troubled:
        return f"No problem was found in {counted(total, 'trace')}."
    return f"{troubled:,} of {counted(total, 'trace')} {'has' if troubled == 1 else 'have'} a problem."


def describe_fleet(fleet: Fleet, most: int | None = None) -> Iterator[str]:
    """Lines of text, with at `most` so many causes and so many traces."""
    yield headline_of(fleet)
    for name, reason in fleet.differing.items():
        yield f"{name} differs from the rest. {reason}"
    for rank, group in enumerate(fleet.groups[:most], 1):
        problem = group.problem
        yield from ("", f"{rank}. {problem.title}: {fleet.spread_of(group)}")
        yield from [f"   {problem.advice}"] * bool(problem.advice)
        yield f"   See {group.names[0]}{f', and {problem.line}' if problem.line else ''}."
    if left_out := len(fleet.groups) - len(fleet.groups[:most]):
        yield from ("", f"Left out: {counted(left_out, 'rarer cause')}.")
    names = list(fleet.ranked)[:most]
    write_text(trace_table(names, [fleet.ranked[name] for name in names], {}), text := io.StringIO())
    yield from ("", *text.getvalue().splitlines())
    if left_out := len(fleet.ranked) - len(names):
        yield f"Left out: {counted(left_out, 'better trace')}."
