import dataclasses

import numpy as np
import pytest

from glviewer.core import load
from glviewer.core.formats.catz.extras import extras_of, with_extras
from glviewer.core.formats.go.owners import owners_of
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.stack_labels import reported_name, stack_labels, tags_of, tags_of_span, user_frame
from glviewer.core.model.vocabulary import CUT_START, WOKEN, Activity, Category, Role
from tests.support import DEMO, TRACES, cached_load, glviewer

WAITS = {
    "onOnce": ("sync.Once", "sync", {"once"}),
    "insideOnce": ("sync.Mutex", "sync", {"mutex"}),
    "onMutex": ("sync.Mutex", "sync", {"mutex"}),
    "onReadLock": ("sync.RWMutex", "sync", {"rwmutex"}),
    "onWriteLock": ("sync.RWMutex", "sync", {"rwmutex"}),
    "onWaitGroup": ("sync.WaitGroup", "sync", {"waitgroup"}),
    "onCond": ("sync.Cond", "sync.(*Cond).Wait", {"cond"}),
    "onSleep": ("sleep", "sleep", {"sleep"}),
    "onReceive": ("chan receive", "chan receive", set()),
    "onSend": ("chan send", "chan send", set()),
    "onSelect": ("select", "select", set()),
    "onPool": ("database/sql pool", "select", {"sql", "sql-pool"}),
    "onAccept": ("network accept", "network", {"accept", "tcp"}),
    "onRead": ("network read", "network", {"read", "socket"}),
    "onWrite": ("network write", "network", {"write", "socket"}),
    "onHandshake": ("network read", "network", {"read", "tcp", "tls"}),
}
BOTH_VERSIONS = pytest.mark.parametrize("name", ["waits.trace", "waits-go1.21.trace"])


def spans_of(trace, function):
    """For each goroutine with this function, oldest first."""
    rows = [row for row in trace.rows_of(Role.ACTOR) if trace.strings[trace.rows.name[row]] == function]
    return [trace.spans_in(trace.rows.first_lane[row]) for row in rows]


@BOTH_VERSIONS
@pytest.mark.parametrize("function", WAITS)
def test_a_wait_gets_its_state_and_tags(name, function):
    trace, (state, reported, tags) = cached_load(TRACES / name), WAITS[function]
    span = spans_of(trace, f"main.{function}")[-1][-1]
    assert (trace.state_of(span).name, reported_name(trace, trace.spans.state[span])) == (state, reported)
    assert tags <= set(tags_of_span(trace, span))
    assert user_frame(trace, trace.spans.stack[span]).function == f"main.{function.replace('insideOnce', 'onMutex')}"


@pytest.mark.parametrize("function", WAITS)
def test_a_wait_older_than_the_trace_gets_a_reason_from_its_stack(function):
    trace = cached_load(TRACES / "waits.trace")
    (span,) = spans_of(trace, f"main.{function}")[0]
    assert trace.spans.flags[span] & CUT_START
    assert trace.state_of(span).name == WAITS[function][0]


@BOTH_VERSIONS
def test_allocations_that_start_a_gc(name):
    trace = cached_load(TRACES / name)
    states = {trace.state_of(span) for spans in spans_of(trace, "main.allocate") for span in spans}
    assert ("allocation started a GC", Category.GC) in {(state.name, state.category) for state in states}
    assert Category.LOCK not in {state.category for state in states}


@BOTH_VERSIONS
@pytest.mark.parametrize("function", ["runtime.forcegchelper", "runtime.ensureSigM.func1", "os/signal.loop"])
def test_parked_runtime_goroutines_are_idle(name, function):
    trace = cached_load(TRACES / name)
    assert trace.state_of(spans_of(trace, function)[0][0]).category == Category.IDLE


