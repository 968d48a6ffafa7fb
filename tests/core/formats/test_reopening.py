import errno
import gc
import gzip
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from glviewer.core import TraceError, load
from glviewer.core.base.errors import Cancelled
from glviewer.core.base.progress import Progress
from glviewer.core.draw.category_index import build_category_index
from glviewer.core.draw.detail import Columns, detail
from glviewer.core.formats import reopening
from glviewer.core.model import draft
from glviewer.core.model.storage import budget, column_file, folder
from tests.support import DEMO, TRACES, cached_load, contents, glviewer

SWARM, EVENTLOG = TRACES / "swarm.trace", TRACES / "workers.eventlog"


def was_read(path, **range):
    """Whether loading it had to read it, and the trace."""
    progress = Progress()
    trace = load(path, progress=progress, **range)
    return bool(progress.stage), trace


def models():
    return sorted(folder.index_folder().glob("*.model.*.columns"))


@pytest.mark.parametrize("path", [DEMO, SWARM, EVENTLOG, TRACES / "shop-go1.21.trace", TRACES / "version1-go.catz"])
@pytest.mark.parametrize("threads", ["1", "5"])
def test_a_trace_is_the_same_from_files_and_on_any_number_of_threads(path, threads, monkeypatch, request):
    expected = load(path)
    assert not os.listdir(folder.index_folder())
    request.getfixturevalue("on_disk")
    monkeypatch.setenv("GLVIEWER_THREADS", threads)
    monkeypatch.setattr(draft, "_USUAL_STRETCH", 100)
    monkeypatch.setattr("glviewer.core.formats.go.merge.CHUNK_EVENTS", 5000)
    for _ in range(2):
        trace = load(path)
        assert trace.store.is_on_disk
        assert contents(trace) == contents(expected)
        assert trace.saved_in == expected.saved_in
        assert np.array_equal(build_category_index(trace).blocks, build_category_index(expected).blocks)


@pytest.mark.parametrize("path", [DEMO, EVENTLOG])
def test_analyses_answer_the_same_from_files(path, request):
    commands = [("summary", path, "--json"), ("findings", path, "--json"), ("mmu", path)]
    expected = [glviewer(*each) for each in commands]
    request.getfixturevalue("on_disk")
    assert [glviewer(*each) for each in commands] == expected
    assert len(models()) == 1


def test_the_index_is_matched_to_content_and_not_to_name_or_date(on_disk, tmp_path, monkeypatch):
    monkeypatch.setattr(column_file, "_SAMPLE_BYTES", 16)
    path = shutil.copy(SWARM, tmp_path / "a")
    assert [was_read(each)[0] for each in (path, path, SWARM, path)] == [True, False, False, False]
    assert os.listdir(tmp_path) == ["a"]
    before, data = os.stat(path), SWARM.read_bytes()
    with open(path, "r+b") as file:
        file.seek(data.index(b"main.main"))
        file.write(b"mine")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    is_new, trace = was_read(path)
    assert is_new and b"mine.main" in trace.strings.data.tobytes()
    assert len(models()) == 1


def test_another_version_or_range_has_its_own_index(on_disk, monkeypatch):
    path = TRACES / "generations.trace"
    whole = load(path)
    assert [was_read(path, end=1000)[0] for _ in range(2)] == [True, False]
    assert load(path, end=1000).end < load(path).end == whole.end
    monkeypatch.setattr(reopening, "program_version", lambda: "later")
    assert was_read(path)[0]


def test_a_compressed_trace_is_not_unpacked_again_and_keeps_its_warnings(on_disk, tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(SWARM.read_bytes()) + b"more")
    (first, _), (second, trace) = (was_read(tmp_path / "t.gz") for _ in range(2))
    assert (first, second) == (True, False)
    assert "followed by other data" in trace.warnings[0].text


@pytest.mark.parametrize("pattern", ["*.json", "*.columns"])
@pytest.mark.parametrize("harm", ["flip", "cut", "remove"])
def test_a_damaged_index_is_rebuilt(pattern, harm, on_disk):
    build_category_index(trace := load(SWARM))
    expected = contents(trace)
    del trace
    for path in on_disk.glob(pattern):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.unlink() if harm == "remove" else path.write_bytes(data if harm == "flip" else data[: len(data) // 2])
    is_new, trace = was_read(SWARM)
    assert is_new and contents(trace) == expected
    assert not was_read(SWARM)[0]


def rot(path, at, monkeypatch):
    """Changes a byte as a failing disk does, which the file's dates do not show."""
    stamp = column_file.stamp_of(path.stat())
    with open(path, "r+b") as file:
        byte = os.pread(file.fileno(), 1, at)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 4]), at)
    real = column_file.stamp_of
    monkeypatch.setattr(column_file, "stamp_of", lambda status: stamp if status.st_ino == stamp[0] else real(status))


