"""Sums a critical path into a ranked list of causes, in plain words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.clues import clues_of
from glviewer.core.analysis.critical_path import CriticalPath
from glviewer.core.analysis.meaning import tags_of
from glviewer.core.analysis.segment_kinds import KIND, Columns, sort_into_kinds
from glviewer.core.analysis.subjects import actor_noun, processor_noun
from glviewer.core.analysis.wake_walk import NO_SPAN
from glviewer.core.analysis.wording import call_site, shared_site, source_line
from glviewer.core.arrays import Array, Record
from glviewer.core.model.id_table import new_id_table, with_room_for_ids
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category
from glviewer.core.text import without_package_path


class Words(NamedTuple):
    state: str  # for programs and tables
    phrase: str  # completes "it was ..."
    has_site: bool = True  # False where the place at which it struck is chance


WORDS = {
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

    @property
    def call_sites(self) -> str:
        """`waited at shop.go:54, behind shop.go:57`."""
        waited, spent = source_line(self.waited_at), source_line(self.site)
        if waited and spent and waited != spent:
            return f"waited at {waited}, behind {spent}"
        return f"waited at {waited}" if waited else f"at {spent}" if spent else ""


class Ranking(NamedTuple):
    causes: list[Cause]  # the largest first; their times add up to the path's
    cause_of_segment: Array
    stack_of_segment: Array  # A running actor has none, so it gets the one at which it went on to stop or wake another.


def words_for(category: int) -> Words:
    return WORDS.get(Category(category), WORDS[Category.WAIT])


def wait_phrase(trace: Trace, span: int) -> str:
    """What a span was doing. Its category is too coarse for a wait group, a condition or an unusual reason."""
    state, stack = trace.state_of(span), int(trace.spans.stack[span])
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
    spans, table = trace.spans, with_room_for_ids(new_id_table(), len(path))
    by_state = (trace.category_of_state, trace.activity_of_state)
    columns = Columns(spans.start, spans.state, spans.flags, spans.stack, *by_state, trace.rows.name)
    kinds, kind_of_segment = np.zeros(len(path), KIND), np.empty(len(path), np.int32)
    sort_into_kinds(columns, path.steps, path.end, outer_stack, table, kinds, kind_of_segment)
    kinds = kinds[: table.used[0]]

    alike: dict[str, list[int]] = {}
    phrases: dict[str, str] = {}
    sites: dict[str, tuple[Frame | None, Frame | None]] = {}
    for number in np.argsort(-kinds["time"], kind="stable").tolist():
        text, phrase, site, waited_at = _describe(trace, path, kinds[number])
        phrases[text] = phrase
        alike.setdefault(text, []).append(number)
        sites.setdefault(text, (site, waited_at))
    causes: list[Cause] = []
    cause_of_kind = np.zeros(len(kinds), np.int32)
    for text in sorted(alike, key=lambda text: -kinds["time"][alike[text]].sum()):
        cause_of_kind[alike[text]] = len(causes)
        own = kinds[alike[text]]
        longest = int(own["longest"][own["most"].argmax()])
        figures = int(own["time"].sum()), int(own["count"].sum()), longest, int(own["stack"][0])
        behind = NO_SPAN if path.origin[longest] == path.span[longest] else int(path.origin[longest])
        causes.append(Cause(text, phrases[text], Category(path.category[longest]), *figures, behind, *sites[text]))
    return Ranking(causes, cause_of_kind[kind_of_segment], kinds["stack"][kind_of_segment])


def _describe(trace: Trace, path: CriticalPath, kind: Record) -> tuple[str, str, Frame | None, Frame | None]:
    step = path.steps[kind["longest"]]
    category, span, origin = int(step["category"]), int(step["span"]), int(step["origin"])
    words = words_for(category)
    own_category = span != NO_SPAN and trace.state_of(span).category == category
    phrase = wait_phrase(trace, span) if own_category else words.phrase
    if category == Category.SLEEP and not own_category:
        phrase = "waiting for a timer"
    site = _running_site(trace, step, kind) if category == Category.RUNNING else call_site(trace, kind["stack"])
    if words.has_site and site:
        phrase += f" {'from' if category == Category.SYSCALL else 'in'} {without_package_path(site.function)}"
    if origin in (NO_SPAN, span):
        return phrase, phrase, site, None
    waited_at = call_site(trace, int(trace.spans.stack[origin]))
    return f"{wait_phrase(trace, origin)}, behind a {actor_noun(trace)} {phrase}", phrase, site, waited_at


def _running_site(trace: Trace, step: Record, kind: Record) -> Frame | None:
    """The innermost function that the actor was in at both ends of a run, where the far end alone might mislead."""
    after = int(kind["stack"])
    if kind["wakes"]:
        trust_the_end = trace.derived(clues_of).by_stack["lock"][after] != 0
    else:
        trust_the_end = trace.state_of(step["span"] + 1).activity == Activity.RUNNABLE  # It was preempted.
    if after and trust_the_end:
        return call_site(trace, after)
    function = trace.strings[trace.rows.name[step["row"]]]
    return shared_site(trace, int(kind["before"]), after) or (Frame(function, "", 0) if function else None)
