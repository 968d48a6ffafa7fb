"""The marks of a trace's functions, stacks, states and actors, by its format's table of meanings."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import re2

from glviewer.core.base.arrays import Array, Bools, Int64
from glviewer.core.formats.loading import FORMATS
from glviewer.core.model.meanings import Mark, Meanings
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import MAX_STATES, Role


def meanings_of(trace: Trace) -> Meanings:
    return FORMATS[trace.format].meanings if trace.format in FORMATS else Meanings()


def has(marks: Array, wanted: Mark) -> Bools:
    """Whether each has any of the wanted marks."""
    return marks & wanted.value != 0


def name_marks(trace: Trace) -> Int64:
    """For each string. One that names neither a function nor an actor has none."""
    return trace.derived(_name_marks)


def frame_marks(trace: Trace) -> Int64:
    return name_marks(trace)[trace.frames.function]


def stack_marks(trace: Trace) -> Int64:
    return trace.derived(_stack_marks)


def state_marks(trace: Trace) -> Int64:
    return trace.derived(_state_marks)


def row_marks(trace: Trace, rows: Array) -> Int64:
    """Those of each actor's name."""
    return name_marks(trace)[trace.rows.name[rows]]


def marks_at(trace: Trace, state: Array, stack: Array) -> Int64:
    """All that is known of being in each state at each stack."""
    return state_marks(trace)[state] | stack_marks(trace)[stack]


def marks_of_stack(trace: Trace, stack: int) -> Mark:
    return Mark(int(stack_marks(trace)[stack]))


def marks_of_span(trace: Trace, span: int) -> Mark:
    return Mark(int(marks_at(trace, trace.spans.state[span], trace.spans.stack[span])))


def _name_marks(trace: Trace) -> Int64:
    return _with_combinations(meanings_of(trace), trace.derived(_name_matches))


def _stack_marks(trace: Trace) -> Int64:
    stacks = trace.stacks
    of_frames = trace.derived(_name_matches)[trace.frames.function]
    filled = np.flatnonzero(np.diff(stacks.offsets))
    matches = np.zeros(len(stacks), np.int64)
    matches[filled] = np.bitwise_or.reduceat(of_frames[stacks.frames], stacks.offsets[filled])
    return _with_combinations(meanings_of(trace), matches)


def _state_marks(trace: Trace) -> Int64:
    table = meanings_of(trace).of_states
    marks = np.zeros(MAX_STATES, np.int64)
    marks[: len(trace.states)] = _matches(list(table.values()), list(table), (state.name for state in trace.states))
    return marks


def _name_matches(trace: Trace) -> Int64:
    """For each string its marks and, in the bits above them, the patterns of combinations that it matches."""
    meanings = meanings_of(trace)
    actors = trace.rows_of(Role.ACTOR)
    is_name = np.zeros(len(trace.strings), bool)
    is_name[trace.frames.function] = True
    is_name[trace.rows.name[actors.start : actors.stop]] = True
    names = np.flatnonzero(is_name)
    table = meanings.of_functions
    extra = _combination_bits(meanings)
    matches = np.zeros(len(trace.strings), np.int64)
    texts = map(trace.strings.__getitem__, names.tolist())
    matches[names] = _matches([*table.values(), *extra], [*table, *extra.values()], texts)
    return matches


def _combination_bits(meanings: Meanings) -> dict[str, int]:
    patterns = dict.fromkeys(pattern for each in meanings.combinations for pattern in (*each.patterns, each.unless))
    return {pattern: 1 << bit for bit, pattern in enumerate(patterns, len(Mark))}


def _with_combinations(meanings: Meanings, matches: Int64) -> Int64:
    bits = _combination_bits(meanings)
    marks = matches & (1 << len(Mark)) - 1
    for each in meanings.combinations:
        needed = sum(bits[pattern] for pattern in each.patterns)
        marks[matches & (needed | bits[each.unless]) == needed] |= each.gives.value
    return marks


def _matches(patterns: Sequence[str], bits: Sequence[int], texts: Iterable[str]) -> list[int]:
    """For each text, the bits of the patterns that are found in it."""
    searcher = _searcher(tuple(patterns))
    return [sum({int(bits[found]) for found in searcher.Match(text) or ()}) for text in texts]


@cache
def _searcher(patterns: tuple[str, ...]) -> re2.Set:
    searcher = re2.Set.SearchSet()
    for pattern in patterns:
        searcher.Add(pattern)
    searcher.Compile()
    return searcher
