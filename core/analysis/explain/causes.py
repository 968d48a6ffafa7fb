"""Sums a critical path into a ranked list of causes, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.explain.critical_path import CriticalPath
from glviewer.core.analysis.explain.locks_and_timers import locks_and_timers
from glviewer.core.analysis.explain.segment_kinds import sort_into_kinds
from glviewer.core.analysis.explain.wake_walk import NO_SPAN
from glviewer.core.analysis.wording import call_site, shared_site, source_line
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.index.actors import actor_noun, pooled, processor_noun
from glviewer.core.index.hot_code import sampled_site
from glviewer.core.index.pauses import are_collections, last_to_stop, starters, world_stops
from glviewer.core.index.user_code import UserCode
from glviewer.core.model.stack_labels import tags_of
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Activity, Category, Owner


class Words(NamedTuple):
    state: str  # for programs and tables
    phrase: str  # completes "it was ..."
    has_site: bool = True  # False where the place at which it struck is chance


_WORDS: dict[int, Words] = {
    Category.NONE: Words("unknown", "not accounted for by the trace", False),
    Category.RUNNING: Words("running", "running"),
    Category.GC: Words("GC assist", "held up by garbage collection", False),
    Category.STOP_THE_WORLD: Words("stop-the-world", "paused by a stop-the-world", False),
    Category.FLUSH: Words("flush", "paused while the log was written out", False),
    Category.SYSCALL: Words("syscall", "in a system call"),
    Category.RUNNABLE: Words("runnable", "waiting for a processor", False),
    Category.LOCK: Words("lock", "waiting for a lock"),
    Category.CHANNEL: Words("channel", "waiting on a channel"),
    Category.NETWORK: Words("network", "waiting for the network"),
    Category.WAIT: Words("waiting", "waiting"),
    Category.SLEEP: Words("sleep", "asleep"),
    Category.IDLE: Words("idle", "parked"),
}
# Small causes get coarser words until those past the first few hold little of the time.
_RUNGS, _CAUSES_READ, _MOST_UNREAD, _STANDS_ALONE = 3, 8, 0.15, 0.04
_BY_ANY_HELPER = (Category.SYSCALL, Category.NETWORK, Category.SLEEP)  # A lock or a channel is told by its own site.
_WAITS_BY_TAG = {
    "waitgroup": "waiting for a WaitGroup",
    "cond": "waiting on a condition",
    "once": "waiting for a sync.Once",
    "sql-pool": "waiting for a database connection",
}


@dataclass(frozen=True, eq=False)
class Cause:
    """The segments of a path that the same words describe."""

    text: str  # "waiting for a lock, behind a goroutine asleep in main.reserve"
    phrase: str  # "asleep in main.reserve"
    category: Category
    time: int
    count: int
    longest: int  # a segment
    stack: int  # that of most of the time
    behind: int  # if the time is another actor's, a span in which the subject was waiting for it; else NO_SPAN
    site: Frame | None  # where the time went
    waited_at: Frame | None  # where the subject was waiting meanwhile
    culprit: str | None  # the function of `site` or, with no stacks, the name of the actor

    @property
    def brief(self) -> str:
        """`text` without the subject's own wait, if it was behind another actor."""
        return self.text if self.behind == NO_SPAN else self.text[self.text.find("behind ") :]

    @property
    def frame(self) -> Frame | None:
        """The code to look at."""
        return self.site or self.waited_at

    @property
    def places(self) -> list[tuple[str, Frame]]:
        """The lines that it names, each with the words that go before it."""
        waited, spent = (site if source_line(site) else None for site in (self.waited_at, self.site))
        if waited and spent and source_line(waited) != source_line(spent):
            return [("waited at", waited), ("behind", spent)]
        return [("waited at", waited)] if waited else [("at", spent)] if spent else []

    @property
    def call_sites(self) -> str:
        """`waited at shop.go:54, behind shop.go:57`."""
        return ", ".join(f"{words} {source_line(site)}" for words, site in self.places)


class Ranking(NamedTuple):
    causes: list[Cause]  # the largest first; their times add up to the path's
    cause_of_segment: Array
    stack_of_segment: Array  # A running actor has none, so it gets the one at which it went on to stop or wake another.


class _Description(NamedTuple):
    """The fields of a `Cause` that are words."""

    text: str
    phrase: str
    site: Frame | None
    waited_at: Frame | None
    culprit: str | None