@BOTH_VERSIONS
def test_syscalls_are_named(name):
    trace = cached_load(TRACES / name)
    spans = [span for span in spans_of(trace, "main.onRead")[-1] if trace.state_of(span).activity == Activity.SYSCALL]
    assert any({"dial", "tcp", "syscall.connect"} <= set(tags_of_span(trace, span)) for span in spans)


def test_only_states_change_and_each_keeps_its_activity(monkeypatch, demo):
    monkeypatch.setattr("glviewer.core.model.spans.Spans.with_states", lambda spans, _: spans)
    coarse = load(DEMO)
    assert first_violation(demo) is None
    assert np.array_equal(demo.activity_of_state[demo.spans.state[:]], coarse.activity_of_state[coarse.spans.state[:]])
    changed = demo.spans.state[:] != coarse.spans.state[:]
    assert changed.any() and not (demo.spans.flags[changed] & WOKEN).any()
    had_reason = changed & (demo.spans.flags[:] & CUT_START == 0)
    assert np.array_equal(
        stack_labels(demo).reported_state[demo.spans.state[had_reason]], coarse.spans.state[had_reason]
    )


def test_http_is_tagged_and_a_wakers_stack_lends_no_tags(demo):
    woken = [
        span for span in np.flatnonzero(demo.spans.flags[:] & WOKEN) if "http" in tags_of(demo, demo.spans.stack[span])
    ]
    assert woken and not any(tags_of_span(demo, span) for span in woken)


OWN_MODULE = "shop/db.Get", "/src/db/db.go"


@pytest.mark.parametrize(
    ("frames", "chosen"),
    [
        ([("runtime.goexit", "/go/src/runtime/a.s"), ("net/http.Get", "/go/src/net/http/a.go"), OWN_MODULE], 2),
        ([("uuid.NewV4", "uuid/uuid.go"), ("shop/db.Get", "shop/db/db.go"), ("main.main", "shop/main.go")], 1),
        ([("go.uber.org/zap.Info", "go.uber.org/zap@v1.2.0/a.go"), ("example.com/a.F", "example.com/a/a.go")], 1),
        ([("fmt.Println", "fmt/print.go"), ("go.uber.org/zap.Info", "go.uber.org/zap@v1.2.0/a.go")], 1),
        ([("runtime.gopark", "proc.go"), ("slices.Sort[go.shape.a/b]", "slices/sort.go"), ("sort.Ints", "a.go")], 1),
        ([("fmt.Println", "fmt/print.go"), ("net/http.TestGet", "net/http/client_test.go")], 1),
    ],
)
def test_own_code_comes_before_dependencies_and_the_library(frames, chosen):
    owners = owners_of(*zip(*frames, strict=True))
    assert owners.index(min(owners)) == chosen


@pytest.mark.parametrize(
    "damage",
    [lambda a: a[:0], lambda a: a[:-1], lambda a: a.astype(np.int64) - 999, lambda a: a + 0.5, lambda a: a * 0 + 255],
)
def test_damaged_or_absent_extras_do_no_harm(demo, damage):
    sound = extras_of(demo)
    for extras in [{}, *(sound | {name: damage(array)} for name, array in sound.items())]:
        trace = with_extras(dataclasses.replace(demo, labels=None), extras)
        assert user_frame(trace, 0) is None
        for stack in range(1, len(trace.stacks), 25):
            assert user_frame(trace, stack) in trace.stack(stack)
            assert all(isinstance(tag, str) for tag in tags_of(trace, stack))
        assert reported_name(trace, 1) == "running"


def test_a_saved_trace_keeps_its_meaning(tmp_path):
    assert glviewer("convert", TRACES / "waits.trace", tmp_path / "waits.catz").status == 0
    arguments = "spans", "--where", 'state = sync and tag = once and site ~ "^main"', "--format", "json"
    original = glviewer("list", TRACES / "waits.trace", *arguments).out
    assert glviewer("list", tmp_path / "waits.catz", *arguments).out == original and "sync.Once" in original
