"""Recovery in the format of Go 1.22 and later."""

import pytest

from glviewer.core import TraceError, summary
from glviewer.core.formats.go import spec as go
from glviewer.core.formats.go.batches import Scanner
from glviewer.core.model.vocabulary import Category, Role
from tests.core.formats.go.builder import (
    Generation,
    functions,
    hatched,
    header,
    loaded,
    modern,
    regions,
    running,
    spans_of,
    status,
    timeline,
    varints,
    warnings,
)
from tests.support import TRACES, cached_load

MS = 10**6
SOURCE = TRACES / "generations.trace"
DATA = SOURCE.read_bytes()
SCANNER = Scanner(16)
BATCHES = [(batch, batch.end - len(raw)) for batch, raw in (*SCANNER.push(DATA[16:]), *SCANNER.finish())]


def figures(trace):
    return {key: value for key, value in summary(trace).items() if key != "warnings"}


def working(number, *events):
    """A generation of 100 ns in which goroutine 1 runs on thread 7."""
    start = 100 * (number - 1)
    return Generation(number, start, start + 100).thread(
        7, *running(start, 0, 1, 7), *events, (start + 100, go.HEAP_ALLOC, 1)
    )


def test_a_cut_anywhere_keeps_what_came_before(tmp_path):
    data, lengths = modern(working(1, (10, go.GO_CREATE, 2, ["main.f"], 0)), working(2)), []
    for size in range(len(data) + 1):
        try:
            lengths.append(loaded(tmp_path, data[:size]).duration)
        except TraceError:
            assert not lengths
    assert lengths == sorted(lengths)
    assert {10, 100, 200} <= set(lengths)


def test_a_cut_before_the_tables_shows_unknown_names_but_knows_the_reasons(tmp_path):
    cut = next(begin for batch, begin in BATCHES if batch.kind == go.STACKS)
    trace = loaded(tmp_path, DATA[:cut])
    assert "unknown" in warnings(trace)
    assert hatched(trace) == [(0, trace.end)]
    assert {trace.strings[trace.rows.name[row]] for row in trace.rows_of(Role.ACTOR)} <= {"unknown", ""}
    assert {Category.NETWORK, Category.CHANNEL} <= set(trace.category_of_state[trace.spans.state[:]].tolist())


def test_a_cut_generation_does_not_unname_goroutines(tmp_path):
    first = working(1, (10, go.SYSCALL_BEGIN, 1, ["main.main"]), (20, go.SYSCALL_END))
    second = working(2, (110, go.GO_BLOCK, 0, ["main.main"]))
    trace = loaded(tmp_path, modern(first) + b"".join(second.parts()[:2]))
    assert trace.row_title(trace.find_row("g1")) == "g1 main.main"
    assert hatched(trace) == [(100, 200)]


def test_a_lost_clock_rate_is_said_to_be_estimated(tmp_path):
    trace = loaded(tmp_path, header(22) + b"".join(working(1).parts()[1:]))
    assert "estimated" in warnings(trace)
    assert trace.duration == 6400


def test_a_trace_that_was_never_stopped_is_whole_up_to_its_last_generation(tmp_path):
    trace = loaded(tmp_path, modern(working(1)) + working(2).parts()[0])
    assert (trace.duration, trace.warnings) == (100, ())
    for data in (header(26), header(26) + working(1).parts()[0], header(21)):
        with pytest.raises(TraceError, match=r"trace\.Stop"):
            loaded(tmp_path, data)


@pytest.mark.parametrize("text", [b"PASS\n", b"1 of 4\n", b"4 tests\n", b"x" * 200_000, "größe\n".encode()])
@pytest.mark.parametrize("place", [0, 16, BATCHES[3][1], len(DATA) - 1, len(DATA)])
def test_a_programs_own_text_costs_nothing(tmp_path, text, place):
    text = text[:4000] if place == 0 else text
    trace = loaded(tmp_path, DATA[:place] + text + DATA[place:])
    assert figures(trace) == figures(cached_load(SOURCE))
    assert (len(trace.warnings), hatched(trace)) == (1, [])
    assert "text" in warnings(trace)


def test_a_second_trace_is_left_out(tmp_path):
    trace = loaded(tmp_path, DATA + modern(working(1)))
    assert figures(trace) == figures(cached_load(SOURCE))
    assert f"Another trace begins at byte {len(DATA):,}" in warnings(trace)


@pytest.mark.parametrize("harm", ["overwrite", "insert", "delete", "header"])
def test_damage_stays_in_its_generation(tmp_path, harm):
    intact = cached_load(SOURCE)
    second = [pair for pair in BATCHES if pair[0].generation == BATCHES[0][0].generation + 1]
    batch, begin = max(
        (pair for pair in second if pair[0].kind == go.EVENT_BATCH), key=lambda pair: pair[0].end - pair[1]
    )
    at = begin if harm == "header" else (batch.at + batch.end) // 2
    trace = loaded(tmp_path, DATA[:at] + b"\xff" * 40 * (harm != "delete") + DATA[at + 40 * (harm != "insert") :])
    ((start, end),) = hatched(trace)
    assert 0 < start < end < intact.end == trace.end
    assert trace.warnings[0].text.startswith(f"Generation {batch.generation} ")

    def outside(trace):
        return [region[:3] for region in regions(trace) if not region[4] and (region[2] < start or region[1] > end)]

    assert outside(trace) == outside(intact) != []