def words_for(category: int) -> Words:
    return _WORDS.get(category, _WORDS[Category.WAIT])


def wait_phrase(trace: Trace, span: int) -> str:
    """What a span was doing. Its category is too coarse for a wait group, a condition or an unusual reason."""
    return _state_phrase(trace, int(trace.spans.state[span]), int(trace.spans.stack[span]))


def _state_phrase(trace: Trace, number: int, stack: int) -> str:
    state = trace.states[number]
    if state.category == Category.SYSCALL and state.name.endswith(" call"):
        return f"in a {state.name}"
    if state.category == Category.RUNNABLE:
        return f"waiting for a {processor_noun(trace)}"
    if state.activity != Activity.WAITING or state.category not in (Category.LOCK, Category.CHANNEL, Category.WAIT):
        return words_for(state.category).phrase
    if phrase := next((_WAITS_BY_TAG[tag] for tag in tags_of(trace, stack) if tag in _WAITS_BY_TAG), None):
        return phrase
    if state.category == Category.WAIT:
        return state.name if state.name.startswith(("waiting", "blocked")) else f"waiting ({state.name})"
    return words_for(state.category).phrase if stack else f"waiting on {state.name}"


def rank_causes(trace: Trace, path: CriticalPath, outer_stack: int = 0) -> Ranking:
    """`outer_stack` is where the task or region began, if the path is one's."""
    kinds, kind_of_segment = sort_into_kinds(trace, path, outer_stack)
    order = np.argsort(-kinds["time"], kind="stable")
    ladders = dict(zip(order.tolist(), _descriptions(trace, path, kinds[order]), strict=True))
    rung = dict.fromkeys(ladders, 0)
    for coarser in range(1, _RUNGS + 1):
        alike: dict[str, list[int]] = {}
        descriptions: dict[str, _Description] = {}  # each from the kind with most time
        for number, ladder in ladders.items():
            alike.setdefault(ladder[rung[number]].text, []).append(number)
            descriptions.setdefault(ladder[rung[number]].text, ladder[rung[number]])
        times = {text: int(kinds["time"][numbers].sum()) for text, numbers in alike.items()}
        whole = sum(times.values())
        if coarser == _RUNGS or sum(sorted(times.values())[:-_CAUSES_READ]) <= _MOST_UNREAD * whole:
            break
        rung |= {number: coarser for text in alike if times[text] < _STANDS_ALONE * whole for number in alike[text]}
    causes: list[Cause] = []
    cause_of_kind = np.zeros(len(kinds), np.int32)
    for text in sorted(alike, key=lambda text: -times[text]):
        cause_of_kind[alike[text]] = len(causes)
        causes.append(_cause(path, kinds[alike[text]], descriptions[text]))
    return Ranking(causes, cause_of_kind.take(kind_of_segment), kinds["stack"].take(kind_of_segment))


def _cause(path: CriticalPath, kinds: Array, description: _Description) -> Cause:
    longest = int(kinds["longest"][kinds["most"].argmax()])
    return Cause(
        category=Category(path.category[longest]),
        time=int(kinds["time"].sum()),
        count=int(kinds["count"].sum()),
        longest=longest,
        stack=int(kinds["stack"][0]),
        behind=NO_SPAN if path.origin[longest] == path.span[longest] else int(path.origin[longest]),
        **description._asdict(),
    )


