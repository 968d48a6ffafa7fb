"""Builds tiny traces from a script of what each goroutine does, for cases that no program produces on demand."""

import numpy as np

from glviewer.core.analysis.profiles.flame import NamedStacks
from glviewer.core.base.arrays import offsets_of
from glviewer.core.formats.go import states
from glviewer.core.formats.go.patterns import refine
from glviewer.core.model.assemble import Description, assemble
from glviewer.core.model.draft import Draft, change_state
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.symbols import Frames, Stacks, Strings
from glviewer.core.model.vocabulary import NO_ROW, WOKEN, Category, State

REASONS = ("sync", "chan receive", "chan send", "select", "sleep", "network", "system goroutine wait")
STATES = (
    *states.FIXED_STATES,
    *(states.named_state(states.BLOCK_REASON, reason) for reason in REASONS),
    State("flush", Category.FLUSH),
)
_STATE_NUMBERS = {state.name: number for number, state in enumerate(STATES)}
_KINDS = {kind.prefix: number for number, kind in enumerate(states.ROW_KINDS)}


class Stage:
    """Rows are named like g1, p0 and stw. A stack is written innermost first: "time.Sleep main.work:12"."""

    def __init__(self):
        self._changes = []
        self._rows = {"gc": 0, "stw": 1}
        self._stacks = {"": 0}

    def at(self, time, row, state, stack="", link=None, flags=0):
        number = _STATE_NUMBERS[state]
        link = NO_ROW if link is None else self._row(link)
        stack = self._stacks.setdefault(stack, len(self._stacks))
        self._changes.append((self._row(row), time, number, stack, link, flags))
        return self

    def wake(self, time, row, by, stack="", delay=0):
        """Also creates. `row` runs `delay` later."""
        return self.at(time, row, "runnable", stack, by, WOKEN).at(time + delay, row, "running")

    def _row(self, name):
        return self._rows.setdefault(name, len(self._rows))

    def trace(self, end, named=False):
        """`named` rows get the root function of their last stack, and their first waker as their parent."""
        draft = Draft(0)
        sink = draft.reserve(rows=len(self._rows), changes=len(self._changes) + 1)
        for change in self._changes:
            change_state(sink, *change, NO_ROW)
        symbols = self._symbols()
        for row, _, _, stack, link, flags in self._changes if named else ():
            if stack and not flags & WOKEN:
                sink.rows[row]["name"] = symbols[1].function[symbols[2][stack][-1]]
            if flags & WOKEN and not sink.rows[row]["name"]:
                sink.rows[row]["creator"] = link + 1
        prefixes = [name.rstrip("0123456789") for name in self._rows]
        kinds = np.array([_KINDS[prefix] for prefix in prefixes], np.uint8)
        ids = np.array([int(name[len(prefix) :] or 0) for name, prefix in zip(self._rows, prefixes, strict=True)])
        about = Description(
            "go", "Go", 0, end, STATES, states.ROW_KINDS, kinds, ids, sink.rows["name"], ids[:0], symbols
        )
        trace = refine(assemble(draft, about))
        assert first_violation(trace) is None
        return trace

    def _symbols(self):
        frames = [frame.partition(":") for stack in self._stacks for frame in stack.split()]
        texts = {text: number for number, text in enumerate(dict.fromkeys(["", "a.go", *(f[0] for f in frames)]))}
        lengths = np.array([len(text) for text in texts])
        strings = Strings(np.frombuffer("".join(texts).encode(), np.uint8).copy(), offsets_of(lengths, np.int64))
        function = np.array([texts[name] for name, _, _ in frames], np.int32)
        line = np.array([int(line or 1) for _, _, line in frames], np.int32)
        table = Frames(function, np.ones_like(function), line, line.astype(np.int64))
        offsets = offsets_of(np.array([len(stack.split()) for stack in self._stacks]), np.int64)
        return strings, table, Stacks(np.arange(len(frames), dtype=np.int32), offsets, np.zeros(len(offsets) - 1, bool))


def named_stacks(pairs):
    """From pairs of function names, outermost first, and a weight."""
    pairs, numbers = list(pairs), {}
    frames = np.array([numbers.setdefault(name, len(numbers)) for names, _ in pairs for name in names], np.int64)
    offsets = offsets_of(np.array([len(names) for names, _ in pairs], np.int64), np.int64)
    weight = np.array([weight for _, weight in pairs], np.int64)
    return NamedStacks(tuple(numbers), frames, offsets, weight, np.full(len(pairs), Category.RUNNING, np.uint8))
