"""Writes small eventlogs by hand, and reads any plainly, without the code under test."""

import random
import struct

from glviewer.core import load
from glviewer.core.model.invariants import first_violation
from tests.support import TRACES

WORKERS = TRACES / "workers.eventlog"
NONE = 0xFFFF
SIZES = {0: 4, 1: 4, 2: 10, 8: 6, 9: 0, 10: 0, 12: 0, 17: 2, 18: 14, 19: None, 20: 0, 21: 0, 22: 0, 25: 6, 27: 6}
SIZES |= {34: 56, 43: 16, 44: None, 45: 2, 50: 12, 51: 12, 53: 58, 58: None, 59: 0, 161: None, 162: 8, 164: None}
SIZES |= {167: None, 168: 8, 200: 0, 201: 4, 202: 0, 203: 0, 204: 0, 205: 0, 900: 3, 901: None}
SIZES |= {4: 6, 11: 0, 52: 38}
HEAP_OVERFLOW, YIELDS, FINISHED, FOREIGN, MVAR, BLACK_HOLE = 1, 3, 5, 6, 7, 8


def event(kind, time, layout="", *values, text=None):
    payload = struct.pack(">" + layout, *values)
    if text is not None:
        payload += text.encode() if isinstance(text, str) else text
        payload = struct.pack(">H", len(payload)) + payload
    return struct.pack(">HQ", kind, time) + payload


def create(time, thread):
    return event(0, time, "I", thread)


def run(time, thread):
    return event(1, time, "I", thread)


def stop(time, thread, status=YIELDS, info=0):
    return event(2, time, "IHI", thread, status, info)


def wake(time, thread, capability=0):
    return event(8, time, "IH", thread, capability)


def migrate(time, thread, capability):
    return event(4, time, "IH", thread, capability)


def say(time, text):
    return event(19, time, text=text)


def label(time, thread, text):
    return event(44, time, "I", thread, text=text)


def statistics(time, generation, copied):
    return event(53, time, "IHQQQIQQQ", 0, generation, copied, 0, 0, 1, 0, 0, 0)


def cost_centre(time, number, name, location="Main.hs:4:1-50"):
    return event(161, time, "I", number, text=f"{name}\0Main\0{location}\0\0")


def sample(time, capability, *centres):
    return event(167, time, f"IQB{len(centres)}I", capability, 1, len(centres), *centres, text="")


def clock(time, seconds, nanoseconds=0):
    return event(43, time, "IQI", 1, seconds, nanoseconds)


def block(capability, opened, closed, *events, size=None):
    body = b"".join(events)
    return event(18, opened, "IQH", 24 + len(body) if size is None else size, closed, capability) + body


def header(sizes=SIZES):
    types = (
        struct.pack(">4sHHI", b"etb\0", kind, 0xFFFF if size is None else size, 8) + b"type %3d\0\0\0\0ete\0" % kind
        for kind, size in sizes.items()
    )
    return b"hdrbhetb" + b"".join(types) + b"hetehdredatb"


def log(*parts, sizes=SIZES):
    return header(sizes) + b"".join(parts) + b"\xff\xff"


def loaded(folder, data, **window):
    path = folder / f"{len(list(folder.iterdir()))}.eventlog"
    path.write_bytes(data)
    trace = load(path, **window)
    assert first_violation(trace) is None
    return trace


def lane(trace, name):
    """A row's spans as (start, end, state, linked row), without the gaps."""
    spans = [span for span in trace.spans_in(trace.lanes_of(trace.find_row(name))[0]) if trace.spans.state[span]]
    links = [trace.row_name(link) if link >= 0 else None for link in trace.spans.link[spans]]
    return [(*trace.extent_of(span), trace.state_of(span).name, link) for span, link in zip(spans, links, strict=True)]


def walk(data):
    """A whole log's blocks as (capability, opened, closed) and events as (time, capability, type, payload).

    Asserts that every block's size is right.
    """
    sizes, at = {}, 8
    while data[at : at + 4] == b"etb\0":
        kind, size, length = struct.unpack_from(">HhI", data, at + 4)
        sizes[kind] = size
        at += 12 + length
        at += 8 + struct.unpack_from(">I", data, at)[0]
    at, limit, blocks, events = at + 12, 0, [], []
    while data[at : at + 3] != b"\xff\xff":
        kind, time = struct.unpack_from(">HQ", data, at)
        first = at + 10 + 2 * (sizes[kind] < 0)
        end = first + (sizes[kind] if sizes[kind] >= 0 else struct.unpack_from(">H", data, at + 10)[0])
        assert at >= limit or (kind != 18 and end <= limit)
        if kind == 18:
            size, closed, capability = struct.unpack_from(">IQH", data, first)
            blocks.append((capability, time, closed))
            limit = at + size
        else:
            events.append((time, blocks[-1][0] if at < limit else NONE, kind, data[first:end]))
        at = end
    assert limit <= len(data)
    return blocks, events


def pauses(blocks):
    found, closed_last = [], {}
    for capability, opened, closed in blocks:
        if capability != NONE and closed_last.get(capability, opened) != opened:
            found.append((capability, closed_last[capability], opened))
        closed_last[capability] = closed
    return sorted(found)


def busy_log(seed, steps=300, flush_every=40):
    """Three capabilities that run threads and collect, with a flush pause now and then."""
    chance, blocks = random.Random(seed), []
    for capability in range(3):
        opened, time, events = 5, 100, [label(50, 10 * capability + 1, f"first on {capability}")]
        for _ in range(steps):
            thread = 10 * capability + chance.randrange(1, 4)
            work = [(run, thread), (say, "START x"), (say, "STOP x"), (stop, thread, chance.choice((YIELDS, MVAR)))]
            collect = [(lambda time, kind: event(kind, time), kind) for kind in (9, 21, 20, 22, 10)]
            for make, *values in collect if chance.random() < 0.2 else work:
                time += chance.randrange(50)
                if not chance.randrange(flush_every):
                    blocks.append((time, block(capability, opened, time, *events)))
                    opened = time = time + chance.randrange(1, 300)
                    events = []
                events.append(make(time, *values))
        blocks.append((time, block(capability, opened, time + 10, *events)))
    shared = [event(45, 10 + capability, "H", capability) for capability in range(3)] + [
        clock(20, 1_700_000_000 + seed)
    ]
    ordered = [data for _, data in sorted(blocks, key=lambda each: each[0])]
    return log(*ordered, block(NONE, 4, max(time for time, _ in blocks) + 20, *shared))
