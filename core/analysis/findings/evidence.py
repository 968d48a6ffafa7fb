"""Puts a bound into words: a title, the evidence for it, and what to try."""

from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.bounds.descent import Limit
from glviewer.core.analysis.bounds.diagnosis import Diagnosis
from glviewer.core.analysis.bounds.naming import Named
from glviewer.core.analysis.bounds.parties import Party
from glviewer.core.analysis.bounds.uses import Use
from glviewer.core.analysis.explain.causes import wait_phrase
from glviewer.core.analysis.wording import at_site, percent
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted, format_duration
from glviewer.core.index.pauses import world_stops
from glviewer.core.index.span_search import durations_of, owners_of
from glviewer.core.model.stack_labels import tags_of
from glviewer.core.model.vocabulary import Activity

_SHORT_CALL = 100_000
_NO_SAMPLES = "Record with a CPU profile running, as `glviewer record` does, to see the functions more surely."


class Account(NamedTuple):
    kind: str
    title: str
    evidence: list[str]
    advice: str


def account_of(diagnosis: Diagnosis, named: Named) -> Account:
    return _ACCOUNTS[named.bound.limit](diagnosis, named)


def _cost(diagnosis: Diagnosis, named: Named) -> str:
    part, whole = format_duration(named.bound.share * diagnosis.whole), format_duration(diagnosis.whole)
    if diagnosis.workload:
        return f"{diagnosis.workload.noun.capitalize()}s spend {part} of their {whole} on this, on average."
    return f"That accounts for {part} of the run's {whole}."


def _who(party: Party) -> str:
    return without_package_path(party.function) or "unnamed goroutines"


def _each(time: float, count: int) -> str:
    return format_duration(time / max(count, 1))


def _lock(diagnosis: Diagnosis, named: Named) -> Account:
    trace, waits = diagnosis.program.trace, named.lock_waits
    durations, waiters = durations_of(trace, waits), len(np.unique(owners_of(trace, waits)))
    what = "sync.Once" if "once" in tags_of(trace, named.stack) else "lock"
    evidence = [
        f"{counted(waiters, 'goroutine')} waited {counted(len(waits), 'time')}{at_site(trace, named.stack)}, for up to "
        f"{format_duration(durations.max())}. {_cost(diagnosis, named)}",
        f"They spent about {percent(named.holder.time, durations.sum())} of that {named.holder.cause.text}.",
    ]
    advice = "Do the slow work outside the lock, or split the lock so that unrelated work does not share it."
    return Account("contended-lock", f"Contended {what} in {named.where}", evidence, advice)


def _slots(diagnosis: Diagnosis, named: Named) -> Account:
    bound, trace = named.bound, diagnosis.program.trace
    waits, functions = bound.book, " ".join(frame.function for frame in trace.stack(named.stack))
    what, limit = "slot", "the limit"
    if "database/sql." in functions:
        what, limit = "database connection", "SetMaxOpenConns"
    elif "Transport).getConn" in functions:
        what, limit = "connection (http.Transport.getConn)", "the Transport's MaxConnsPerHost"
    evidence = [
        f"{counted(waits.count, 'wait')} took {_each(waits.time, waits.count)} each, with about "
        f"{counted(max(round(waits.time / trace.duration), 1), 'goroutine')} in the queue. {_cost(diagnosis, named)}",
        f"The processors were {percent(diagnosis.program.busy)} busy.",
    ]
    advice = f"Raise {limit}, if what it protects can take more, or hold each for less time."
    return Account("pool-limit", f"Work queues for a {what} in {named.where}", evidence, advice)


def _servers(diagnosis: Diagnosis, named: Named) -> Account:
    queue, trace = named.bound.queue, diagnosis.program.trace
    assert queue
    servers, size = queue.servers, max(round(queue.servers.size), 1)
    work, main = servers.work, servers.work.entries[0]
    doing = wait_phrase(trace, int(main["span"])) + at_site(trace, int(main["stack"]))
    if servers.work.use[0] == Use.CPU and servers.hot:
        doing = f"running, mostly in {without_package_path(servers.hot.site.function)}"
    evidence = [
        f"{counted(size, 'worker')}, busy {percent(servers.utilization)} of the time, and "
        f"{percent(main['time'], work.time)} of that {doing}.",
        f"{_cost(diagnosis, named)} The processors were {percent(diagnosis.program.busy)} busy.",
    ]
    if queue.is_stage:
        advice = "Make that stage quicker, or run several goroutines in it. Larger buffers around it will not help."
        return Account("slow-stage", f"{named.where} is the pipeline's slow stage", evidence, advice)
    advice = "Add workers, if what they call can take more, or make each job quicker."
    title = f"Work queues for {counted(size, 'worker')} {'in' if servers.is_short_lived else 'of'} {named.where}"
    return Account("pool-limit", title, evidence, advice)


def _cpu(diagnosis: Diagnosis, named: Named) -> Account:
    party, hot = named.bound.party, named.bound.party.hot
    if not hot:
        evidence = [
            _cost(diagnosis, named),
            "The trace has no CPU samples of them, so it does not show where they ran.",
        ]
        return Account("cpu-hotspot", f"Running in goroutines of {_who(party)}", evidence, _NO_SAMPLES)
    stacks = counted(party.running_stacks.total(), "CPU sample" if party.has_samples else "preemption")
    evidence = [f"It is in {percent(hot.share)} of {stacks} of {_who(party)}. {_cost(diagnosis, named)}"]
    advice = "Do less work there, or keep its results. The CPU profile shows the lines."
    if hot.own_share < hot.share / 2:
        evidence.append("That time is spread over many functions that it calls.")
        advice = "No one function stands out. The CPU flame graph shows how the time divides."
    title = f"{named.where} takes most of the running time" if hot.share >= 0.5 else f"Running in {named.where}"
    return Account("cpu-hotspot", title, evidence, advice if party.has_samples else _NO_SAMPLES)


