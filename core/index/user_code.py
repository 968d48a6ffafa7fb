"""The frames of a stack that the user can change, and which of them to name."""

import re
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, partial

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.go.patterns import owner_of
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Owner

_CLOSURE = re.compile(r"(\.(func|gowrap|deferwrap)\d+(\.\d+)*|-range\d+)+$")
_MOST_OF_IT = 0.8
_SMALL = 15  # lines between the first and last that stacks show


def without_closure(function: str) -> str:
    return _CLOSURE.sub("", function)


class UserCode:
    """Get it through `Trace.derived`."""

    def __init__(self, trace: Trace) -> None:
        self._trace: Trace = weakref.proxy(trace)
        self._frame = cache(partial(Trace.frame, self._trace))
        self._owner = cache(lambda function, file: owner_of(function + "\n", file))
        self.frames = cache(self._frames)

    def owner(self, frame: Frame) -> Owner:
        return self._owner(frame.function, frame.file)

    def _frames(self, stack: int) -> list[Frame]:
        """Innermost first: the program's own or, if it has none, those of its dependencies."""
        frames = self._trace.stacks[stack]
        owners = self._owners[frames]
        return list(map(self._frame, frames[owners == owners.min(initial=Owner.DEPENDENCY)].tolist()))

    @cached_property
    def _owners(self) -> Array:
        frames, strings = self._trace.frames, self._trace.strings
        functions, first, which = np.unique(frames.function, return_index=True, return_inverse=True)
        places = zip(functions.tolist(), frames.file[first].tolist(), strict=True)
        return np.array([self._owner(strings[function], strings[file]) for function, file in places], np.uint8)[which]

    @cached_property
    def helpers(self) -> set[str]:
        """Small functions that several others call."""
        frames, stacks, strings = self._trace.frames, self._trace.stacks, self._trace.strings
        called = frames.function[stacks.frames].astype(np.int64)
        has_caller = np.ones(len(called) + 1, bool)
        has_caller[stacks.offsets] = False
        callers = defaultdict[int, set[str]](set)
        name_of = cache(lambda function: without_closure(strings[function]))
        for pair in np.unique((called[:-1] << 32 | called[1:])[has_caller[1:-1]]).tolist():
            if name_of(pair >> 32) != name_of(pair & 0xFFFFFFFF):
                callers[pair >> 32].add(name_of(pair & 0xFFFFFFFF))
        shared = (function for function, names in callers.items() if len(names) > 1)
        return {strings[each] for each in shared if np.ptp(frames.line[frames.function == each]) <= _SMALL}

    def past_helpers(self, stack: int) -> Frame | None:
        """The innermost of its frames that is not a helper's."""
        frames = self.frames(stack)
        return next(
            (frame for frame in frames[:-1] if frame.function not in self.helpers), frames[-1] if frames else None
        )

    def blamed(self, weighted: Iterable[tuple[int, float]], function: str) -> Frame | None:
        """The heaviest line of a function in these stacks or, for a helper, of the caller that most come from."""
        lines, by_caller = Counter[Frame](), defaultdict[str, list[tuple[int, float]]](list)
        for stack, weight in weighted:
            frames = self.frames(stack)
            names = [frame.function for frame in frames]
            if function in names:
                lines[frames[names.index(function)]] += round(weight)
                outer = names[len(names) - names[::-1].index(function) :]
                by_caller[outer[0] if outer else ""].append((stack, weight))
        if not lines:
            return None
        caller, its = max(by_caller.items(), key=lambda item: sum(weight for _, weight in item[1]))
        if caller and sum(weight for _, weight in its) >= _MOST_OF_IT * lines.total() and function in self.helpers:
            return self.blamed(its, caller)
        return lines.most_common(1)[0][0]
