"""What each known event is called and what its payload holds."""

import json
import re
from typing import NamedTuple

from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.header import Header

Value = int | str | bytes | list[int] | list[str]

# A field's sort is its size in bytes, or one of these numbers that `merge` must change...
SIZE_OF_SORT = {"1": 1, "2": 2, "4": 4, "8": 8}
SIZE_OF_SORT |= {"thread": 4, "cap": 2, "cap4": 4, "capset": 4, "centre": 4, "task": 8, "time": 8}
# ...or `z` (text up to a NUL), `text`, `texts` or `bytes` (all the rest), or `stack` (a count, then cost centres).
# A field with no sort is named after it.
_EVENTS = {
    0: "create thread; thread",
    1: "run thread; thread",
    2: "stop thread; thread status:2 info:4",
    3: "thread runnable; thread",
    4: "migrate thread; thread to:cap",
    5: "run spark in thread; thread",
    6: "steal spark in thread; thread victim:cap",
    7: "shutdown;",
    8: "wake thread; thread on:cap",
    9: "GC start;",
    10: "GC end;",
    11: "request sequential GC;",
    12: "request parallel GC;",
    15: "create spark thread; thread",
    16: "runtime message; text",
    17: "startup; capabilities:2",
    19: "user message; text",
    20: "GC idle;",
    21: "GC work;",
    22: "GC done;",
    23: "compiler version; text",
    24: "program invocation; text",
    25: "create capability set; capset type:2",
    26: "delete capability set; capset",
    27: "add capability to set; capset cap",
    28: "remove capability from set; capset cap",
    29: "runtime version; capset text",
    30: "program arguments; capset arguments:texts",
    31: "program environment; capset variables:texts",
    32: "process ID; capset pid:4",
    33: "parent process ID; capset pid:4",
    34: "spark counters; created:8 dud:8 overflowed:8 converted:8 collected:8 fizzled:8 remaining:8",
    35: "create spark;",
    36: "dud spark;",
    37: "spark overflow;",
    38: "run spark;",
    39: "steal spark; victim:cap",
    40: "spark fizzled;",
    41: "spark collected;",
    42: "intern string; text id:4",
    43: "wall clock; capset seconds:8 nanoseconds:4",
    44: "thread label; thread label:text",
    45: "create capability; cap",
    46: "delete capability; cap",
    47: "disable capability; cap",
    48: "enable capability; cap",
    49: "heap allocated; capset bytes:8",
    50: "heap size; capset bytes:8",
    51: "heap live; capset bytes:8",
    52: "heap parameters; capset generations:2 max_size:8 nursery_size:8 megablock_size:8 block_size:8",
    53: "GC statistics; capset generation:2 copied:8 slop:8 fragmentation:8 threads:4 max_copied:8 total_copied:8"
    " balanced_copied:8",
    54: "GC synchronised;",
    55: "create task; task cap os_thread:8",
    56: "migrate task; task cap to:cap",
    57: "delete task; task",
    58: "user marker; text",
    # Eden, a parallel dialect
    60: "start receiving;",
    61: "stop receiving;",
    62: "create process; process:4",
    63: "kill process; process:4",
    64: "assign thread to process; thread process:4",
    65: "create machine; machine:2 real_time:8",
    66: "kill machine; machine:2",
    67: "send message; tag:1 process:4 thread to_machine:2 to_process:4 to_port:4",
    68: "receive message; tag:1 process:4 port:4 from_machine:2 from_process:4 from_thread:4 size:4",
    69: "local message; tag:1 process:4 thread to_process:4 to_port:4",
    90: "memory returned; capset megablocks:4 needed:4 returned:4",
    91: "heap blocks size; capset bytes:8",
    140: "perf event name; id:4 name:text",
    141: "perf counter; id:4 os_thread:8 period:8",
    142: "perf tracepoint; id:4 os_thread:8",
    160: "begin heap profile; profile:1 period:8 breakdown:4 module:z closure:z type:z cost_centre:z stack:z"
    " retainer:z biography:z",
    161: "cost centre; id:centre label:z module:z location:z flags:1",
    162: "begin heap census; era:8",
    163: "heap census by stack; profile:1 bytes:8 stack",
    164: "heap census by label; profile:1 bytes:8 label:z",
    165: "end heap census; era:8",
    166: "begin biographical census; era:8 time",
    167: "time sample; cap:cap4 tick:8 stack",
    168: "begin time profile; period:8",
    169: "info table; address:8 name:z closure:z type:z label:z module:z location:z",
    181: "binary message; data:bytes",
    200: "begin concurrent mark;",
    201: "end concurrent mark; objects:4",
    202: "begin post-mark sync;",
    203: "end post-mark sync;",
    204: "begin concurrent sweep;",
    205: "end concurrent sweep;",
    206: "flush remembered set; cap",
    207: "nonmoving census; block_size:2 active_segments:4 filled_segments:4 live_blocks:4",
    208: "nonmoving segments pruned; pruned:4 free:4",
    210: "ticky counter; id:8 arity:2 kinds:z name:z address:8 json:z",
    211: "ticky sample; id:8 entries:8 allocs:8 allocd:8",
    212: "begin ticky sample;",
}
STOP_STATUSES = {
    1: "heap overflow",
    2: "stack overflow",
    3: "yielding",
    4: "blocked",
    5: "finished",
    6: "foreign call",
    7: "MVar",
    8: "black hole",
    9: "I/O read",
    10: "I/O write",
    11: "threadDelay",
    12: "STM retry",
    13: "asynchronous procedure",
    16: "foreign call",
    17: "foreign call",
    18: "throwTo",
    19: "migrating",
    20: "MVar read",
    21: "I/O completion",
}
_CAPSET_TYPES = {1: "custom", 2: "process", 3: "clock domain"}
_BREAKDOWNS = {1: "cost centre", 2: "module", 3: "closure description", 4: "type description", 5: "retainer"}
_BREAKDOWNS |= {6: "biography", 7: "closure type", 8: "info table", 9: "era"}
_WORDS = {(25, "type"): _CAPSET_TYPES, (160, "breakdown"): _BREAKDOWNS, (2, "status"): STOP_STATUSES}
_EDEN_TAGS = "Ready NewPE PETIDS Finish FailPE RFork Connect DataMes Head Constr Part Terminate Packet"
_WORDS |= {(kind, "tag"): dict(enumerate(_EDEN_TAGS.split(), 0x50)) for kind in (67, 68, 69)}
_MEANING_OF_INFO = {"black hole": "owner", "stack overflow": "stack_size"}
_OLD_SEGMENT_CENSUS_SIZE = 13  # It began with one byte: the logarithm of the block size.


