"""What changed between two traces. Totals are compared for each unit of work, since every rate falls when a
program slows down.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glviewer.core.analysis.compare.change import FEWEST_FOR, PERCENTILES, Change, Unit, most_changed
from glviewer.core.analysis.compare.outcome import Outcome, outcome_of
from glviewer.core.analysis.compare.rts import BETTER_IF_HIGHER, HEADLINE_FIGURES, compared_figures
from glviewer.core.analysis.explain.causes import words_for
from glviewer.core.analysis.latency import groups
from glviewer.core.analysis.options import Annotation
from glviewer.core.analysis.profiles.choice import chosen_profile
from glviewer.core.analysis.profiles.flame import FlameTree, NamedStacks, flame_tree, named_stacks
from glviewer.core.base.arrays import Array, joined_parts
from glviewer.core.base.errors import TraceError
from glviewer.core.base.parallel import slices
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import SECOND
from glviewer.core.formats.format import Format
from glviewer.core.formats.loading import FORMATS
from glviewer.core.graph.sites import sites_of
from glviewer.core.graph.uses import Use
from glviewer.core.index.actors import actor_noun, group_title, processor_noun
from glviewer.core.index.pauses import world_stops
from glviewer.core.index.span_search import actor_time_by_state, durations_of, is_whole, spans_lasting
from glviewer.core.model.scope import Scope
from glviewer.core.model.spans import PART
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role

_JSON_SUFFIXES = {"ns": "_ns", "ns/s": "_ns_per_s", "1/s": "_per_s"}  # The other units are in their keys.
_VERDICTS = {
    "slower": "It got slower.",
    "faster": "It got faster.",
    "same": "It is about as fast.",
    "mixed": "Some work got faster, and some slower.",
}
_HEADLINES = 7
_NAMES_TOLD = 2
_WORTH_TELLING = 0.005  # of the wall time
_NOT_WORK = (Category.IDLE, Category.SLEEP, Category.CHANNEL, Category.NETWORK, Category.WAIT)


@dataclass(frozen=True, eq=False)
class NameChange:
    annotation: Annotation
    name: str
    counts: tuple[int, int]  # The percentiles are of all these.
    finished: tuple[int, int]
    rate: Change
    percentiles: dict[str, Change]

    @property
    def title(self) -> str:
        return without_package_path(self.name) if self.annotation == "request" else self.name

    def trusted(self) -> list[str]:
        """The percentiles that both traces have enough instances for."""
        return [key for key, fewest in FEWEST_FOR.items() if min(self.counts) >= fewest]


@dataclass(frozen=True, eq=False)
class FunctionChange:
    """The time of the actors that start in one function, for each second of trace."""

    function: str
    actors: tuple[int, int]
    time: dict[Category, Change]
    busiest: tuple[int, int]  # a row in each trace, or -1


@dataclass(frozen=True, eq=False)
class RuntimeChange:
    key: str
    title: str
    change: Change
    worst: tuple[int, int]  # a span in each trace, or -1


@dataclass(frozen=True, eq=False)
class Comparison:
    durations: tuple[int, int]
    names: list[NameChange]  # the largest change first, here and in `functions`
    functions: list[FunctionChange]
    runtime: list[RuntimeChange]
    format: Format
    outcome: Outcome

    @property
    def basis(self) -> str:
        return "over the run" if self.outcome.unit == "run" else f"for each {self.outcome.unit}"

    @property
    def verdict(self) -> str:
        return _VERDICTS[self.outcome.verdict]

    def per_unit(self, change: Change) -> Change:
        """A time for each second becomes one for each unit of work. Other figures stay as they are."""
        if change.unit != "ns/s":
            return change
        sides = zip((change.before, change.after), self.durations, self.outcome.counts, strict=True)
        before, after = ((rate or 0) * duration / SECOND / count for rate, duration, count in sides)
        return Change(before, after, "ns")

    def states_of(self, function: FunctionChange) -> list[tuple[Category, Change]]:
        """For each unit of work, the largest change first, without the time parked."""
        changes = ((key, self.per_unit(change)) for key, change in function.time.items() if key != Category.IDLE)
        return sorted(changes, key=lambda item: -abs(item[1].difference))

    def moved(self, function: FunctionChange) -> float:
        """Waiting for work grows when there is less to do, so it counts for little."""
        return sum(abs(each.difference) / (100 if key in _NOT_WORK else 1) for key, each in self.states_of(function))

    def phrase(self, category: Category) -> str:
        """Completes "time ..."."""
        usual = "on locks and wait groups" if category == Category.LOCK else words_for(category).phrase
        return self.format.phrases.get(category, usual)

    def headlines(self) -> list[tuple[str, Change]]:
        """The few changes to read first."""
        by_name = [
            (f"The {key} of {each.annotation} “{each.title}”", change)
            for each in self.names
            for key, change in most_changed({key: each.percentiles[key] for key in each.trusted()})
            if self.outcome.verdict != "same"
        ]
        overall = [(each.title, each.change) for each in self.runtime if each.key in HEADLINE_FIGURES]
        first = [*self.outcome.headlines, *(line for line in overall if line[1].is_notable), *by_name[:_NAMES_TOLD]]
        lines = {what: (f"{what} went {change.in_words()}.", change) for what, change in reversed(first)}
        told = [lines[what] for what in dict(first)]
        rates = [(each.title, each.change) for each in self.runtime if each.change.unit == "ns/s"]
        for function in self.functions:
            name = (
                without_package_path(function.function)
                or f"those with no {self.format.column_names.get('function', 'name')}"
            )
            work = (item for item in function.time.items() if item[0] not in (*_NOT_WORK, Category.LOCK))
            rates += [(f"In {name}, time {self.phrase(category)}", change) for category, change in work]
        whole = max(duration / count for duration, count in zip(self.durations, self.outcome.counts, strict=True))
        costs = [(what, self.per_unit(change)) for what, change in rates]
        costs = [line for line in costs if line[1].is_notable and abs(line[1].difference) >= _WORTH_TELLING * whole]
        costs.sort(key=lambda line: -abs(line[1].difference))
        told += [(f"{what} went {change.in_words()} {self.basis}.", change) for what, change in costs]
        return told[:_HEADLINES]


def compare(before: Trace, after: Trace, progress: Progress | None = None) -> Comparison:
    if not before.duration or not after.duration:
        raise TraceError(f"The {'second' if before.duration else 'first'} trace covers no time, so it has no rates.")
    progress = progress or Progress()
    progress.report(0, "Comparing")
    names = [*_names(before, after, "task"), *_names(before, after, "request"), *_names(before, after, "region")]
    names.sort(key=lambda each: (-_time_moved(each), each.name))
    progress.report(0.4)
    functions = list(_functions(before, after))
    progress.report(0.7)
    figures = zip(_runtime(before), _runtime(after), strict=True)
    runtime = [
        RuntimeChange(key, title, Change(old, new, unit), (old_span, new_span))
        for (key, _, _, old, old_span), (_, title, unit, new, new_span) in figures
        if old or new
    ]
    for key, title, unit, old, new in compared_figures(before, after):
        runtime.append(RuntimeChange(key, title, Change(old, new, unit, key in BETTER_IF_HIGHER), (-1, -1)))
    durations = (before.duration, after.duration)
    outcome = outcome_of(before, after)
    comparison = Comparison(durations, names, functions, runtime, FORMATS[after.format], outcome)
    functions.sort(key=lambda each: (-comparison.moved(each), each.function))
    return comparison


def _time_moved(each: NameChange) -> float:
    return max(abs(each.percentiles[key].difference) for key in FEWEST_FOR) * max(1, min(each.counts))


def _names(before: Trace, after: Trace, annotation: Annotation) -> Iterator[NameChange]:
    sides = []
    for trace in (before, after):
        found = groups.by_name(trace, Scope.whole(trace), annotation)
        columns = np.column_stack([found.count, found.finished, *map(found.percentile, PERCENTILES.values())]).tolist()
        sides.append({trace.strings[name]: each for name, each in zip(found.name, columns, strict=True)})
    absent = [0, 0] + [None] * len(PERCENTILES)
    for name in sides[0] | sides[1]:
        (old_all, old_count, *old), (new_all, new_count, *new) = (side.get(name, absent) for side in sides)
        rate = Change(old_count * SECOND / before.duration, new_count * SECOND / after.duration, "1/s")
        percentiles = {key: Change(old[at], new[at], "ns") for at, key in enumerate(PERCENTILES)}
        yield NameChange(annotation, name, (old_all, new_all), (old_count, new_count), rate, percentiles)


def _functions(before: Trace, after: Trace) -> Iterator[FunctionChange]:
    sides = []
    for trace in (before, after):
        found = groups.by_function(trace, Scope.whole(trace))
        spans = np.diff(trace.rows.first_span)[found.rows].astype(np.int64)
        busiest = np.zeros(len(found.name), np.int64)
        np.maximum.at(busiest, found.group_of_row, spans << 32 | found.rows)
        side = {}
        for group, name in enumerate(found.name.tolist()):
            rates = {key: time * SECOND / trace.duration for key, time in found.time.by_category(group).items()}
            side[group_title(trace, name)] = (int(found.count[group]), rates, int(busiest[group] & 0xFFFFFFFF))
        sides.append(side)
    for name in sides[0] | sides[1]:
        (old_count, old, old_row), (new_count, new, new_row) = (side.get(name, (0, {}, -1)) for side in sides)
        time = {key: Change(old.get(key, 0), new.get(key, 0), "ns/s") for key in sorted(old | new)}
        yield FunctionChange(name, (old_count, new_count), time, (old_row, new_row))


def _runtime(trace: Trace) -> Iterator[tuple[str, str, Unit, float | None, int]]:
    """Each figure's key, title, unit and value, and the longest span behind it."""

    def rate(total: float) -> float:
        return float(total) * SECOND / trace.duration

    def measured(spans: Array) -> tuple[Array, int]:
        durations = joined_parts((durations_of(trace, spans[part]) for part in slices(len(spans), PART)), np.int64)
        return durations, int(spans[durations.argmax()]) if len(spans) else -1

    def percentile(durations: Array, percent: int) -> int | None:
        """It reorders them, which spares a copy of one for each wait."""
        if not len(durations):
            return None
        return int(np.percentile(durations, percent, method="inverted_cdf", overwrite_input=True))

    by_state = actor_time_by_state(trace)
    noun = actor_noun(trace)
    running = by_state[trace.category_of_state == Category.RUNNING].sum()
    yield "running", f"Time that {noun}s ran", "ns/s", rate(running), -1
    collections = [spans_lasting(trace, each, role=Role.GC) for each in (Category.GC, Category.STOP_THE_WORLD)]
    durations, worst = measured(np.concatenate(collections))
    yield "gc_cycles", "GC cycles", "1/s", rate(trace.facts.get("gc_cycles", len(durations))), worst
    yield "gc_active", "Time with a GC under way", "ns/s", rate(durations.sum()), worst
    durations, worst = measured(spans_lasting(trace, Category.GC))
    yield "gc_work", f"Time that {noun}s gave to GC", "ns/s", rate(durations.sum()), worst
    pauses = trace.derived(world_stops)
    durations = pauses.durations.copy()
    worst = measured(pauses.spans)[1]
    yield "stop_the_world", "Time with the world stopped", "ns/s", rate(durations.sum()), worst
    yield "stop_the_world_max", "Longest stop-the-world pause", "ns", percentile(durations, 100), worst
    locks = sites_of(trace)[sites_of(trace)["use"] == Use.LOCK]
    yield "lock_wait", "Time waiting for locks", "ns/s", rate(locks["time"].sum()), measured(locks["span"])[1]
    kinds = trace.spans.kinds
    is_wait = (trace.category_of_state[kinds["state"]] == Category.RUNNABLE) & is_whole(kinds["flags"])
    durations, worst = measured(trace.spans.where(is_wait, trace.spans_of(trace.rows_of(Role.ACTOR))))
    yield "scheduler_wait", f"Time waiting for a {processor_noun(trace)}", "ns/s", rate(durations.sum()), worst
    for key in ("p50", "p99", "max"):
        value = percentile(durations, PERCENTILES[key])
        yield f"scheduler_latency_{key}", f"Scheduler latency, {key}", "ns", value, worst
    durations, worst = measured(spans_lasting(trace, Category.FLUSH, role=Role.PROCESSOR))
    yield "flush", "Time writing the log", "ns/s", rate(durations.sum()), worst


