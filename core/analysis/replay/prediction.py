"""Predicts the latency, throughput or wall time after some changes, with a range and what it rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from glviewer.core.analysis.explain.subjects import noun_for
from glviewer.core.analysis.replay.changes import Change
from glviewer.core.analysis.replay.figures import Figures, figures_of, scaled
from glviewer.core.analysis.replay.leading import Leading, leading_bound
from glviewer.core.analysis.replay.replaying import Outcome, Replay, Supposed, supposed
from glviewer.core.analysis.replay.subjects import replay_of, workloads_of
from glviewer.core.analysis.replay.targets import CannotTell
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.actors import actor_noun, processor_noun
from glviewer.core.model.trace import Trace

_FEWEST_SPANS = 60_000  # Several fixes are tried, and all must be quick beside the load.
_MOST_SPANS = 300_000  # So many are replayed in about the time that a large trace takes to load.
_UNFAITHFUL = 0.2  # A replay with no change that is off by more tells nothing.
_NOISE = 0.04  # Two runs of a program differ by about this much.
_PER_FOLD = 0.07  # What a replay leaves out counts the more, the further it goes from the recording.
_WIDEST = 1.5  # high over low, for what unsampled running time leaves open


@dataclass(frozen=True, eq=False)
class Prediction:
    changes: Sequence[Change]
    noun: str  # "request", "task" or "run"
    before: Figures
    recorded: Array  # the latencies, sorted
    reason: str = ""  # why it cannot tell. The rest is then empty.
    after: Figures = field(default_factory=Figures)
    low: Figures = field(default_factory=Figures)
    high: Figures = field(default_factory=Figures)
    replayed: Figures = field(default_factory=Figures)  # with no change
    predicted: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # for each of `recorded`
    assumptions: list[str] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)

    def ratio(self, metric: str) -> float:
        """`metric` is a field of `Figures`."""
        return float(getattr(self.after, metric) / max(getattr(self.before, metric), 1))


def predict(trace: Trace, changes: Sequence[Change], name: str | None = None, is_quick: bool = False) -> Prediction:
    """For the instances of a name, or else for all that the program's user waits for.

    One that `is_quick` replays less of a large trace, and gives no wall time beside latencies.
    """
    work, run = workloads_of(trace, name, not is_quick)
    most_spans = _FEWEST_SPANS if is_quick else _MOST_SPANS
    recorded = np.sort(work.latencies) if work else np.zeros(0, np.int64)
    wall = round(run.latencies.mean()) if run else None
    rate = len(recorded) * 1e9 / max(trace.duration, 1)
    known = Prediction(
        changes, noun_for(trace, work.table) if work else "run", figures_of(recorded, wall, rate), recorded
    )
    try:
        found = supposed(trace, changes)
        if not work and not run:
            raise CannotTell(f"The trace shows no {actor_noun(trace)} of the program at work. Record it under load.")
        replays = [replay_of(trace, each, found, name, most_spans) for each in (work, run) if each]
        return _replayed(trace, known, replays, found)
    except CannotTell as reason:
        return replace(known, reason=str(reason))


def _replayed(trace: Trace, known: Prediction, replays: list[Replay], changes: Supposed) -> Prediction:
    before = known.before
    unchanged = [each.unchanged for each in replays]
    replayed, _ = scaled(before, known.recorded, unchanged, None)
    _check_faithful(before, replayed)
    longest = max(int((script.ended - script.began).max()) for script in replays[0].scripts)
    if 2 * known.recorded[known.recorded <= 2 * longest].sum() < known.recorded.sum():
        raise CannotTell("Its slowest work spans too much of so large a trace. Choose a part with --from and --to.")
    changed = [each.run(trace, changes) for each in replays]
    after, predicted = scaled(before, known.recorded, changed, unchanged)

    variants = [after]
    for share in (0, 1) if any(each.has_unplaced(trace, changes) for each in replays) else ():
        outcomes = [each.run(trace, replace(changes, unplaced=share)) for each in replays]
        variants.append(scaled(before, known.recorded, outcomes, unchanged)[0])
    wholes = [each.mean_ns or each.wall_ns or 1 for each in variants]
    if max(wholes) > _WIDEST * min(wholes):
        raise CannotTell(
            "The trace has no CPU samples, so it does not show how much of the running time is in that function. "
            "Record with a CPU profile running, as `glviewer record` does."
        )
    low, high = (_bound(side, before, replayed, variants) for side in (-1, 1))
    assumptions = list(_assumptions(trace, replays[0], changes, known.noun, len(variants) > 1))
    figures = replace(known, after=after, low=low, high=high, replayed=replayed)
    return replace(figures, predicted=predicted, assumptions=assumptions, outcomes=changed[0])


def _check_faithful(before: Figures, replayed: Figures) -> None:
    for words, was, now in ("mean", before.mean_ns, replayed.mean_ns), ("wall time", before.wall_ns, replayed.wall_ns):
        if was and now and abs(now / was - 1) > _UNFAITHFUL:
            raise CannotTell(
                f"A replay with no change gives a {words} of {format_duration(now)}, against {format_duration(was)} in "
                "the recording. Some of its waits depend on what the trace does not show."
            )


def _bound(side: int, before: Figures, replayed: Figures, variants: list[Figures]) -> Figures:
    """The low end of the range for -1, and the high one for 1."""
    ends: list[Any] = []
    for was, again, *afters in zip(before, replayed, *variants, strict=True):
        if not (was and again and all(afters)):
            ends.append(afters[0])
            continue
        end = max(afters) if side > 0 else min(afters)
        doubt = _NOISE + abs(np.log(again / was)) + _PER_FOLD * abs(np.log(end / was))
        ends.append(type(end)(round(end * np.exp(side * doubt), 3)))
    return Figures(*ends)


def _assumptions(trace: Trace, replay: Replay, changes: Supposed, noun: str, is_unsampled: bool) -> Iterator[str]:
    if clients := max(script.clients for script in replay.scripts):
        yield f"The {noun}s come from {counted(clients, 'client')}, and each waits for its reply before the next."
    elif noun != "run":
        yield f"The {noun}s arrive when they did, however quickly they are served."
    if changes.sizes or changes.workers or changes.unlocked:
        yield "Disks and peers answer as quickly as they did, with more calls at once."
    yield "A lock or pool that nobody waited for in the recording stays that way."
    if changes.workers:
        yield "Any worker can take any job."
    if changes.processors:
        yield f"The machine has a free core for each {processor_noun(trace)}."
    if changes.no_gc:
        yield "Memory never runs short, and fresh memory costs no more than reused memory does."
    if is_unsampled:
        yield "With no CPU samples, the range covers none to all of the running time being in that function."
    if (share := sum(end - start for start, end in replay.windows) / trace.duration) < 1:
        yield f"{counted(len(replay.windows), 'part')}, {percent(share)} of the trace, stand for all of it."


def leading_after(trace: Trace, prediction: Prediction) -> Leading | None:
    return leading_bound(trace, prediction.outcomes, prediction.noun == "run")


def prediction_json(trace: Trace, prediction: Prediction) -> dict[str, Any]:
    """What `glviewer predict --json` prints."""
    parts = {name: getattr(prediction, name)._asdict() for name in ("before", "after", "low", "high", "replayed")}
    leading = leading_after(trace, prediction)
    return {
        "changes": [change.text for change in prediction.changes],
        **{name: None if prediction.reason and name != "before" else part for name, part in parts.items()},
        "next": leading and {key: getattr(leading, key) for key in ("cause", "culprit", "text", "share")},
        "assumptions": prediction.assumptions,
        "reason": prediction.reason or None,
    }
