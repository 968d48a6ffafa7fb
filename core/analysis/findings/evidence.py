"""Puts a judged bound into words: a title, the evidence for it, and the case that chooses the advice."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.account.culprits import calling_stacks, heaviest
from glviewer.core.analysis.account.herds import herds_of
from glviewer.core.analysis.account.limits import Limit, acting_rows, siblings_done
from glviewer.core.analysis.account.words import HOT, cause_of, mostly
from glviewer.core.analysis.explain.causes import causes_of
from glviewer.core.analysis.findings.collector import collector_words
from glviewer.core.analysis.findings.finding import Words
from glviewer.core.analysis.findings.judging import FEWEST_SIGNS, NOTE, PROBLEM, Case, works_alone
from glviewer.core.analysis.wording import at_site, percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_duration, plural
from glviewer.core.graph.sites import sites_of
from glviewer.core.index.actors import actor_noun, processor_noun
from glviewer.core.index.marks import has, marks_of_stack, stack_marks
from glviewer.core.index.pauses import world_stops
from glviewer.core.model.meanings import Mark
from glviewer.core.model.stack_labels import has_call_sites, tags_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category

_SHORT_CALL = 100_000  # Such a call costs little more than entering the kernel does.
_MOST_ENTRIES_WORDED = 500  # The largest tell what most of the time went to.


@dataclass(frozen=True)
class _Waits:
    count: int
    total: float
    longest: int

    @staticmethod
    def of(counts: Array, times: Array, longest: Array) -> "_Waits":
        return _Waits(round(counts.sum()), times.sum(), longest.max(initial=0))

    def sentence(self, noun: str = "wait") -> str:
        each = format_duration(self.total / max(self.count, 1))
        longest = format_duration(self.longest)
        return f"{counted(self.count, noun)} took {each} each, and the longest {longest}."


# The case for the advice, and what the pool holds. The first mark that a wait has decides.
_POOLS = {
    Mark.DATABASE: ("database", "database connection"),
    Mark.STREAMS: ("stream", "stream"),
    Mark.CALL: ("connection", "connection"),
}


def words_for(trace: Trace, case: Case) -> Words:
    return _WORDS[case.bound.limit](trace, case)


def _waits(trace: Trace, case: Case) -> _Waits:
    """The calls or waits in which most of the time went, and no far shorter ones from the same function."""
    entries = case.bound.entries
    sites = sites_of(trace)
    if case.is_in_tail:
        entries = entries[entries["cell"] == case.entry["cell"]]
        means = entries["time"] / entries["count"]
        entries = entries[means >= NOTE * means[0]]
        return _Waits.of(entries["count"], entries["time"], entries["end"] - entries["start"])
    stacks = calling_stacks(trace, entries)
    stack = heaviest(stacks, entries["time"])
    is_wanted = np.isin(sites["stack"], stacks if case.bound.limit == Limit.CHURN else stack)  # Any call may dial.
    is_blocked = np.isin(trace.activity_of_state[sites["state"]], (Activity.WAITING, Activity.SYSCALL))
    sites = sites[is_wanted & (is_blocked if stack else sites["state"] == entries["state"][0])]
    means = sites["time"] / sites["count"]
    sites = sites[(means >= NOTE * means[:1].sum()) | (sites["waker"] == sites["waker"][:1].sum())]
    return _Waits.of(sites["count"], sites["time"], sites["most"])


def _queueing(trace: Trace, case: Case) -> tuple[list[str], int]:
    """Who queued and what the holders did meanwhile, and the number of waits."""
    resource, entries = case.bound.resource, case.bound.entries
    doing = Counter[str]()
    for cause in causes_of(trace, entries[:_MOST_ENTRIES_WORDED], entries["row"])[0]:
        doing[f"{cause.actor} {cause.phrase}"] += cause.time
    ((what, time),) = doing.most_common(1)
    meanwhile = f"{percent(time, case.bound.time)} of that time went to {what}."
    if resource is None or not len(resource.waits):
        return ["No queue shows in the trace, but they went from one job straight to the next.", meanwhile], 1
    waiters = counted(len(np.unique(resource.waits["row"])), actor_noun(trace))
    queued = resource.queued
    times = counted(len(queued), "time") + at_site(trace, resource.stack)
    return [f"{waiters} waited {times}, for up to {format_duration(queued.max())}.", meanwhile], len(queued)


def _busy(trace: Trace, case: Case) -> str:
    idle = case.bound.entries["idle"].sum() / max(case.bound.time, 1)
    return f"The {plural(processor_noun(trace))} were {percent(1 - idle)} busy meanwhile."


def _queue_marks(trace: Trace, case: Case) -> Mark:
    return marks_of_stack(trace, case.bound.resource.stack if case.bound.resource else 0)


def _lock(trace: Trace, case: Case) -> Words:
    entries = case.bound.entries
    culprit = case.culprit
    marks = _queue_marks(trace, case)
    evidence, count = _queueing(trace, case)
    title = f"Contended {'sync.Once' if marks & Mark.ONCE else 'lock'}"
    title += f" {'in' if culprit.site else 'held by'} {culprit.called}" if culprit.name else ""
    if marks & Mark.FILE_LOCK:
        return Words("contended-lock", f"Writes queue for one file in {culprit.called}", evidence, count, "file")
    holder_was = Category(heaviest(entries["category"], entries["time"])).name.lower()
    return Words("contended-lock", title, evidence, count, holder_was)


def _pool(trace: Trace, case: Case) -> Words:
    evidence, count = _queueing(trace, case)
    marks = _queue_marks(trace, case)
    of_what, noun = next((words for mark, words in _POOLS.items() if marks & mark), ("", "slot"))
    title = f"Work queues for {counted(case.bound.resource.size if case.bound.resource else 1, noun)}"
    title += f" {'in' if case.culprit.site else 'held by'} {case.culprit.called}" if case.culprit.name else ""
    return Words("pool-limit", title, [*evidence, _busy(trace, case)], count, of_what)


def _workers(trace: Trace, case: Case) -> Words:
    evidence, count = _queueing(trace, case)
    evidence.append(_busy(trace, case))
    if case.bound.is_stage:
        return Words("slow-stage", f"{case.culprit.called} is the pipeline's slow stage", evidence, count)
    workers = counted(case.bound.resource.size if case.bound.resource else 1, "worker")
    return Words("pool-limit", f"Work queues for {workers} of {case.culprit.called}", evidence, count, "workers")


def _thunk(trace: Trace, case: Case) -> Words:
    evidence, count = _queueing(trace, case)
    evaluator = f"{case.culprit.called} evaluates" if case.culprit.name else "others evaluate"
    return Words("black-hole", f"Threads wait for thunks that {evaluator}", [evidence[0], _busy(trace, case)], count)


def _cpu(trace: Trace, case: Case) -> Words:
    entries, hot, where = case.bound.entries, case.culprit.hot, case.culprit.called
    is_sampled = entries["samples"].any()
    count = round(entries["count"].sum())
    if not hot:
        evidence = ["The trace has no CPU samples of this, so it does not show which functions ran."]
        return Words("cpu-hotspot", f"Running in {where}", evidence, count, "unsampled")
    basis = "the CPU samples" if is_sampled else "the stacks at which the work was interrupted"
    evidence = [f"It is in {percent(hot.share)} of {basis}."]
    growing = entries["time"][has(stack_marks(trace)[entries["run_stack"]], Mark.GROWS_STACK)].sum()
    if growing >= PROBLEM * case.bound.time:
        evidence.append(f"{percent(growing, case.bound.time)} of the running time goes into growing stacks.")
        return Words("cpu-hotspot", f"Stacks keep growing in {where}", evidence, count, "stack")
    title = f"{where} takes most of the running time" if hot.share >= HOT else f"Running in {where}"
    shape = "unsampled" if not is_sampled else "spread" if hot.near_share < HOT else ""
    return Words("cpu-hotspot", title, evidence, count, shape)


def _imbalance(trace: Trace, case: Case) -> Words:
    entries = case.bound.entries
    evidence = [_busy(trace, case)]
    row = int(acting_rows(trace, entries[:1])[0])
    who = case.culprit.called if case.culprit.name else f"{actor_noun(trace)} {trace.row_name(row)}"
    if has_call_sites(trace):
        late = f"{trace.row_name(row)} worked on long after the {siblings_done(trace, row)} started with it had ended."
        return Words("idle-capabilities", f"One straggler in {who} holds up a fan-out", [late, *evidence], 1)
    if 2 * entries["time"][entries["category"] == Category.RUNNABLE].sum() > case.bound.time:
        title = f"Work queued on one {processor_noun(trace)} while others idled"
        return Words("idle-capabilities", title, evidence, 1, "queued")
    if works_alone(trace, case.bound):
        return Words("idle-capabilities", f"Only {who} did any work", evidence, 1, "alone")
    title = f"{plural(processor_noun(trace)).capitalize()} idled while {who} had the work"
    return Words("idle-capabilities", title, evidence, 1)


def _syscall(trace: Trace, case: Case) -> Words:
    calls = _waits(trace, case)
    tags = tags_of(trace, case.culprit.stack)
    name = next((f" ({tag.removeprefix('syscall.')})" for tag in tags if tag.startswith("syscall.")), "")
    is_short = calls.total < _SHORT_CALL * calls.count
    is_foreign = mostly(trace, case.bound, Mark.FOREIGN)
    what = f"{'short' if is_short else 'long'} {'foreign' if is_foreign else 'system'} call"
    title = f"{counted(calls.count, what)}{name} from {case.culprit.called}"
    kind, sort = ("many-syscalls", "short") if is_short else ("long-syscall", "")
    return Words(kind, title, [calls.sentence("call")], calls.count, "foreign" if is_foreign else sort)


def _peer(trace: Trace, case: Case) -> Words:
    bound = case.bound
    waits = _waits(trace, case)
    first_that_fits = (
        (mostly(trace, bound, Mark.DNS), "DNS lookups", "dns"),
        (mostly(trace, bound, Mark.CHILD), "child processes", "child"),
        (mostly(trace, bound, Mark.WRITE), "a slow consumer to read", "consumer"),
        (2 * bound.entries["time"][bound.entries["is_unfinished"]].sum() > bound.time, "a peer that hangs", "hung"),
        (True, "a network peer", ""),
    )
    _, what, sort = next(each for each in first_that_fits if each[0])
    evidence = [waits.sentence(), "The trace does not show what the other end was doing."]
    return Words("slow-dependency", f"{case.culprit.called} waits for {what}", evidence, waits.count, sort)


def _churn(trace: Trace, case: Case) -> Words:
    waits = _waits(trace, case)
    title = f"{case.culprit.called} keeps making new connections"
    return Words(
        "connection-churn", title, [f"{waits.sentence()} They were for dials, handshakes or logins."], waits.count
    )


def _sleep(trace: Trace, case: Case) -> Words:
    waits = _waits(trace, case)
    polls = waits.count >= FEWEST_SIGNS * len(case.cell.indices)
    sort = "run" if case.is_of_a_run else "polling" if polls else ""
    return Words("sleep", f"{case.culprit.called} sleeps or waits for a timer", [waits.sentence()], waits.count, sort)


def _pause(trace: Trace, case: Case) -> Words:
    pauses = trace.derived(world_stops)
    culprit = case.culprit
    example = int(pauses.spans[pauses.at(case.bound.entries["start"][:1])[0]])
    alike = pauses.durations[trace.spans.state[pauses.spans] == trace.spans.state[example]]
    sentence = _Waits(len(alike), alike.sum(), alike.max()).sentence("pause")
    evidence = [f"{sentence} They were for: {trace.state_of(example).name}."]
    if case.bound.limit == Limit.PAUSE:
        return Words("stop-the-world", f"{culprit.called} keeps stopping the world", evidence, len(alike))
    title = f"Pauses wait for {culprit.called if culprit.name else f'a {actor_noun(trace)}'} to stop"
    return Words(cause_of(trace, case.bound) or "", title, evidence, len(alike), "awaited")


def _processors(trace: Trace, case: Case) -> Words:
    entries = case.bound.entries
    processor = processor_noun(trace)
    evidence = [
        f"Work that was ready to run waited up to {format_duration((entries['end'] - entries['start']).max())}."
    ]
    title = f"Work waits for a {processor} behind {case.culprit.called}"
    return Words("scheduler-latency", title, evidence, round(entries["count"].sum()))


def _herd(trace: Trace, case: Case) -> Words:
    entry = case.bound.entries[0]
    return herd_words(trace, entry["name"] if entry["name"] in herds_of(trace) else entry["run_name"])


def herd_words(trace: Trace, name: int) -> Words:
    herd = herds_of(trace)[name]
    count = int(herd.waits["count"].sum())
    stack = int(herd.waits["stack"][0])
    by = "a timer" if herd.polls else f"a broadcast{at_site(trace, int(herd.waits['waker_stack'][0]))}"
    evidence = (
        f"{counted(len(herd.rows), actor_noun(trace))} were woken {count:,} times by {by}. At least "
        f"{percent(herd.futile, count)} of the time they went back to waiting, with nothing else to show."
    )
    title = f"{plural(actor_noun(trace)).capitalize()} wake in vain{at_site(trace, stack)}"
    return Words("wasted-wakeups", title, [evidence], count, "polling" if herd.polls else "")


_WORDS: dict[Limit, Callable[[Trace, Case], Words]] = {
    Limit.LOCK: _lock,
    Limit.POOL: _pool,
    Limit.WORKERS: _workers,
    Limit.THUNK: _thunk,
    Limit.CPU: _cpu,
    Limit.IMBALANCE: _imbalance,
    Limit.SYSCALL: _syscall,
    Limit.PEER: _peer,
    Limit.CHURN: _churn,
    Limit.SLEEP: _sleep,
    Limit.GC: lambda trace, case: collector_words(trace, case.culprit),
    Limit.SYNC: _pause,
    Limit.PAUSE: _pause,
    Limit.PROCESSORS: _processors,
    Limit.HERD: _herd,
}