def _syscall(diagnosis: Diagnosis, named: Named) -> Account:
    trace, calls = diagnosis.program.trace, named.bound.book
    names = (tag.removeprefix("syscall.") for tag in tags_of(trace, named.stack) if tag.startswith("syscall."))
    call, is_short = next((f" ({name})" for name in names), ""), calls.time < _SHORT_CALL * calls.count
    what = f"{'short' if is_short else 'long'} {wait_phrase(trace, named.span).removeprefix('in a ')}"
    evidence = [
        f"They took {_each(calls.time, calls.count)} each, and the longest {format_duration(calls['most'].max())}. "
        + _cost(diagnosis, named)
    ]
    advice = "Make fewer and larger calls, for instance through bufio."
    if not is_short:
        evidence.append("The trace does not show what the kernel or foreign code was doing.")
        advice = "Make fewer of them, by batching, or move them to where nothing waits for them."
    title = f"{counted(calls.count, what)}{call} from {named.where}"
    return Account("many-syscalls" if is_short else "long-syscall", title, evidence, advice)


def _gc(diagnosis: Diagnosis, named: Named) -> Account:
    program, trace = diagnosis.program, diagnosis.program.trace
    collecting = program.book.using(Use.GC)
    worked = collecting.where(trace.activity_of_state[collecting["state"]] == Activity.RUNNING).time
    evidence = [
        f"{counted(trace.facts.get('gc_cycles', 0), 'collection')} took {format_duration(worked)} of the processors' "
        f"time, against {format_duration(program.book.using(Use.CPU).time)} for the program, and stopped the world for "
        f"{format_duration(trace.derived(world_stops).durations.sum())}.",
        _cost(diagnosis, named),
    ]
    title = f"Allocation in {named.where} keeps the collector busy" if named.site else "The collector is busy"
    advice = "Allocate less there, by reusing buffers or with sync.Pool, or trade memory for time with GOGC."
    return Account("gc-assist", title, evidence, advice)


def _processors(diagnosis: Diagnosis, named: Named) -> Account:
    bound = named.bound
    assert bound.hog and bound.occupants
    busy, theirs = bound.occupants.busy, bound.occupants.parties[bound.hog.name] / 1e6
    evidence = [
        f"Goroutines of {_who(bound.party)} waited up to {format_duration(bound.book['most'].max())} to run. "
        + _cost(diagnosis, named),
        f"Meanwhile the processors were {percent(busy)} busy, {percent(theirs / busy)} of "
        f"that with {counted(len(bound.hog.rows), 'goroutine')} of {_who(bound.hog)}.",
    ]
    advice = "Run fewer of those at once, so that a processor stays free, or give the program more CPUs."
    return Account("scheduler-latency", f"Work waits for a processor behind {named.where}", evidence, advice)


def _herd(diagnosis: Diagnosis, named: Named) -> Account:
    herd, trace = named.bound.herd, diagnosis.program.trace
    assert herd
    by = "a timer" if herd.polls else f"a call{at_site(trace, int(herd.waits['waker_stack'][0]))}"
    evidence = [
        f"{counted(len(herd.party.rows), 'goroutine')} were woken {herd.waits.count:,} times by {by}. At least "
        f"{percent(herd.futile, herd.waits.count)} of the time they went back to waiting, with nothing else to show.",
        _cost(diagnosis, named),
    ]
    advice = "Wake only the one that has work: Signal instead of Broadcast, or a channel or condition for each key."
    if herd.polls:
        advice = "Block on a channel or a condition instead of polling."
    return Account("wasted-wakeups", f"Goroutines wake in vain in {named.where}", evidence, advice)


def _peer(diagnosis: Diagnosis, named: Named) -> Account:
    waits = named.bound.book
    evidence = [
        f"The longest of {counted(waits.count, 'wait')} took {format_duration(waits['most'].max())}. "
        + _cost(diagnosis, named),
        "The trace does not show what the other end was doing.",
    ]
    advice = "Look at that peer. Here, call it less often, keep its answers, or make independent calls at once."
    return Account("slow-dependency", f"{named.where} waits for a network peer", evidence, advice)


def _sleep(diagnosis: Diagnosis, named: Named) -> Account:
    waits = named.bound.book
    evidence = [f"{counted(waits.count, 'wait')} took {_each(waits.time, waits.count)} each. {_cost(diagnosis, named)}"]
    return Account("sleep", f"{named.where} sleeps or waits for a timer", evidence, "")


_ACCOUNTS = {
    Limit.LOCK: _lock,
    Limit.SLOTS: _slots,
    Limit.SERVERS: _servers,
    Limit.CPU: _cpu,
    Limit.SYSCALL: _syscall,
    Limit.GC: _gc,
    Limit.PROCESSORS: _processors,
    Limit.HERD: _herd,
    Limit.PEER: _peer,
    Limit.SLEEP: _sleep,
}
