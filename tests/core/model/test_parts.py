"""The parts that build the model, against plain references."""

import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glviewer.core.draw.picking import spans_between
from glviewer.core.graph.edges import spans_before
from glviewer.core.model import draft as drafting
from glviewer.core.model.annotations import MAX_REGION_DEPTH
from glviewer.core.model.assemble import Description, assemble
from glviewer.core.model.draft import MAX_TIME, ON_LINK, Draft, add_region, change_state, set_counter
from glviewer.core.model.id_table import new_id_table, numbers_of
from glviewer.core.model.interner import finished_symbols, new_symbols, with_stack, with_string
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.repacking import PlainSpans, repacked
from glviewer.core.model.trace import Damage
from glviewer.core.model.vocabulary import CUT_END, GAP_STATE, NO_ROW, NO_TASK, Category, Role, RowKind, State
from tests.support import DEMO, TRACES, cached_load, contents

KINDS = (RowKind(Role.PROCESSOR, "processor", "Processors", "p"), RowKind(Role.ACTOR, "actor", "Actors", "a"))
STATES = (GAP_STATE, State("running", Category.RUNNING), State("waiting", Category.WAIT))
END = 10_000


def described(kinds, ids, warnings=()):
    symbols, no_tasks = finished_symbols(new_symbols()), np.zeros(0, np.int64)
    rows = np.array(kinds), np.array(ids), np.zeros(len(ids))
    return Description("go", "", 0, END, STATES, KINDS, *rows, no_tasks, symbols, (), warnings)


def assembled(draft, kinds, ids, warnings=()):
    trace = assemble(draft, described(kinds, ids, warnings))
    assert first_violation(trace) is None
    return trace


def extents(trace, lane):
    return [(int(trace.spans.state[span]), *trace.extent_of(span)) for span in trace.spans_in(lane)]


@pytest.mark.parametrize("stride", [1, 1 << 20, -(1 << 40)])
def test_ids_are_numbered_in_the_order_met(stride):
    chance, table, expected = random.Random(stride), new_id_table(), {}
    for _ in range(40):
        kind, ids = chance.randrange(3), [chance.randrange(2000) * stride for _ in range(chance.randrange(200))]
        table, numbers = numbers_of(table, kind, np.array(ids, np.int64))
        assert numbers.tolist() == [expected.setdefault((each, kind), len(expected)) for each in ids]
    assert table.keys[: table.used[0]].tolist() == list(expected)


def test_each_string_and_stack_is_stored_once():
    chance, symbols, expected = random.Random(1), new_symbols(), {"": 0}
    for _ in range(3000):
        text = "".join(chance.choices("aé\0", k=chance.randrange(8)))
        symbols, number = with_string(symbols, text)
        assert number == expected.setdefault(text, len(expected))
    for function in (5, 7, 5):
        symbols = with_stack(symbols, [(list(expected)[function], "", 0)])[0]
    strings, frames, stacks = finished_symbols(symbols)
    assert [strings[number] for number in range(len(strings))] == list(expected)
    assert [frames.function[stacks[number]].tolist() for number in range(len(stacks))] == [[], [5], [7]]


@pytest.mark.parametrize("seed", range(5))
def test_changes_are_laid_out_by_row_and_hosted_in_order(seed, monkeypatch):
    monkeypatch.setattr(drafting, "_USUAL_STRETCH", 10)
    monkeypatch.setattr(drafting, "_SPANS_PER_CONTINUED_PIECE", 0)
    chance, draft = random.Random(seed), Draft(0)
    ids = [0, *chance.sample(range(100), 8)]  # Row 0 is the processor, and the last actor does nothing.
    changes, guest, hosted = {row: [] for row in range(1, 8)}, None, []
    for time in sorted(chance.sample(range(END), 200)):
        row = chance.randrange(1, 8)
        guest = None if guest == row else guest
        state = chance.choice((0, 2) if guest else (0, 1, 2))
        if state == 1:
            guest = row
            hosted.append((ids[row], time))
        change_state(draft.reserve(rows=9, changes=1), row, time, state, 0, 0, ON_LINK * (state == 1), NO_ROW)
        changes[row].append((state, time))
    trace = assembled(draft, [0] + [1] * 8, ids)
    assert trace.rows.id.tolist() == [0, *sorted(ids[1:8])]
    for row, made in changes.items():
        lane, is_open = trace.lanes_of(trace.find_row(f"a{ids[row]}"))[0], made[-1][0] != 0
        assert extents(trace, lane) == [(*a, b[1]) for a, b in pairwise(made + [(0, END)] * is_open)]
        assert bool(trace.spans.flags[trace.lanes.stop[lane] - 1] & CUT_END) == is_open
    assert [(trace.rows.id[trace.owner_of(span)], trace.spans.start[span]) for span in trace.spans_in(0)] == hosted


def with_regions(intervals):
    draft = Draft(0)
    for start, end in intervals:
        add_region(draft.reserve(rows=1, regions=1), 0, start, end, 0, NO_TASK, 0, 0)
    return assembled(draft, [1], [1])