def differential_flames(before: Trace, after: Trace, kind: str) -> FlameTree:
    """One of `options.KINDS` for both, with `before` scaled to as much work as `after` as the baseline."""

    def stacks(trace: Trace) -> NamedStacks:
        found = named_stacks(trace, chosen_profile(trace, Scope.whole(trace), kind))
        return replace(found, weight=np.where(found.category == Category.IDLE, 0, found.weight))

    old = stacks(before)
    counts = outcome_of(before, after).counts
    scaled = np.rint(old.weight * (counts[1] / counts[0])).astype(np.int64)
    return flame_tree(stacks(after), replace(old, weight=scaled))


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    """What `glviewer compare --json` prints."""

    def pair(before: float | None, after: float | None) -> dict[str, float | None]:
        return {"before": before, "after": after}

    def figure(key: str, change: Change) -> dict[str, Any]:
        digits = {"1/s": 3, "share": 4}.get(change.unit)
        values = (None if value is None else round(value, digits) for value in (change.before, change.after))
        return {key + _JSON_SUFFIXES.get(change.unit, ""): pair(*values)}

    def figures(changes: dict[str, Change]) -> dict[str, Any]:
        return {name: value for key, change in changes.items() for name, value in figure(key, change).items()}

    def keys_of(category: Category) -> list[str]:
        """The one that all formats share, and the format's own."""
        shared = category.name.lower()
        return [shared, comparison.format.column_names.get(f"{shared}_ns", shared).removesuffix("_ns")]

    def names(annotation: str) -> list[dict[str, Any]]:
        return [
            {"name": each.name, "finished": pair(*each.finished), **figures({"finished": each.rate} | each.percentiles)}
            for each in comparison.names
            if each.annotation == annotation
        ]

    return {
        "verdict": comparison.outcome.verdict,
        "duration_ns": pair(*comparison.durations),
        "headlines": [text for text, _ in comparison.headlines()],
        "work": {"unit": comparison.outcome.unit, "count": pair(*comparison.outcome.counts)},
        "tasks": names("task"),
        "regions": names("region"),
        "requests": names("request"),
        "functions": [
            {
                "function": each.function,
                "count": pair(*each.actors),
                **figures({key: change for category, change in each.time.items() for key in keys_of(category)}),
            }
            for each in comparison.functions
        ],
        "runtime": figures({each.key: each.change for each in comparison.runtime}),
    }
