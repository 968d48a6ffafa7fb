"""What to call a bound: its cause, its colour and a few words."""

from typing import NamedTuple

from glviewer.core.analysis.account.bounds import Bound
from glviewer.core.analysis.account.limits import Limit, all_marks
from glviewer.core.index.actors import actor_noun, processor_noun
from glviewer.core.index.marks import has, meanings_of
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category


class _Words(NamedTuple):
    cause: str | None
    category: Category
    phrase: str  # completes "time ..."
    preposition: str = "in"  # joins that to the culprit


_WORDS = {
    Limit.LOCK: _Words("lock-contention", Category.LOCK, "waiting for a lock", "held in"),
    Limit.POOL: _Words("pool-limit", Category.CHANNEL, "waiting for a slot or connection"),
    Limit.WORKERS: _Words("pool-limit", Category.CHANNEL, "queued for workers", "of"),
    Limit.THUNK: _Words("black-hole", Category.LOCK, "waiting for a thunk", "evaluated by"),
    Limit.CPU: _Words("cpu-hotspot", Category.RUNNING, "running", "mostly in"),
    Limit.IMBALANCE: _Words("imbalance", Category.RUNNING, "working alone"),
    Limit.SYSCALL: _Words("syscall", Category.SYSCALL, "in system calls", "from"),
    Limit.PEER: _Words("slow-dependency", Category.NETWORK, "waiting for the network"),
    Limit.CHURN: _Words("connection-churn", Category.NETWORK, "making connections"),
    Limit.SLEEP: _Words("sleep", Category.SLEEP, "asleep or waiting for a timer"),
    Limit.GC: _Words("gc-pressure", Category.GC, "on allocation and garbage collection", "led by"),
    Limit.SYNC: _Words("stop-the-world", Category.STOP_THE_WORLD, "paused until a {actor} stopped"),
    Limit.PAUSE: _Words("stop-the-world", Category.STOP_THE_WORLD, "paused by a stop-the-world", "from"),
    Limit.RECORDING: _Words(None, Category.FLUSH, "paused by the recording"),
    Limit.PROCESSORS: _Words("oversubscribed", Category.RUNNABLE, "waiting for a {processor}", "behind"),
    Limit.WAKING: _Words(None, Category.RUNNABLE, "waiting for an idle {processor} to wake"),
    Limit.HERD: _Words("wasted-wakeups", Category.RUNNABLE, "on wake-ups that find nothing"),
    Limit.STUCK: _Words("deadlock", Category.LOCK, "in waits that never end"),
    Limit.IDLE: _Words(None, Category.IDLE, "waiting for work or for an event"),
    Limit.UNKNOWN: _Words(None, Category.NONE, "not attributed"),
}
_PHRASES = {
    (Limit.PEER, Mark.DNS): "waiting for DNS",
    (Limit.PEER, Mark.CHILD): "waiting for child processes",
    (Limit.SYSCALL, Mark.FOREIGN): "in calls of foreign code",
}
HOT = 0.5  # of the running time, for one function to be what it is mostly in


def cause_of(trace: Trace, bound: Bound) -> str | None:
    if bound.limit == Limit.SYNC and "gc-sync" in meanings_of(trace).rules_out:
        return "gc-sync"
    return "slow-stage" if bound.is_stage else _WORDS[bound.limit].cause


def category_of(bound: Bound) -> Category:
    return _WORDS[bound.limit].category


def mostly(trace: Trace, bound: Bound, mark: Mark) -> bool:
    """Whether most of a bound's time has a mark."""
    return bool(2 * bound.entries["time"][has(all_marks(trace, bound.entries), mark)].sum() > bound.time)


def phrase_of(trace: Trace, bound: Bound) -> str:
    """`waiting for a lock`."""
    finer = (
        phrase for (limit, mark), phrase in _PHRASES.items() if limit == bound.limit and mostly(trace, bound, mark)
    )
    phrase = "in the slowest stage" if bound.is_stage else next(finer, _WORDS[bound.limit].phrase)
    return phrase.format(actor=actor_noun(trace), processor=processor_noun(trace))


def text_of(trace: Trace, bound: Bound) -> str:
    """`waiting for a lock held in main.post`."""
    phrase = phrase_of(trace, bound)
    culprit = bound.culprit
    if culprit is None:
        return f"{phrase} in many other places"
    if not culprit.name or (bound.limit == Limit.CPU and not (culprit.hot and culprit.hot.share >= HOT)):
        return phrase
    return f"{phrase} {_WORDS[bound.limit].preposition} {culprit.called}"
