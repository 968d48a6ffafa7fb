"""Judges a rule on the last seconds of a program that is still running.

The edges cut work off. What is cut counts with the time that shows, which is never too long:

      |──────── judged ────────|
    ──┼──a──  ──b──       ──c──┼─▶      a and c may have lasted longer, and are slow only if what shows is
      |    ───────d────────────┼─▶      d hangs
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.check.rules import STATISTICS, Limit, Rule, parse_rule
from glviewer.core.analysis.check.verdicts import Verdict, judge, judge_limit
from glviewer.core.analysis.explain.subjects import Instances, Subject, instances_named
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import SECOND, counted, format_duration
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, NO_ROW

_SLACK = 2 * SECOND  # Data comes, and is dropped, about a second at a time.
_SHORTEST_FOR_FINDINGS = 2 * SECOND  # In less, a wait that will soon end looks like one that never does.
_HANGS_AFTER = 1 / 3  # of the window: well before the start of the work leaves it


class Reading(NamedTuple):
    verdict: Verdict
    moment: int  # when the worst case began, or else the end of what was judged
    command: str = "findings"  # The window's, which shows that case.
    is_name_known: bool = True

    @property
    def is_broken(self) -> bool:
        return self.verdict.status == "broken"


def parse_trigger(text: str) -> Rule:
    rule = parse_rule(text)
    if isinstance(rule, Limit) and rule.time is None:
        raise TraceError(
            f"{rule.text!r} needs a baseline, which a running program has none of. Give a time, as in 50ms."
        )
    return rule


def window_for(rule: Rule, wanted: int) -> int:
    """How many nanoseconds to judge at a time: those `wanted`, unless work over the limit would not fit in them."""
    limit = (rule.time or 0) if isinstance(rule, Limit) else 0
    return max(wanted, limit + limit // 4 + _SLACK)


def reading_of(trace: Trace, rule: Rule, window: int, since: int = 0) -> Reading:
    """Only what began at `since` or later counts."""
    if isinstance(rule, Limit):
        return _of_limit(trace, rule, window, since)
    if trace.duration < _SHORTEST_FOR_FINDINGS or trace.start < since:
        return Reading(Verdict(rule, "error", "Too little has been seen yet."), trace.end)
    harmless = tuple(replace(each, is_harmless=True) for each in trace.warnings)  # A gap is no reason not to go on.
    return Reading(judge(replace(trace, warnings=harmless), [rule], {})[0], trace.end)


def _of_limit(trace: Trace, rule: Limit, window: int, since: int) -> Reading:
    try:
        instances = _trusted(trace, instances_named(trace, rule.name), since)
    except TraceError as error:
        return Reading(Verdict(rule, "error", str(error)), trace.end, is_name_known=False)
    try:
        verdict = judge_limit(trace, rule, instances)
    except TraceError as error:
        verdict = Verdict(rule, "error", str(error))
    if verdict.status != "broken" and (hung := _hung(trace, rule, instances, window)):
        instances = hung
        longest = judge_limit(trace, replace(rule, statistic="max"), hung)
        count = counted(len(hung.indices), hung.noun)
        time = format_duration(hung.durations[-1])
        verdict = replace(longest, rule=rule, text=f"{count} still unfinished, after up to {time}")
    if verdict.status != "broken":
        return Reading(verdict, trace.end)
    worst = instances.subject(trace, -1)
    return Reading(verdict, worst.start, _command_for(trace, worst))


def _trusted(trace: Trace, instances: Instances, since: int) -> Instances:
    """Without those that seem to last through a gap, in which they may have ended."""
    start, end = instances.table.start[instances.indices], instances.table.end[instances.indices]
    is_trusted = start >= since
    for gap in trace.warnings:
        if gap.start < gap.end:
            is_trusted &= (start > gap.start) | (end < gap.end)
    return replace(instances, indices=instances.indices[is_trusted])


def _hung(trace: Trace, rule: Limit, instances: Instances, window: int) -> Instances | None:
    """Those that have long been unfinished, if they are more of the recent ones than the percentile allows.

    A program that hangs takes on no more work. So its few hung requests would never outweigh the quick ones before
    them, and by the time that those had left the window, they would have too.
    """
    table = instances.table
    indices = instances.indices
    long = round(window * _HANGS_AFTER)
    is_recent = table.end[indices] >= trace.end - long
    is_hung = is_recent & (table.flags[indices] & CUT_END != 0) & (instances.durations > max(long, rule.time or 0))
    allowed = np.count_nonzero(is_recent) * (100 - STATISTICS[rule.statistic].percent) / 100
    return replace(instances, indices=indices[is_hung]) if np.count_nonzero(is_hung) > allowed else None


def _command_for(trace: Trace, subject: Subject) -> str:
    """By names and times, which are the same in a later picture."""
    if subject.task_row != NO_ROW:
        return f"explain {trace.row_name(subject.task_row)}"
    return f"explain {trace.row_name(subject.row)} {subject.start} {subject.end}"
