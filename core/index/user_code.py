"""The frames of a stack that the user can change, and which of them to name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np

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
        self._trace = trace
        self._frame = cache(trace.frame)
        self._owner = cache(lambda function, file: owner_of(function + "\n", file))
        self.frames = cache(self._frames)
        self.is_helper = cache(self._is_helper)

    def owner(self, frame: Frame) -> Owner:
        return self._owner(frame.function, frame.file)

    def _frames(self, stack: int) -> list[Frame]:
        """Innermost first: the program's own or, if it has none, those of its dependencies."""
        frames = [self._frame(index) for index in self._trace.stacks[stack].tolist()]
        best = min([Owner.DEPENDENCY, *map(self.owner, frames)])
        return [frame for frame in frames if self.owner(frame) == best]

    def _is_helper(self, function: str) -> bool:
        """A small function that several others call."""
        trace = self._trace
        frames, stacks = trace.frames, trace.stacks
        strings = trace.derived(_strings_of_functions)
        is_its = frames.function == strings[function]
        at = np.flatnonzero(is_its[stacks.frames]) + 1
        callers = np.unique(frames.function[stacks.frames[at[~np.isin(at, stacks.offsets)]]]).tolist()
        others = {without_closure(trace.strings[caller]) for caller in callers} - {without_closure(function)}
        return len(others) > 1 and int(np.ptp(frames.line[is_its])) <= _SMALL

    def past_helpers(self, stack: int) -> Frame | None:
        """The innermost of its frames that is not a helper's."""
        frames = self.frames(stack)
        return next(
            (frame for frame in frames[:-1] if not self.is_helper(frame.function)), frames[-1] if frames else None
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
        if caller and sum(weight for _, weight in its) >= _MOST_OF_IT * lines.total() and self.is_helper(function):
            return self.blamed(its, caller)
        return lines.most_common(1)[0][0]


def _strings_of_functions(trace: Trace) -> dict[str, int]:
    return {trace.strings[string]: string for string in np.unique(trace.frames.function).tolist()}
