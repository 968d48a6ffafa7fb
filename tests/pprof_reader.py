"""A small reader of pprof's files, written apart from our encoder. It also reads Go's."""

import gzip
from collections import defaultdict
from typing import NamedTuple


class Sample(NamedTuple):
    stack: list  # (function, file, line), innermost first
    values: list


class Pprof(NamedTuple):
    types: list
    samples: list
    start_lines: dict  # by function


def _take_varint(stream):
    value = 0
    for shift, byte in enumerate(stream):
        value |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return value
    return None


def _fields(data):
    stream, fields = iter(data), defaultdict(list)
    while (key := _take_varint(stream)) is not None:
        value = _take_varint(stream)
        fields[key >> 3].append(bytes(next(stream) for _ in range(value)) if key & 7 == 2 else value)
    return fields


def _numbers(values):
    for value in values:
        if isinstance(value, int):
            yield value
        else:
            stream = iter(value)
            while (number := _take_varint(stream)) is not None:
                yield number


def read_profile(data):
    profile = _fields(gzip.decompress(data))
    strings = [text.decode() for text in profile[6]]
    functions = {each[1][0]: (strings[sum(each[2])], strings[sum(each[4])]) for each in map(_fields, profile[5])}
    locations = {}
    for location in map(_fields, profile[4]):
        line = _fields(location[4][0])
        locations[location[1][0]] = (*functions[line[1][0]], sum(line[2]))
    types = [(strings[each[1][0]], strings[each[2][0]]) for each in map(_fields, profile[1])]
    samples = [
        Sample([locations[number] for number in _numbers(each[1])], list(_numbers(each[2])))
        for each in map(_fields, profile[2])
    ]
    return Pprof(types, samples, {strings[sum(each[2])]: sum(each[5]) for each in map(_fields, profile[5])})
