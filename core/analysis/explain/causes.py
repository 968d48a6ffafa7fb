"""Puts entries of an account into plain words, and sums those that the same words describe."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.account.culprits import calling_stacks
from glviewer.core.analysis.account.samples import hottest, sampled_stacks
from glviewer.core.analysis.wording import shared_site, source_line
from glviewer.core.base.arrays import Array, Record
from glviewer.core.base.text import without_package_path
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.index.actors import actor_noun, group_title, pools_of, processor_noun
from glviewer.core.index.marks import marks_at, name_marks, stack_marks, state_marks
from glviewer.core.index.user_code import call_site, frame_or_none, telling_sites
from glviewer.core.model.meanings import Mark
from glviewer.core.model.stack_labels import has_call_sites
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category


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
_WAITS_BY_MARK = {
    Mark.JOIN: "waiting for a WaitGroup",
    Mark.CONDITION: "waiting on a condition",
    Mark.ONCE: "waiting for a sync.Once",
    Mark.DATABASE | Mark.POOL: "waiting for a database connection",
}
_BY_ANY_HELPER = (Category.SYSCALL, Category.NETWORK, Category.SLEEP)  # A lock or a channel is told by its own site.
# Small causes get coarser words until those past the first few hold little of the time.
_CAUSES_READ = 8
_MOST_UNREAD = 0.15
_STANDS_ALONE = 0.04  # of the time. A smaller cause is not worth a line of its own.


@dataclass(frozen=True, eq=False)
class Cause:
    text: str  # "waiting for a lock, behind a goroutine asleep in main.reserve"
    actor: str  # "a goroutine"
    phrase: str  # "asleep in main.reserve"
    category: Category
    time: int
    count: int
    entry: Record  # the one with its longest step
    site: Frame | None  # where the time went
    waited_at: Frame | None  # where the subject was waiting meanwhile
    culprit: str | None  # the function of `site` or, with no stacks, the name of the actor

    @property
    def stack(self) -> int:
        return int(self.entry["stack"])

    @property
    def brief(self) -> str:
        """`text` without the subject's own wait, if it was behind another actor."""
        return self.text if self.entry["is_own"] else self.text[self.text.find("behind ") :]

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


class _Description(NamedTuple):
    """The fields of a `Cause` that are words."""

    text: str
    actor: str
    phrase: str
    site: Frame | None = None
    waited_at: Frame | None = None
    culprit: str | None = None


def words_for(category: int) -> Words:
    return _WORDS.get(category, _WORDS[Category.WAIT])


def wait_phrase(trace: Trace, span: int) -> str:
    """What a span was doing. Its category is too coarse for a wait group, a condition or an unusual reason."""
    return _state_phrase(trace, int(trace.spans.state[span]), int(trace.spans.stack[span]))


def causes_of(trace: Trace, entries: Array, rows: Array) -> tuple[list[Cause], Array]:
    """The causes, the largest first, and each entry's. Their times add up to the entries'.

    Of `rows`, the actors concerned, one that has no other of its pool beside it is called by its own name.
    """
    describe = _Describer(trace, rows)
    ladders = [describe(entries[at : at + 1]) for at in range(len(entries))]
    rung = np.zeros(len(entries), int)
    for coarser in range(1, 4):
        numbers: dict[str, int] = {}
        cause = np.array(
            [numbers.setdefault(each[at].text, len(numbers)) for each, at in zip(ladders, rung, strict=True)], int
        )
        times = np.bincount(cause, entries["time"])
        if coarser == 3 or np.sort(times)[:-_CAUSES_READ].sum() <= _MOST_UNREAD * times.sum():
            break
        rung[times[cause] < _STANDS_ALONE * times.sum()] = coarser
    by_time = np.argsort(-times, kind="stable")
    causes = []
    for number in by_time.tolist():
        own = np.flatnonzero(cause == number)
        largest = own[entries["time"][own].argmax()]
        longest = own[(entries["end"] - entries["start"])[own].argmax()]
        figures = Category(entries["category"][largest]), round(times[number]), round(entries["count"][own].sum())
        text, actor, phrase, *places = ladders[largest][rung[largest]]
        causes.append(Cause(text, actor, phrase, *figures, entries[longest], *places))
    return causes, np.argsort(by_time)[cause]


