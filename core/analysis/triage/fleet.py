"""Ranks judged traces, groups the causes that they share, and picks out those that differ from the rest."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from glviewer.core.analysis.triage.judgement import Cause, Judgement, Problem, cause_in
from glviewer.core.base.text import natural_order
from glviewer.core.base.units import format_duration

_FEWEST_TO_DIFFER = 3  # Of two traces, neither is the odd one.
_MOST_DIFFERING = 3  # With more, the traces are not of one kind, and it is no news that one is unlike the others.
_SLOWER_FACTOR = 2  # times the p99 of every other trace
_SLOWER_MARGIN = 2_000_000  # Below it lies any operating system's jitter.


class Group(NamedTuple):
    cause: Cause
    problem: Problem  # as the worst trace has it
    names: list[str]  # the worst first


@dataclass(frozen=True, eq=False)
class Fleet:
    ranked: dict[str, Judgement]  # by name, the worst first
    groups: list[Group]  # the most widespread first
    differing: dict[str, str]  # a name, and how that trace differs

    @property
    def typical(self) -> str | None:
        """One to compare others with: the middle one of those without a problem, or else the best."""
        well = [name for name, each in self.ranked.items() if not each.problems]
        return well[len(well) // 2] if well else next(reversed(self.ranked), None)

    def spread_of(self, group: Group) -> str:
        return f"in {len(group.names):,} of {len(self.ranked):,}"


def fleet_of(judged: Mapping[str, Judgement]) -> Fleet:
    order = sorted(sorted(judged, key=natural_order), key=lambda name: judged[name].rank, reverse=True)
    ranked = {name: judged[name] for name in order}
    sharing: dict[Cause, list[str]] = defaultdict(list)
    for name, judgement in ranked.items():
        for cause in judgement.problems:
            sharing[cause].append(name)
    groups = [Group(cause, ranked[names[0]].problems[cause], names) for cause, names in sharing.items()]
    groups.sort(key=lambda group: -len(group.names))
    return Fleet(ranked, groups, _differing(ranked, groups) if len(ranked) >= _FEWEST_TO_DIFFER else {})


def _differing(ranked: dict[str, Judgement], groups: list[Group]) -> dict[str, str]:
    """Those that alone have a problem, alone lack one, or are far slower than any other."""
    reasons: dict[str, str] = {}
    for group in groups:
        if len(group.names) == 1:
            reasons.setdefault(group.names[0], f"Only it has this: {group.problem.title}.")
    for group in groups:
        if len(group.names) == len(ranked) - 1:
            (spared,) = ranked.keys() - group.names
            if group.cause not in map(cause_in, ranked[spared].findings):  # as a note, just short of a problem
                reasons.setdefault(spared, f"Only it is free of this: {group.problem.title}.")
    if len(reasons) > _MOST_DIFFERING or 2 * len(reasons) >= len(ranked):
        reasons = {}
    timed = sorted(((each.p99, name) for name, each in ranked.items() if each.p99), reverse=True)
    if len(timed) >= _FEWEST_TO_DIFFER:
        (slowest, name), (next_slowest, _) = timed[:2]
        if slowest >= max(_SLOWER_FACTOR * next_slowest, next_slowest + _SLOWER_MARGIN):
            others = f"no other's is over {format_duration(next_slowest)}"
            reasons[name] = f"Its p99 is {format_duration(slowest)}, and {others}. {reasons.get(name, '')}".strip()
    return {name: reasons[name] for name in ranked if name in reasons}


def fleet_json(fleet: Fleet) -> list[dict[str, Any]]:
    """What `glviewer findings --json` prints for several traces."""
    counts = {group.cause: len(group.names) for group in fleet.groups}
    return [
        finding | {"trace": name, "traces": counts.get(cause_in(finding), 0), "differs": fleet.differing.get(name)}
        for name, judgement in fleet.ranked.items()
        for finding in judgement.findings
    ]