class Field(NamedTuple):
    name: str
    sort: str


NAMES = {number: entry.partition(";")[0] for number, entry in _EVENTS.items()}
LAYOUTS = {
    number: tuple(Field(word.partition(":")[0], word.rpartition(":")[2]) for word in entry.partition(";")[2].split())
    for number, entry in _EVENTS.items()
}


def placed_fields(kind: int) -> list[tuple[int, Field]]:
    """The fields whose offset in the payload is always the same."""
    placed, at = [], 0
    for field in LAYOUTS.get(kind, ()):
        placed.append((at, field))
        if field.sort not in SIZE_OF_SORT:
            break
        at += SIZE_OF_SORT[field.sort]
    return placed


def name_of(header: Header, kind: int) -> str:
    """Our name for a type, or else the log's own."""
    declared = header.by_number.get(kind)
    return NAMES.get(kind) or (declared and _text(declared.description)) or f"event {kind}"


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def decode(header: Header, kind: int, payload: bytes) -> dict[str, Value]:
    """The fields that the payload is long enough for. Bytes that no field explains come last, as `unknown`."""
    if kind == spec.SEGMENT_CENSUS and len(payload) == _OLD_SEGMENT_CENSUS_SIZE:
        payload = (1 << min(payload[0], 15)).to_bytes(2) + payload[1:]
    found: dict[str, Value] = {}
    layout = LAYOUTS.get(kind, ())
    at = 0
    for place, (name, sort) in enumerate(layout):
        if sort in SIZE_OF_SORT:
            size = SIZE_OF_SORT[sort]
            if at + size > len(payload):
                break
            number = int.from_bytes(payload[at : at + size])
            number = header.usual_status(number) if name == "status" else number
            found[name] = _WORDS.get((kind, name), {}).get(number, number)
        elif sort in ("z", "stack"):
            if at >= len(payload):
                break
            found[name], size = _counted_field(sort, payload[at:])
        else:
            size = max(0, len(payload) - at - sum(SIZE_OF_SORT[later.sort] for later in layout[place + 1 :]))
            found[name] = _remaining_field(sort, payload[at : at + size])
        at += size
    if kind == spec.STOP_THREAD and (info := found.pop("info", 0)):
        found[_MEANING_OF_INFO.get(str(found["status"]), "info")] = info
    if at < len(payload):
        found["unknown"] = payload[at:]
    return found


def _counted_field(sort: str, rest: bytes) -> tuple[Value, int]:
    if sort == "z":
        text = rest.partition(b"\0")[0]
        return _text(text), len(text) + 1
    depth = min(rest[0], (len(rest) - 1) // 4)
    return [int.from_bytes(rest[at : at + 4]) for at in range(1, 4 * depth, 4)], 1 + 4 * depth


def _remaining_field(sort: str, rest: bytes) -> Value:
    if sort == "texts":
        return [_text(text) for text in rest.removesuffix(b"\0").split(b"\0")] if rest else []
    return rest if sort == "bytes" else _text(rest)


def describe(fields: dict[str, Value]) -> str:
    """`thread=7 status="STM retry"`. A message stands alone, as it was written."""
    if list(fields) == ["text"]:
        return str(fields["text"])
    return " ".join(f"{name}={_shown(name, value)}" for name, value in fields.items() if value != "")


def _shown(name: str, value: Value) -> str:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, int):
        return hex(value) if name in ("task", "address") else str(value)
    return json.dumps(value, ensure_ascii=False)


def place_in_source(location: str) -> tuple[str, int]:
    """The file and first line of `Main.hs:12:3-40` or `Main.hs:(12,3)-(14,9)`. The line is 0 if there is none."""
    place = re.fullmatch(r"(.+?):\(?(\d{1,9})[:,][\d(),-]*", location)
    return (place[1], int(place[2])) if place else (location, 0)