class _Describer:
    """Describes an entry by its function, by its package, and by its state alone."""

    def __init__(self, trace: Trace, rows: Array) -> None:
        self._trace = trace
        self._noun = actor_noun(trace)
        self._pool_sizes = Counter(pools_of(trace).of_row[np.unique(rows)].tolist())
        self._state_phrase = cache(partial(_state_phrase, trace))
        self._call_site = cache(partial(call_site, trace))
        self._running_sites: dict[tuple[int, ...], Frame | None] = {}

    def __call__(self, entries: Array) -> tuple[_Description, ...]:
        trace, entry = self._trace, entries[0]
        words = words_for(entry["category"])
        phrase = self._phrase(entry)
        site = self._site(entries)
        label = "" if has_call_sites(trace) else self._who(entry)  # With no call site, it says who.
        function = without_package_path(site.function) if site and words.has_site else ""
        place = f" {'from' if entry['category'] == Category.SYSCALL else 'in'} {function}" if function else ""
        actor = f"{self._noun} “{label}”" if label else f"a {self._noun}"
        culprit = site.function if site else trace.strings[trace.rows.name[entry["row"]]] or None
        culprit = culprit if words.has_site or entry["category"] == Category.GC else None
        waiting, waited_at = "", None
        if not entry["is_own"]:
            waiting = f"{self._state_phrase(entry['origin_state'], entry['origin_stack'])}, behind "
            waited_at = self._call_site(entry["origin_stack"])
        if label and not (waiting or function) and entry["category"] == Category.RUNNING:
            place = f" in {label}"
        behind = waiting and f"{waiting}{actor} "
        exact = _Description(behind + phrase + place, actor, phrase + place, site, waited_at, culprit)
        package = f"{phrase} in other functions of package {function.partition('.')[0]}" if function else phrase
        coarse = package, phrase + " in many other places" * bool(function)
        return exact, *(
            _Description(f"{waiting and f'{waiting}{self._noun}s '}{each}", f"{self._noun}s", each) for each in coarse
        )

    def _who(self, entry: Record) -> str:
        is_alone = self._pool_sizes[entry["name"]] == 1
        own_name = self._trace.strings[self._trace.rows.name[entry["row"]]]
        return without_package_path(own_name) if is_alone else _label(self._trace, entry["name"])

    def _phrase(self, entry: Record) -> str:
        category = entry["category"]
        if category == Category.STOP_THE_WORLD:
            return _pause_phrase(self._trace, entry)
        if (
            entry["marks"] | stack_marks(self._trace)[entry["stack"]]
        ) & Mark.CHILD.value and category in _BY_ANY_HELPER:
            return "waiting for a child process"
        if entry["span"] != NO_SPAN and self._trace.category_of_state[entry["state"]] == category:
            return self._state_phrase(entry["state"], entry["stack"])
        return "waiting for a timer" if category == Category.SLEEP else words_for(category).phrase

    def _site(self, entries: Array) -> Frame | None:
        entry = entries[0]
        if entry["category"] in _BY_ANY_HELPER:
            return frame_or_none(self._trace, telling_sites(self._trace)[calling_stacks(self._trace, entries)[0]])
        if entry["category"] != Category.RUNNING:
            return self._call_site(entry["stack"])
        key = entry[["name", "before", "stack", "wakes", "run_stack", "run_length"]].item()
        if key not in self._running_sites:
            self._running_sites[key] = _running_site(self._trace, entries)
        return self._running_sites[key]


def _label(trace: Trace, name: int) -> str:
    return without_package_path(group_title(trace, name))


def _state_phrase(trace: Trace, number: int, stack: int) -> str:
    state = trace.states[number]
    marks = Mark(int(marks_at(trace, np.array(number), np.array(stack))))
    if state.category == Category.SYSCALL and marks & Mark.FOREIGN:
        return "in a foreign call"
    if state.category == Category.RUNNABLE:
        return f"waiting for a {processor_noun(trace)}"
    if state.activity != Activity.WAITING or state.category not in (Category.LOCK, Category.CHANNEL, Category.WAIT):
        return words_for(state.category).phrase
    if state.category == Category.WAIT:
        return state.name if state.name.startswith(("waiting", "blocked")) else f"waiting ({state.name})"
    if not stack:
        return f"waiting on {state.name}"
    return next((phrase for mark, phrase in _WAITS_BY_MARK.items() if mark in marks), words_for(state.category).phrase)


def _pause_phrase(trace: Trace, entry: Record) -> str:
    """What the world was stopped for, and by whom."""
    reason = trace.states[entry["run_state"]]
    who = _label(trace, entry["run_name"])
    if reason.category == Category.RUNNING:
        return f"paused until {f'“{who}”' if who else f'a {actor_noun(trace)}'} stopped"
    phrase = "paused by garbage collection"
    if not state_marks(trace)[entry["run_state"]] & Mark.COLLECTS.value:
        phrase = words_for(Category.STOP_THE_WORLD).phrase + f" ({reason.name})" * (reason.name != "stop the world")
    if entry["stops_world"]:
        return f"{phrase} that it started"
    is_the_programs = who and not name_marks(trace)[entry["run_name"]] & Mark.RUNTIME.value
    return f"{phrase} that “{who}” started" if is_the_programs else phrase


def _running_site(trace: Trace, entries: Array) -> Frame | None:
    """Where samples or an interruption show the run, or else the innermost function that it was in at both ends."""
    entry = entries[0]
    _, stacks, counts = sampled_stacks(trace, entries)
    if entry["samples"]:
        stacks, counts = entries["run_stack"], entries["samples"]
    if (hot := hottest(trace, stacks, counts)) and hot.share >= 0.5:
        return trace.frame(hot.frame)
    is_preempted = trace.activity_of_state[trace.spans.state[entry["span"] + 1]] == Activity.RUNNABLE
    unlocks = marks_at(trace, np.array(0), entry["stack"]) & Mark.MUTEX.value
    if entry["stack"] and (unlocks if entry["wakes"] else is_preempted):
        return (
            call_site(trace, entry["stack"])
            if entry["wakes"]
            else frame_or_none(trace, telling_sites(trace)[entry["stack"]])
        )
    function = trace.strings[trace.rows.name[entry["row"]]] if has_call_sites(trace) else ""
    return shared_site(trace, entry["before"], entry["stack"]) or (Frame(function, "", 0) if function else None)
