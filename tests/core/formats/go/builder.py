"""Writes tiny Go traces of both formats, and reads a loaded trace back as plain values. One tick is one nanosecond."""

import itertools

from glviewer.core import load
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.legacy import spec as old
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.vocabulary import NO_ROW

RATE = 10**9
EPOCH = 1 << 33
_file_numbers = itertools.count()


def varints(*values):
    out = bytearray()
    for value in values:
        value &= 2**64 - 1
        while value > 0x7F:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def padded(value):
    return bytes(value >> shift & 0x7F | 0x80 for shift in range(0, 63, 7)) + b"\0"


def header(minor):
    return f"go 1.{minor} trace".encode().ljust(16, b"\0")


class Names:
    """An argument that is a string goes to the string table, and a list of functions to the stack table."""

    def __init__(self):
        self.strings, self.stacks = {}, {}

    def id_of(self, argument):
        if isinstance(argument, list):
            return self.stacks.setdefault(tuple(argument), len(self.stacks) + 1)
        if isinstance(argument, str):
            return self.strings.setdefault(argument, len(self.strings) + 1)
        return argument

    def stack_records(self):
        for stack, number in self.stacks.items():
            frames = [(self.id_of(name), self.id_of(name), self.id_of("main.go"), 10) for name in stack]
            yield varints(number, len(stack), *itertools.chain(*frames))

    def string_records(self):
        return [varints(number, len(text.encode())) + text.encode() for text, number in self.strings.items()]


class Generation(Names):
    """Its parts are public, so that a test can damage them before `bytes()` joins them."""

    def __init__(self, number=1, start=0, end=1000):
        super().__init__()
        self.number, self.start, self.end = number, start, end
        self.batches = []

    def batch(self, thread, time, contents):
        return b"\x01" + varints(self.number, thread, EPOCH + time) + padded(len(contents)) + contents

    def thread(self, thread, *events):
        """Add a batch of events, each (time, kind, *arguments), or bytes to go in as they are."""
        contents, now = b"", self.start
        for event in events:
            if isinstance(event, bytes):
                contents += event
                continue
            time, kind, *arguments = event
            assert len(arguments) == spec.ARGUMENT_COUNT[kind], event
            contents += bytes([kind]) + varints(time - now, *map(self.id_of, arguments))
            now = time
        self.batches.append(self.batch(thread, self.start, contents))
        return self

    def samples(self, *samples):
        """Each is (time, thread, processor, goroutine, stack)."""
        records = (varints(spec.CPU_SAMPLE, EPOCH + time, *map(self.id_of, rest)) for time, *rest in samples)
        self.batches.append(self.batch(-1, self.end, bytes([spec.CPU_SAMPLES]) + b"".join(records)))
        return self

    def parts(self):
        stacks = b"".join(bytes([spec.STACK]) + record for record in self.stack_records())
        strings = b"".join(bytes([spec.STRING]) + record for record in self.string_records())
        return [
            self.batch(-1, self.start, varints(spec.SYNC, spec.FREQUENCY, RATE, spec.CLOCK_SNAPSHOT, 0, 1, 2, 3)),
            *self.batches,
            self.batch(-1, self.end, b""),
            self.batch(-1, self.end, bytes([spec.STACKS]) + stacks),
            self.batch(-1, self.start, bytes([spec.STRINGS]) + strings),
            bytes([spec.END_OF_GENERATION]),
        ]


def running(time, processor, goroutine, thread):
    """The events that open a thread's batch if it is running a goroutine."""
    return (time, spec.PROC_STATUS, processor, spec.PROC_RUNNING), status(time, goroutine, spec.RUNNING, thread)


def status(time, goroutine, state, thread=-1):
    return time, spec.GO_STATUS, goroutine, thread, state


def modern(*generations):
    return header(26) + b"".join(part for generation in generations for part in generation.parts())


class Legacy(Names):
    def __init__(self, minor=21):
        super().__init__()
        self.minor, self.batches, self.end = minor, [], 0

    def processor(self, processor, *events):
        """As `Generation.thread`. A log's message comes last, as bytes."""
        now = events[0][0]
        contents = bytes([old.BATCH_BYTE]) + varints(processor, EPOCH + now)
        for event in events:
            if isinstance(event, bytes):
                contents += event
                continue
            time, kind, *arguments = event
            message = arguments.pop() if kind == old.LOG else None
            body = varints(time - now, *map(self.id_of, arguments))
            contents += bytes([kind | min(len(arguments), 3) << 6]) + varints(len(body)) * (len(arguments) > 2) + body
            contents += b"" if message is None else varints(len(message)) + message
            now, self.end = time, max(self.end, time)
        self.batches.append(contents)
        return self

    def footer(self):
        stacks = [bytes([old.STACK | old.LENGTH_FIRST]) + padded(len(each)) + each for each in self.stack_records()]
        strings = [bytes([old.STRING]) + record for record in self.string_records()]
        opening = bytes([old.BATCH_BYTE]) + varints(0, EPOCH + self.end, old.FREQUENCY, RATE)
        return b"".join([opening, *strings, *stacks])

    def __bytes__(self):
        return header(self.minor) + b"".join(self.batches) + self.footer()


def preamble(*waiting):
    """Goroutine 1 starts the trace at time 0 on thread 7, while these goroutines wait."""
    events = [(0, old.GO_CREATE, 1, ["runtime.main"], 0)]
    for goroutine in waiting:
        events += [(0, old.GO_CREATE, goroutine, ["main.old"], 0), (0, old.GO_WAITING, goroutine)]
    return [*events, (0, old.PROC_START, 7), (0, old.GO_START_LOCAL, 1)]


def loaded(folder, data, **window):
    path = folder / f"{next(_file_numbers)}.trace"
    path.write_bytes(bytes(data))
    trace = load(path, **window)
    assert first_violation(trace) is None
    return trace


def spans_of(trace, row, lane=0):
    spans = trace.spans_in(trace.lanes_of(trace.find_row(row))[lane])
    return [int(span) for span in spans if trace.spans.state[span]]


def timeline(trace, row, lane=0):
    """(state, start, end) for each span that is not a gap."""
    return [(trace.state_of(span).name, *trace.extent_of(span)) for span in spans_of(trace, row, lane)]


def guests(trace, row):
    """(goroutine, start, end) for each span that a processor or thread hosts."""
    return [(trace.row_name(trace.owner_of(span)), *trace.extent_of(span)) for span in spans_of(trace, row)]


def links(trace, row, lane=0):
    found = trace.spans.link[spans_of(trace, row, lane)]
    return [None if link == NO_ROW else trace.row_name(link) for link in found]


def functions(trace, stack):
    return [frame.function for frame in trace.stack(stack)]


def regions(trace):
    table = trace.regions
    columns = (table.start.tolist(), table.end.tolist(), table.depth.tolist(), table.flags.tolist())
    return list(zip(map(trace.strings.__getitem__, table.name), *columns, strict=True))


def counter(trace, name):
    found = next(each for each in trace.counters if each.name == name)
    return list(dict(zip(found.time.tolist(), found.value.tolist(), strict=True)).items())


def warnings(trace):
    return " ".join(warning.text for warning in trace.warnings)


def hatched(trace):
    return [(warning.start, warning.end) for warning in trace.warnings if warning.start != warning.end]
