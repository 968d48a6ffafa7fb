"""Applies `pattern_table` to a loaded trace: once for each function, then for each stack, then to the kinds of span."""

from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.go import pattern_table as table
from glviewer.core.formats.go.owners import owners_of
from glviewer.core.formats.go.pattern_table import Place
from glviewer.core.model.symbols import StackLabels
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import MAX_STATES, NO_ROW, Activity, Category, Owner, State

_BIT = {mark: 1 << number for number, mark in enumerate([*table.MARKS, table.RUNTIME])}
_ANYWHERE = sum(_BIT[mark] for mark, (place, _) in table.MARKS.items() if place == Place.ANYWHERE)
_ANY_MARK = tuple(prefix for _, prefixes in table.MARKS.values() for prefix in prefixes)
_SYSCALL_SHIFT = len(_BIT)  # A stack's signature holds its marks, and above them its syscall.
_BLOCKED = (Activity.WAITING, Activity.SYSCALL)


def refine(trace: Trace) -> Trace:
    """The trace with finer states, tags and user frames."""
    signatures, syscalls, user_depth = _read_stacks(trace)
    distinct, kind_of_stack = np.unique(signatures, return_inverse=True)
    marks = [{mark for mark, bit in _BIT.items() if signature & bit} for signature in distinct.tolist()]
    tag_sets = [_tags(*pair) for pair in zip(marks, (syscalls[at] for at in distinct >> _SYSCALL_SHIFT), strict=True)]

    states = _States(trace.states)
    refined = np.array([states.refinements(each) for each in marks])
    kinds = trace.spans.kinds
    # No rule is for a runnable span, so it does not matter that a WOKEN one has its waker's stack.
    state = refined[kind_of_stack[kinds["stack"]], kinds["state"]]
    if len(parked := _stackless_runtime_waits(trace)):
        state[parked] = states.refinements({table.RUNTIME, "_note"})[state[parked]]
    columns = kind_of_stack.astype(np.int32), user_depth.astype(np.int32), np.array(states.reported, np.uint8)
    return replace(
        trace, spans=trace.spans.with_states(state), states=tuple(states.all), labels=StackLabels(tag_sets, *columns)
    )


def _read_stacks(trace: Trace) -> tuple[Array, list[str], Array]:
    """Each stack's signature, the syscalls that those refer to, and the depth of each stack's user frame."""
    stacks = trace.stacks
    signatures = np.zeros(len(stacks), np.int64)
    user_depth = np.zeros(len(stacks), np.int64)
    depths = np.diff(stacks.offsets)
    filled = np.flatnonzero(depths)
    if not len(filled):
        return signatures, [""], user_depth
    functions, first_frame, of_frame = np.unique(trace.frames.function, return_index=True, return_inverse=True)
    names = [trace.strings[function] + "\n" for function in functions.tolist()]  # A prefix can then ask for the end.
    files = [trace.strings[file] for file in trace.frames.file[first_frame].tolist()]
    syscalls, syscall = np.unique(["", *map(_syscall_name, names)], return_inverse=True)
    owner = np.array(owners_of([name[:-1] for name in names], files), np.int32)
    housekeeping = np.array([name.startswith(table.HOUSEKEEPING) for name in names])

    function = of_frame.astype(np.int32)[stacks.frames]
    tops = stacks.offsets[filled]
    depth = np.arange(len(function), dtype=np.int32) - np.repeat(tops.astype(np.int32), depths[filled])
    deepest = np.int32(depths.max())

    def first_where(fits: Array) -> Array:
        return np.minimum.reduceat(np.where(fits, depth, deepest), tops)

    caller = first_where((owner != Owner.PLUMBING)[function])
    on_top = depth <= np.repeat(caller, depths[filled])
    bits = np.array(list(map(_marks, names)), np.int64)[function]
    bits[~on_top] &= _ANYWHERE
    found = np.bitwise_or.reduceat(bits, tops)
    found |= np.logical_and.reduceat(housekeeping[function], tops) * _BIT[table.RUNTIME]
    call = first_where(on_top & (syscall[1:] > 0)[function])
    calls = call < deepest
    found[calls] |= syscall[1:][function[tops[calls] + call[calls]]].astype(np.int64) << _SYSCALL_SHIFT
    signatures[filled] = found
    user_depth[filled] = np.minimum.reduceat((owner * deepest)[function] + depth, tops) % deepest
    # Where all is plumbing, the root says more than the scheduler's frames on top.
    user_depth[filled[caller == deepest]] = depths[filled[caller == deepest]] - 1
    return signatures, syscalls.tolist(), user_depth


def _marks(function: str) -> int:
    if not function.startswith(_ANY_MARK):
        return 0
    return sum(_BIT[mark] for mark, (_, prefixes) in table.MARKS.items() if function.startswith(prefixes))


def _syscall_name(function: str) -> str:
    if not function.startswith(table.SYSCALL_PACKAGES):
        return ""
    name = function.rpartition("/")[2].split(".", 2)[1:2]
    bare = "".join("".join(name).lower().split())[:64]
    return "" if bare.startswith(table.SYSCALL_GATES) else bare


def _tags(marks: set[str], syscall: str) -> list[str]:
    implied = {tag for tag, ways in table.IMPLIED_TAGS.items() if any(way <= marks for way in ways)}
    tags = [mark for mark in _BIT if mark in marks | implied and not mark.startswith("_")]
    return [*tags, f"syscall.{syscall}"] if syscall else tags


class _States:
    """The trace's states, and those that the rules add."""

    def __init__(self, states: tuple[State, ...]) -> None:
        self.all = list(states)
        self.reported = list(range(len(states)))
        self._refinable = [
            (number, state)
            for number, state in enumerate(states)
            if state.activity in _BLOCKED and state.category not in (Category.IDLE, Category.GC)
        ]

    def refinements(self, marks: set[str]) -> Array:
        """What each state becomes on a stack with these marks."""
        becomes = np.arange(MAX_STATES, dtype=np.uint8)
        rules = [rule for rule in table.RULES if rule.marks <= marks]
        for number, state in self._refinable if rules else ():
            if rule := next((rule for rule in rules if state.name in rule.reported), None):
                becomes[number] = self._number_of(rule, number)
        return becomes

    def _number_of(self, rule: table.Rule, reported: int) -> int:
        coarse = self.all[reported]
        has_reason = coarse.name != table.NO_REASON
        # A state refines only one reason, so that profiles can still go by what the runtime reported.
        name = f"{rule.name} ({coarse.name})" if has_reason and table.RUNTIME in rule.marks else rule.name
        state = State(name, rule.category, coarse.activity)
        if state not in self.all:
            if len(self.all) == MAX_STATES:
                return reported
            self.all.append(state)
            self.reported.append(reported)
        number = self.all.index(state)
        if has_reason:
            self.reported[number] = reported
        return number


def _stackless_runtime_waits(trace: Trace) -> Array:
    """The kinds of the waits older than the trace that have no stack, on the runtime's own goroutines."""
    kinds = np.flatnonzero(trace.spans.kinds["witness"] != NO_ROW)
    names = trace.rows.name[trace.spans.kinds["witness"][kinds]]
    functions = {name: trace.strings[name] for name in np.unique(names).tolist()}
    runtime = [
        name for name, text in functions.items() if text.startswith(table.HOUSEKEEPING) and text != "runtime.main"
    ]
    return kinds[np.isin(names, runtime)]