def test_a_thread_that_waits_for_a_lost_event_is_not_starved(tmp_path):
    busy = [(time * MS, go.HEAP_ALLOC, time) for time in range(1, 50)]
    generation = Generation(end=50 * MS).thread(7, *running(0, 0, 1, 7), status(0, 2, go.WAITING), *busy)
    generation.thread(8, (0, go.PROC_STATUS, 1, go.PROC_RUNNING), (500, go.GO_START, 2, 2), (20 * MS, go.GO_DESTROY))
    trace = loaded(tmp_path, modern(generation))
    assert timeline(trace, "g2") == [("waiting", 0, 500), ("running", 500, 20 * MS)]
    assert "1 event could not be ordered" in warnings(trace)
    assert hatched(trace) == [(500, 49 * MS)]


def test_events_that_wait_for_each_other_are_let_through(tmp_path):
    generation = Generation().thread(
        7, status(0, 2, go.WAITING), (10, go.GO_UNBLOCK, 2, 2, 0), (20, go.GO_UNBLOCK, 2, 1, 0)
    )
    assert "2 events could not be ordered" in warnings(loaded(tmp_path, modern(generation)))


def test_a_goroutine_whose_stop_was_lost_becomes_unknown(tmp_path):
    trace = loaded(tmp_path, modern(working(1, status(0, 2, go.RUNNABLE), (40, go.GO_START, 2, 1))))
    assert timeline(trace, "g1") == [("running", 0, 40), ("unknown", 40, 100)]


def test_what_ended_in_a_lost_generation_does_not_last_for_ever(tmp_path):
    first = working(1, status(0, 2, go.WAITING), status(0, 3, go.WAITING), (90, go.STW_BEGIN, "stop", 0))
    trace = loaded(tmp_path, modern(first, working(3, status(250, 3, go.WAITING), status(260, 4, go.WAITING))))
    assert [[span[1:] for span in timeline(trace, name)] for name in ("g2", "g3", "g4", "stw")] == [
        [(0, 100)],
        [(0, 100), (200, 300)],
        [(200, 300)],
        [(90, 100)],
    ]
    assert hatched(trace) == [(100, 200)]


@pytest.mark.parametrize("ticks", [1 << 40, 1 << 62, (1 << 64) - 1])
def test_a_garbled_delta_does_not_stretch_the_trace(tmp_path, ticks):
    generation = working(1).thread(8, (10, go.HEAP_GOAL, 1), varints(go.HEAP_GOAL, ticks, 2))
    trace = loaded(tmp_path, modern(generation))
    assert (trace.duration, hatched(trace)) == (100, [(10, 100)])


@pytest.mark.parametrize("part", range(5))
@pytest.mark.parametrize("ticks", [1 << 28, (1 << 35) - 1])
def test_a_garbled_batch_time_does_not_stretch_the_trace(tmp_path, part, ticks):
    parts = working(1).parts()
    at = parts[part].index(varints(1 << 33)[1:]) - 1
    parts[part] = parts[part][:at] + varints(ticks) + parts[part][at + 5 :]
    assert loaded(tmp_path, header(26) + b"".join(parts) + modern(working(2))[16:]).duration == 200


def test_the_next_generation_cannot_begin_much_later(tmp_path):
    late = working(10**9)
    late.number, late.batches = 2, []
    trace = loaded(tmp_path, modern(working(1), late.thread(7, (late.end, go.HEAP_ALLOC, 1))))
    assert (trace.duration, hatched(trace)) == (200, [(100, 200)])


def test_a_garbled_generation_number_is_mended(tmp_path):
    at = BATCHES[2][1] + 1
    assert summary(loaded(tmp_path, DATA[:at] + b"\x55" + DATA[at + 1 :])) == summary(cached_load(SOURCE))


def test_ids_that_point_nowhere_show_as_unknown(tmp_path):
    trace = loaded(tmp_path, modern(working(1, (10, go.REGION_BEGIN, 0, 1 << 50, 0), (20, go.GO_BLOCK, 999, -5))))
    assert (regions(trace)[0][0], timeline(trace, "g1")[1][0]) == ("unknown", "unknown")
    assert functions(trace, trace.spans.stack[spans_of(trace, "g1")[1]]) == ["unknown"]
    assert "show as unknown" in warnings(trace)


@pytest.mark.parametrize(
    "table",
    [varints(go.STRINGS, go.STRING, 1, 1 << 60), varints(go.STACKS, go.STACK, 1, 1 << 60), varints(go.CPU_SAMPLES, 9)],
)
def test_lengths_from_the_file_size_nothing(tmp_path, table):
    generation = working(1)
    generation.batches.append(generation.batch(-1, 100, table))
    assert "garbled" in warnings(loaded(tmp_path, modern(generation)))


def test_warnings_stay_few_and_their_ranges_stay_hatched(tmp_path):
    trace = loaded(tmp_path, modern(*(working(number).thread(8, b"\0") for number in range(1, 101))))
    assert len(trace.warnings) == 24
    assert (hatched(trace)[0][0], hatched(trace)[-1][1]) == (0, trace.end)


def test_versions(tmp_path):
    trace = loaded(tmp_path, header(40) + DATA[16:])
    assert "Go 1.40 is newer" in warnings(trace)
    assert summary(trace)["tasks"] == summary(cached_load(SOURCE))["tasks"]
    with pytest.raises(TraceError, match=r"Go 1\.10, .*newer Go"):
        loaded(tmp_path, header(10) + DATA[16:])