def nested(chance, start, end, depth):
    cuts = sorted(chance.sample(range(start + 1, end), 4)) if end - start > 5 else []
    for first, last in zip(cuts[::2], cuts[1::2], strict=True):
        yield first, last, depth
        yield from nested(chance, first, last, depth + 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_nested_region_lies_one_lane_under_its_parent(seed):
    expected = list(nested(random.Random(seed), 0, END, 0))
    regions = with_regions(region[:2] for region in expected).regions
    assert list(zip(regions.start, regions.end, regions.depth, strict=True)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_ill_nested_regions_are_all_drawn(seed):
    chance = random.Random(seed)
    intervals = sorted((start, start + chance.randrange(60)) for start in chance.choices(range(500), k=100))
    trace = with_regions(intervals)
    assert sorted(span[1:] for lane in trace.lanes_of(0) for span in extents(trace, lane) if span[0]) == intervals


def test_regions_beyond_the_deepest_lane_are_only_listed():
    trace = with_regions((depth, END - depth) for depth in range(MAX_REGION_DEPTH + 50))
    assert (len(trace.regions.row), len(trace.lanes_of(0))) == (MAX_REGION_DEPTH + 50, MAX_REGION_DEPTH + 1)


def test_hatching_is_clipped_to_the_trace():
    draft = Draft(0)
    change_state(draft.reserve(rows=1, changes=1), 0, 0, 1, 0, NO_ROW, 0, NO_ROW)
    trace = assembled(draft, [1], [1], [Damage("a", 5, 2 * END), Damage("b", 2 * END, 3 * END)])
    assert trace.warnings == (Damage("a", 5, END), Damage("b"))


@pytest.mark.parametrize("resolution", [0, 100])
def test_a_thinned_counter_keeps_its_peaks_and_its_last_value(resolution):
    chance, draft = random.Random(3), Draft(1)
    draft.thin_counters(resolution)
    points = [(time, chance.randrange(1000)) for time in sorted(chance.sample(range(END), 2000))]
    for point in points:
        set_counter(draft.reserve(points=1), 0, *point)
    kept = list(zip(*(column.tolist() for column in draft.points_of(0)), strict=True))
    assert kept[-1] == points[-1]
    assert len(kept) <= 2 * END // resolution if resolution else kept == points
    for (time, peak), (following, _) in pairwise(kept):
        assert peak == max(value for at, value in points if time <= at < following)


def test_a_trace_stays_as_it_is_while_its_draft_goes_on():
    draft, traces = Draft(0), []
    for time in range(0, 90, 10):
        change_state(draft.reserve(rows=3, changes=1), 1 + time // 50, time, 1 + time // 10 % 2, 0, NO_ROW, 0, NO_ROW)
        traces.append((trace := assembled(draft, [0, 1, 1], [0, 7, 3]), contents(trace)))
    assert all(contents(trace) == before for trace, before in traces)
    assert extents(trace, trace.lanes_of(trace.find_row("a3"))[0]) == [
        (2, 50, 60),
        (1, 60, 70),
        (2, 70, 80),
        (1, 80, END),
    ]


def test_spans_are_numbered_beyond_32_bits():
    draft, size, copies = Draft(0), 1000, 4_400
    sink = draft.reserve(rows=3, changes=size + 2)
    for _ in range(size + 1):
        change_state(sink, 1, 0, 2, 0, NO_ROW, 0, NO_ROW)
    draft.finish_stretch()
    owned = draft.epochs[0].stretches[0].owned
    data = np.tile(owned.data[: size * owned.packing["stride"][0]], size + 1)
    owned.packing["address"] = data.ctypes.data
    million = draft.epochs[0].stretches[0]._replace(owned=owned._replace(data=data, offsets=owned.offsets * size))
    draft.epochs[0].stretches = [million] * copies  # They share their memory.
    change_state(sink, 2, 5, 1, 0, 0, ON_LINK, NO_ROW)
    trace = assemble(draft, described([0, 1, 1], range(3)))
    (last,) = trace.spans_in(0)
    assert last == size * size * copies + 2 > 2**32
    assert (trace.owner_of(last), trace.extent_of(last), trace.spans.link[last]) == (2, (5, END), 0)
    assert (
        spans_between(trace, 0, 0, END).tolist() == spans_before(trace, np.array([2]), np.array([9])).tolist() == [last]
    )


WIDE_NUMBERS = st.integers(0, 29).flatmap(lambda bits: st.integers(0, (1 << bits) - 1))
SPANS = st.tuples(st.integers(0, MAX_TIME), st.integers(0, 255), st.integers(0, 7), WIDE_NUMBERS, WIDE_NUMBERS)


@given(st.lists(SPANS, min_size=1, max_size=40), st.integers(0, 50), st.data())
def test_packed_spans_come_back_however_they_are_asked_for(listed, shift, data):
    start, state, flags, stack, link = map(np.array, zip(*listed, strict=True))
    columns = start >> shift << shift // 2, state.astype("u1"), flags.astype("u1"), stack.astype("i4"), link - 1
    spans = repacked(PlainSpans(*columns, start[:0]))
    at, part = data.draw(st.lists(st.integers(-len(start), len(start) - 1))), data.draw(st.slices(len(start)))
    for packed, plain in zip((spans.start, spans.state, spans.flags, spans.stack, spans.link), columns, strict=True):
        assert [packed[each] for each in at] == packed[at].tolist() == plain[at].tolist()
        assert packed[part].tolist() == plain[part].tolist()
        with pytest.raises(IndexError):
            packed[[len(start)]]


@pytest.mark.parametrize(
    "path", [DEMO, TRACES / "swarm.trace", TRACES / "workers.eventlog"], ids=lambda path: path.name
)
def test_a_span_takes_at_most_ten_bytes(path):
    assert cached_load(path).spans.tables.packings["stride"].max() <= 10
