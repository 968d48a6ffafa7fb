"""--from, --to and `glviewer cut`, for traces larger than memory."""

import gzip
import io
import os
import random
import re
import shutil
import subprocess
import sys
import tracemalloc

import pytest

from glviewer.core import load
from glviewer.core.formats.go import spec as go
from glviewer.core.formats.go.cut import cut
from glviewer.core.formats.streams import open_stream
from tests.core.formats.go.builder import Generation, header, loaded, modern, regions, running, timeline, varints
from tests.support import DEMO, TRACES, cached_load, glviewer

SOURCE = TRACES / "generations.trace"


def generations(*numbers):
    for number in numbers:
        start = 100 * number
        events = [*running(start, 0, 1, 7), (start + 100, go.HEAP_ALLOC, number)]
        yield Generation(number + 1, start, start + 100).thread(7, *events)


def cut_bytes(tmp_path, data, start=None, end=None):
    (tmp_path / "in").write_bytes(data)
    out = io.BytesIO()
    with open_stream(tmp_path / "in") as stream:
        warnings = cut(stream, out, start, end)
    return out.getvalue(), warnings


@pytest.mark.parametrize(
    ("start", "end", "kept"),
    [
        (None, None, range(5)),
        (150, 250, [1, 2]),
        (100, 200, [1]),
        (None, 1, [0]),
        (499, None, [4]),
        (310, 10**9, [3, 4]),
    ],
)
def test_only_the_generations_that_cover_the_range_are_loaded_or_kept(tmp_path, start, end, kept):
    data = modern(*generations(*range(5)))
    trace = loaded(tmp_path, data, start=start, end=end)
    first, last = 100 * kept[0], 100 * kept[-1] + 100
    assert (trace.start, trace.end, timeline(trace, "g1"), trace.warnings) == (
        first,
        last,
        [("running", first, last)],
        (),
    )
    assert cut_bytes(tmp_path, data, start, end) == (modern(*generations(*kept)), [])