@pytest.mark.parametrize("stretch", [0, 3, -2])
def test_a_stretch_that_rots_is_caught_when_it_is_first_read(stretch, on_disk, monkeypatch):
    monkeypatch.setattr(draft, "_USUAL_STRETCH", 100)
    monkeypatch.setattr("glviewer.core.formats.go.merge.CHUNK_EVENTS", 5000)
    spans = (trace := load(SWARM)).spans
    expected, packing = contents(trace), spans.tables.packings[stretch]
    rot(models()[0], packing["address"] - spans.data[0].ctypes.data + packing["size"] // 2, monkeypatch)
    is_new, trace = was_read(SWARM)
    assert not is_new and trace.spans.tables.packings["status"].all()  # Opening reads none of them.
    with pytest.raises(TraceError, match="index was damaged"):
        contents(trace)
    is_new, trace = was_read(SWARM)
    assert is_new and contents(trace) == expected


def test_a_table_that_rots_is_caught_at_once_and_the_drawing_index_when_it_is_drawn(on_disk, monkeypatch):
    expected = contents(load(SWARM))
    rot(models()[0], models()[0].stat().st_size - 12, monkeypatch)
    is_new, trace = was_read(SWARM)
    assert is_new and contents(trace) == expected

    build_category_index(trace)
    rot(next(on_disk.glob("*.drawing.*.columns")), 1000, monkeypatch)
    index, columns = build_category_index(trace), Columns(0, 0.0, trace.end / 100, 100)
    with pytest.raises(TraceError, match="index was damaged"):
        detail(index, trace.lanes.first, trace.lanes.stop, columns, np.zeros(16, np.uint32))
    assert was_read(SWARM)[0]


def test_the_oldest_indexes_go_first_and_open_ones_stay(on_disk):
    (on_disk / "notes.json").write_text("mine")
    held = load(TRACES / "waits.trace")
    for path in (SWARM, EVENTLOG, SWARM):
        load(path)
    gc.collect()
    folder.make_room(folder.indexed_bytes() - 1)
    assert len(models()) == 2
    assert not was_read(SWARM)[0]
    gc.collect()
    assert 0 < folder.clear() == folder.indexed_bytes()
    assert len(models()) == 1
    del held
    gc.collect()
    assert folder.clear() == 0
    assert os.listdir(on_disk) == ["notes.json"]


def test_a_trace_too_large_for_the_folder_opens_and_is_not_kept(on_disk, monkeypatch):
    monkeypatch.setattr(budget, "index_budget", lambda: 1000)
    build_category_index(trace := load(SWARM))
    assert trace.store.is_on_disk and len(trace.spans) == len(cached_load(SWARM).spans)
    assert not os.listdir(on_disk)


def test_a_full_disk_is_named_and_nothing_is_left(on_disk, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(column_file.ColumnWriter, "_take", full)
    with pytest.raises(TraceError, match=r"memory budget.*disk is full.*GLVIEWER_INDEX"):
        load(SWARM)
    assert not os.listdir(on_disk)
    monkeypatch.setattr(folder, "free_bytes", lambda: 5000)
    with pytest.raises(TraceError, match=r"needs [\d.]+ [kM]B there, and the disk has 5\.00 kB free"):
        load(SWARM)


def test_a_folder_that_cannot_be_made_is_named(on_disk, monkeypatch):
    monkeypatch.setenv("GLVIEWER_INDEX", str(SWARM / "below a file"))
    with pytest.raises(TraceError, match=r"below a file.*cannot be written there"):
        load(SWARM)


def test_a_cancelled_load_leaves_nothing(on_disk):
    class Impatient(Progress):
        def report(self, fraction, stage=None):
            self.cancelled = stage == "Keeping the index"
            super().report(fraction, stage)

    with pytest.raises(Cancelled):
        load(SWARM, progress=Impatient())
    assert not os.listdir(on_disk)


_PAUSES = """
import os, sys
from glviewer.core import load
from glviewer.core.model.storage import column_file
column_file.write_contents = lambda *_: (print(flush=True), sys.stdin.read())
load(sys.argv[1])
"""


def test_a_second_viewer_spares_the_first_ones_files_until_that_is_killed(on_disk):
    command, budget = [sys.executable, "-c", _PAUSES, SWARM], {"GLVIEWER_MEMORY_MB": "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | budget) as first:
        try:
            assert first.stdout.readline()
            is_new, trace = was_read(SWARM)
            assert is_new and len(models()) == 2
        finally:
            first.kill()
    assert folder.clear() and len(models()) == 1
    is_new, again = was_read(SWARM)
    assert not is_new and contents(again) == contents(trace)