def _descriptions(trace: Trace, path: CriticalPath, kinds: Array) -> Iterator[tuple[_Description, ...]]:
    """For each kind, by its function, by its package, and by its state alone.

    Many kinds differ only in the subject's wait, or only in what it was behind, so each half is worded once.
    """
    spans, noun, steps = trace.spans, actor_noun(trace), path.steps[kinds["longest"]]
    state_phrase, running_site = cache(partial(_state_phrase, trace)), cache(partial(_running_site, trace))
    site_of, code = cache(partial(call_site, trace)), trace.derived(UserCode)

    def phrase_of(span: int) -> str:
        return state_phrase(int(spans.state[span]), int(spans.stack[span]))

    short_names = _short_names(trace, steps["row"])
    of_steps = steps[["category", "row", "span", "origin"]].tolist()
    of_kinds = kinds[["before", "stack", "wakes"]].tolist()
    pauses = _pause_phrases(trace, steps)
    for kind, ((category, row, span, origin), (before, stack, wakes)) in enumerate(
        zip(of_steps, of_kinds, strict=True)
    ):
        words, is_own = words_for(category), origin in (NO_SPAN, span)
        name = "" if is_own or spans.stack[origin] else short_names[trace.strings[trace.rows.name[row]]]
        if kind in pauses:
            phrase = pauses[kind]
        elif span != NO_SPAN and trace.state_of(span).category == category:
            phrase = phrase_of(span)
        else:
            phrase = "waiting for a timer" if category == Category.SLEEP else words.phrase
        if category == Category.RUNNING:
            preempted = trace.state_of(span + 1).activity == Activity.RUNNABLE
            site = None if preempted else sampled_site(trace, span)
            site = site or running_site(int(trace.rows.name[row]), before, stack, wakes, preempted)
        elif category in _BY_ANY_HELPER:
            site = code.past_helpers(stack) or site_of(stack)
        else:
            site = site_of(stack)
        place = ""
        if words.has_site and site:
            function = (not is_own and short_names.get(site.function)) or without_package_path(site.function)
            place = f" {'from' if category == Category.SYSCALL else 'in'} {function}"
        # A run with no stack has only the actor's name for a place.
        holder = f"{noun} “{name}” {phrase}{place.removesuffix(f' in {name}')}" if name else f"a {noun} {phrase}{place}"
        culprit = site.function if site else trace.strings[trace.rows.name[row]] if name else None
        waiting = "" if is_own else f"{phrase_of(origin)}, behind "
        exact = _Description(
            phrase + place if is_own else waiting + holder,
            phrase + place,
            site,
            None if is_own else site_of(int(spans.stack[origin])),
            culprit if words.has_site or category == Category.GC else None,
        )
        package = _package_of(site.function) if place and site else ""
        coarse = (
            f"{phrase} in other functions of package {package}" if package else phrase,
            f"{phrase}{' in many other places' * bool(place)}",
        )
        yield (
            exact,
            *(
                _Description(f"{waiting}{'' if is_own else f'{noun}s '}{each}", each, None, None, None)
                for each in coarse
            ),
        )


def _package_of(function: str) -> str:
    return without_package_path(function).partition(".")[0]


def _short_names(trace: Trace, rows: Array) -> dict[str, str]:
    return pooled(map(trace.strings.__getitem__, np.unique(trace.rows.name[rows[rows != NO_ROW]]).tolist()))


def _pause_phrases(trace: Trace, steps: Array) -> dict[int, str]:
    """For the steps that a stopped world held up, by their position: what it was stopped for, and by whom."""
    world = trace.derived(world_stops)
    pause = world.at(steps["start"])
    paused = np.flatnonzero((steps["category"] == Category.STOP_THE_WORLD) & (pause >= 0))
    stops, phrases = world.spans[pause[paused]], {}
    columns = paused, stops, are_collections(trace, stops), starters(trace, stops)
    short_names = _short_names(trace, columns[-1][columns[-1] != steps["row"][paused]])
    for step, stop, collects, starter in zip(*(column.tolist() for column in columns), strict=True):
        phrase = "paused by garbage collection" if collects else words_for(Category.STOP_THE_WORLD).phrase
        if not collects and (reason := trace.state_of(stop).name) != "stop the world":
            phrase += f" ({reason})"
        if starter == steps["row"][step]:
            phrase += " that it started"
        elif starter != NO_ROW and trace.rows.name[starter]:
            phrase += f" that “{short_names[trace.strings[trace.rows.name[starter]]]}” started"
        phrases[step] = phrase
    awaited = last_to_stop(trace, world, pause[paused])
    short_names = _short_names(trace, awaited)
    for step, row in zip(paused[awaited != NO_ROW].tolist(), awaited[awaited != NO_ROW].tolist(), strict=True):
        if name := short_names[trace.strings[trace.rows.name[row]]]:
            phrases[step] = f"paused while garbage collection waited for “{name}” to stop"
    return phrases


def _running_site(trace: Trace, row_name: int, before: int, after: int, wakes: bool, preempted: bool) -> Frame | None:
    """The innermost function that the actor was in at both ends of a run, where the far end alone might mislead."""
    trust_the_end = trace.derived(locks_and_timers).by_stack["lock"][after] != 0 if wakes else preempted
    code, function = trace.derived(UserCode), trace.strings[row_name]
    site = shared_site(trace, before, after)
    if after and trust_the_end:
        site = (code.past_helpers(after) if preempted else None) or call_site(trace, after)
    if site and (not function or code.owner(site) != Owner.PLUMBING):
        return site
    return Frame(function, "", 0) if function else None
