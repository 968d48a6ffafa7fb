"""Encodes a profile as pprof's gzipped protocol buffer (profile.proto)."""

import functools
import gzip

from glviewer.core.analysis.options import KINDS
from glviewer.core.analysis.profiles.stack_times import Profile, state_name
from glviewer.core.export.protobuf import field, message, varint
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace

# Fields of the Profile message.
_SAMPLE_TYPE, _SAMPLE, _MAPPING, _LOCATION, _FUNCTION, _STRING = range(1, 7)
_DURATION, _PERIOD_TYPE, _PERIOD, _COMMENT = range(10, 14)
_VALUE_NAMES = {"cpu": ("samples", "cpu"), "wall": ("events", "wall")}


def encode(trace: Trace, profile: Profile, duration: int) -> bytes:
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
    columns = (profile.stack, profile.row_name, profile.state, profile.count, profile.time)
    for stack, row_name, state, count, time in zip(*(column.tolist() for column in columns), strict=True):
        name = state_name(trace, state)
        stand_ins = () if stack else filter(None, (f"[{name}]", trace.strings[row_name]))
        frames = [*map(located, trace.stacks[stack].tolist()), *(location(Frame(each, "", 0)) for each in stand_ins)]
        label = message(string("state"), string(name))
        parts.append(field(_SAMPLE, message(b"".join(frames), varint(count) + varint(time), label)))

    # One mapping that claims to have its symbols keeps pprof from looking for the program.
    parts.append(field(_MAPPING, message(1, 0, 0, 0, 0, 0, True, True, True, True)))
    for (frame, address), number in locations.items():
        function = functions.setdefault((string(frame.function), string(frame.file)), len(functions) + 1)
        parts.append(field(_LOCATION, message(number, 1, address, message(function, frame.line))))
    parts += [field(_FUNCTION, message(number, name, name, file)) for (name, file), number in functions.items()]

    sampled = profile.kind == "cpu"
    period = profile.total // max(int(profile.count.sum()), 1) if sampled else 1
    parts += [field(_DURATION, duration), field(_PERIOD_TYPE, types[sampled]), field(_PERIOD, period)]
    parts.append(field(_COMMENT, string(KINDS[profile.kind].about)))
    parts += [field(_STRING, text.encode()) for text in strings]
    return gzip.compress(b"".join(parts), compresslevel=6, mtime=0)
