"""Encodes a profile as pprof's gzipped protocol buffer (profile.proto)."""

import gzip
from collections.abc import Iterable

import numpy as np

from glviewer.core.analysis.profiles import KINDS, Profile
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

# Fields of the Profile message.
_SAMPLE_TYPE, _SAMPLE, _MAPPING, _LOCATION, _FUNCTION, _STRING = range(1, 7)
_DURATION, _PERIOD_TYPE, _PERIOD, _COMMENT = range(10, 14)
_VALUE_NAMES = {"cpu": ("samples", "cpu"), "wall": ("events", "wall")}


def _varint(value: int) -> bytes:
    value &= 2**64 - 1
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    return _varint(number << 3) + _varint(value)


def _message(*values: int | bytes) -> bytes:
    """Its fields are numbered from 1."""
    return b"".join(_field(number, value) for number, value in enumerate(values, 1))


def _packed(values: Iterable[int]) -> bytes:
    return b"".join(map(_varint, values))


def encode(trace: Trace, profile: Profile, duration: int) -> bytes:
    strings = {"": 0}

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    counted, timed = _VALUE_NAMES.get(profile.kind, ("contentions", "delay"))
    types = _message(string(counted), string("count")), _message(string(timed), string("nanoseconds"))
    parts = [_field(_SAMPLE_TYPE, each) for each in types]

    stacks = [trace.stacks[stack] for stack in profile.stack]
    used = np.unique(np.concatenate([np.zeros(0, np.int32), *stacks])).tolist()
    location = {frame: _varint(frame + 1) for frame in used}
    entries = zip(stacks, profile.category.tolist(), profile.count.tolist(), profile.time.tolist(), strict=True)
    for frames, category, count, time in entries:
        label = _message(string("state"), string(Category(category).name.lower()))
        sample = _message(b"".join(map(location.__getitem__, frames.tolist())), _packed((count, time)), label)
        parts.append(_field(_SAMPLE, sample))

    # One mapping that claims to have its symbols keeps pprof from looking for the program.
    parts.append(_field(_MAPPING, _message(1, 0, 0, 0, 0, 0, True, True, True, True)))
    functions: dict[tuple[int, int], int] = {}
    for frame in used:
        name, file, line = trace.frame(frame)
        function = functions.setdefault((string(name), string(file)), len(functions) + 1)
        address = int(trace.frames.address[frame])
        parts.append(_field(_LOCATION, _message(frame + 1, 1, address, _message(function, line))))
    parts += [_field(_FUNCTION, _message(number, name, name, file)) for (name, file), number in functions.items()]

    sampled = profile.kind == "cpu"
    period = profile.total // max(int(profile.count.sum()), 1) if sampled else 1
    parts += [_field(_DURATION, duration), _field(_PERIOD_TYPE, types[sampled]), _field(_PERIOD, period)]
    parts.append(_field(_COMMENT, string(KINDS[profile.kind].about)))
    parts += [_field(_STRING, text.encode()) for text in strings]
    return gzip.compress(b"".join(parts), compresslevel=6, mtime=0)
