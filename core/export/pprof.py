"""Encodes a profile as pprof's gzipped protocol buffer (profile.proto)."""

import functools
import gzip
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from glviewer.core.analysis.options import KINDS
from glviewer.core.analysis.profiles.stack_times import Profile, state_name
from glviewer.core.export.protobuf import field, message, varint
from glviewer.core.export.start_lines import start_line
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.source.finder import SourceFinder

# Fields of the Profile message.
_SAMPLE_TYPE, _SAMPLE, _MAPPING, _LOCATION, _FUNCTION, _STRING = range(1, 7)
_DURATION, _PERIOD_TYPE, _PERIOD, _COMMENT = range(10, 14)
_MOST_LOOKED_UP = 5000  # functions whose source is read
_VALUE_NAMES = {"cpu": ("samples", "cpu"), "wall": ("events", "wall"), "critical": ("steps", "critical")}


def _first_frames(trace: Trace) -> dict[tuple[str, str], Frame]:
    """For each function and file, the frame with the lowest line."""
    frames = trace.frames
    order = np.argsort(frames.line, kind="stable")
    keys = (frames.function.astype(np.int64) << 32 | frames.file)[order]
    return {(frame.function, frame.file): frame for frame in map(trace.frame, order[np.unique(keys, True)[1]])}


def _under_main(trace: Trace) -> dict[str, list[int]]:
    """Go's own CPU profiles keep the frame of `runtime.main`, which the reader leaves out. By what it calls."""
    named = [each for each in np.unique(trace.frames.function).tolist() if trace.strings[each] == "runtime.main"]
    found = np.flatnonzero(np.isin(trace.frames.function, named))
    by_line = found[np.argsort(trace.frames.line[found])].tolist()
    return {"runtime.doInit": by_line[:1], "main.main": by_line[-1:]}


def encode(trace: Trace, profile: Profile, duration: int, near: Sequence[Path] = ()) -> bytes:
    """The program's source is looked for `near` these folders, among other places."""
    strings = {"": 0}

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    counted, timed = _VALUE_NAMES.get(profile.kind, ("contentions", "delay"))
    types = message(string(counted), string("count")), message(string(timed), string("nanoseconds"))
    parts = [field(_SAMPLE_TYPE, each) for each in types]

    functions: dict[tuple[int, int], int] = {}
    locations: dict[tuple[Frame, int], int] = {}

    def location(frame: Frame, address: int = 0) -> bytes:
        return varint(locations.setdefault((frame, address), len(locations) + 1))

    located = functools.cache(lambda frame: location(trace.frame(frame), int(trace.frames.address[frame])))
    under = _under_main(trace) if profile.kind == "cpu" else {}
    columns = (profile.stack, profile.row_name, profile.state, profile.count, profile.time)
    for stack, row_name, state, count, time in zip(*(column.tolist() for column in columns), strict=True):
        name = state_name(trace, state)
        stand_ins = () if stack else filter(None, (f"[{name}]", trace.strings[row_name]))
        own = profile.stacks(trace)[stack].tolist()
        own += under.get(trace.frame(own[-1]).function, ()) if own and under else ()
        frames = [*map(located, own), *(location(Frame(each, "", 0)) for each in stand_ins)]
        label = message(string("state"), string(name))
        parts.append(field(_SAMPLE, message(b"".join(frames), varint(count) + varint(time), label)))

    # One mapping that claims to have its symbols keeps pprof from looking for the program.
    parts.append(field(_MAPPING, message(1, 0, 0, 0, 0, 0, True, True, True, True)))
    for (frame, address), number in locations.items():
        function = functions.setdefault((string(frame.function), string(frame.file)), len(functions) + 1)
        parts.append(field(_LOCATION, message(number, 1, address, message(function, frame.line))))
    firsts, finder, texts = _first_frames(trace), SourceFinder(near), list(strings)
    for (function, file), number in functions.items():
        first = firsts.get((texts[function], texts[file]), Frame("", "", 0))
        start = start_line(finder, first) if number <= _MOST_LOOKED_UP else first.line
        parts.append(field(_FUNCTION, message(number, function, function, file, start)))

    sampled = profile.kind == "cpu"
    period = profile.total // max(int(profile.count.sum()), 1) if sampled else 1
    parts += [field(_DURATION, duration), field(_PERIOD_TYPE, types[sampled]), field(_PERIOD, period)]
    parts.append(field(_COMMENT, string(KINDS[profile.kind].about)))
    parts += [field(_STRING, text.encode()) for text in strings]
    return gzip.compress(b"".join(parts), compresslevel=6, mtime=0)