def test_a_part_of_a_real_trace_keeps_its_times():
    intact = cached_load(SOURCE)
    part = load(SOURCE, start=intact.end * 2 // 3)
    assert 0 < part.start <= intact.end * 2 // 3 < part.end == intact.end
    whole_regions = {region[:3] for region in regions(part) if not region[4]}
    assert whole_regions
    assert whole_regions <= {region[:3] for region in regions(intact)}


def test_cut_copies_a_whole_trace_exactly(tmp_path):
    assert cut_bytes(tmp_path, gzip.compress(SOURCE.read_bytes())) == (SOURCE.read_bytes(), [])


@pytest.mark.parametrize("missing", [3, 60])
def test_cut_leaves_out_what_go_would_refuse(tmp_path, missing):
    first, second, third = generations(0, 1, 2)
    data = modern(first) + b"ok\n" + modern(second)[16:] + modern(third)[16:-missing]
    written, warnings = cut_bytes(tmp_path, data)
    assert written == modern(first, second)
    assert ["own text" in warnings[0], "left out" in warnings[1]] == [True, True]


def garbled_bytes(texts):
    return re.findall(r"bytes [\d,]+ to [\d,]+ are garbled, and [\w ]+ lost", " ".join(texts))


@pytest.mark.parametrize(
    "contents",
    [
        varints(go.STW_END, 1, 0xFF, 0xFF),
        varints(go.STW_END, 1, go.HEAP_GOAL, 1),
        varints(go.STW_END, 1 << 50),
        varints(go.STRINGS, go.STRING, 1, 1 << 60),
        varints(go.STACKS, go.STACK, 1, 1, 2, 3, 4),
        varints(go.CPU_SAMPLES, go.CPU_SAMPLE, 1, -1, 0, 0, 0, 9),
    ],
)
def test_cut_tells_of_garbage_in_the_batches_that_it_copies(tmp_path, contents):
    first, second = generations(0, 1)
    second.batches.append(second.batch(8, 150, contents))
    data = modern(first, second)
    written, (warning,) = cut_bytes(tmp_path, data)
    assert written == data and warning.startswith("Generation 2: ") and "`go tool trace` may not" in warning
    assert garbled_bytes([warning]) == garbled_bytes(each.text for each in loaded(tmp_path, data).warnings) != []
    assert cut_bytes(tmp_path, data, end=50) == (modern(first), [])


def test_cut_finds_the_same_garbage_as_loading(tmp_path):
    chance, found = random.Random(1), 0
    for _ in range(40):
        data = bytearray(DEMO.read_bytes() if chance.random() < 0.3 else SOURCE.read_bytes())
        at = chance.randrange(200, len(data) - 8)
        data[at : at + 8] = chance.randbytes(8)
        written, warnings = cut_bytes(tmp_path, data)
        if written == data:
            assert garbled_bytes(warnings) == garbled_bytes(each.text for each in loaded(tmp_path, data).warnings)
            found += len(garbled_bytes(warnings))
    assert found > 10


def test_cut_keeps_a_generation_without_events_that_a_tool_wrote(tmp_path):
    def generation(number, *events):
        batches = [varints(go.FREQUENCY, 10**9), *events]
        return b"".join(varints(go.EVENT_BATCH, number, 7, 100 * number, len(each)) + each for each in batches)

    data = header(22) + generation(1) + generation(2, varints(go.HEAP_ALLOC, 1, 5))
    assert cut_bytes(tmp_path, data, start=50) == (data, [])


def test_cut_needs_the_same_memory_for_any_size(tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.write(header(26))
        for generation in generations(0, 1, 2):
            generation.batches += [generation.batch(8, generation.start, bytes([go.STW_END, 0]) * 30_000)] * 400
            file.writelines(generation.parts())
    cut_bytes(tmp_path, SOURCE.read_bytes())  # Loading the kernels takes memory too.
    tracemalloc.start()
    outcome = glviewer("cut", tmp_path / "large", tmp_path / "out", "--from", "150", "--to", "160")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome.status == 0
    assert peak < 18e6 < 24e6 < (tmp_path / "out").stat().st_size < 25e6


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go 1.26")
def test_go_reads_what_was_cut(tmp_path):
    assert glviewer("cut", SOURCE, tmp_path / "out", "--from", cached_load(SOURCE).end // 2).status == 0
    assert (tmp_path / "out").stat().st_size < SOURCE.stat().st_size
    command = ["go", "tool", "trace", "-d=parsed", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"GOTOOLCHAIN": "local"})
    if b"unsupported trace version" in done.stderr:
        pytest.skip("needs Go 1.26")
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("source", "options", "status", "message"),
    [
        (SOURCE, ["--from", "60s"], 1, "after the trace's end"),
        (SOURCE, ["--from", "2ms", "--to", "1ms"], 2, "must end after it starts"),
        (SOURCE, ["--to", "soon"], 2, "not a time"),
        (TRACES / "shop-go1.21.trace", [], 1, "--from and --to"),
        (TRACES / "make.sh", [], 1, "This is text"),
    ],
)
def test_a_failed_cut_leaves_the_output_alone(tmp_path, source, options, status, message):
    (tmp_path / "out").write_text("precious")
    outcome = glviewer("cut", source, tmp_path / "out", *options)
    assert (outcome.status, message in outcome.err, (tmp_path / "out").read_text()) == (status, True, "precious")


def test_cut_works_in_a_pipeline():
    command = [sys.executable, "-m", "glviewer.viewer", "cut", "-", "-", "--from", "150"]
    done = subprocess.run(command, input=gzip.compress(modern(*generations(0, 1, 2))), capture_output=True, check=True)
    assert done.stdout == modern(*generations(1, 2))


def test_cut_will_not_overwrite_its_input(tmp_path):
    path = shutil.copy(SOURCE, tmp_path)
    assert "being read" in glviewer("cut", path, path, "--to", "1ms").err


def test_a_huge_file_is_refused_without_being_read(tmp_path):
    path = shutil.copy(DEMO, tmp_path)
    os.truncate(path, 1 << 41)  # sparse
    assert "glviewer cut" in glviewer("summary", path).err
