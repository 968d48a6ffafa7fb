import resource
import shutil
import signal
import subprocess
import sys

import pytest

from glviewer.core import TraceError, load, summary
from glviewer.core.base.errors import Cancelled
from glviewer.core.base.progress import Progress
from glviewer.core.formats.catz import chunks
from glviewer.core.formats.catz.origin import copy_of, work_of
from glviewer.core.formats.catz.writer import save
from tests.core.formats.catz.archives import members_of, write_members
from tests.support import TRACES

ORIGINAL = TRACES / "version1-go.catz"

# The kernel kills a process that writes past its limit, so the limit picks the very byte at which a save dies.
KILLED_SAVES = """
import os, resource, signal, sys
from pathlib import Path
from glviewer.core import load
from glviewer.core.formats.catz.origin import copy_of
from glviewer.core.formats.catz.writer import save

path = Path(sys.argv[1])
trace, before = load(path), path.read_bytes()
save(path.with_name("warm.catz"), trace, {})
for earlier in (None, copy_of(trace, path)):
    for limit in (*range(0, len(before) - 3000, len(before) // 6), "fsync", "replace"):
        if not (child := os.fork()):
            if isinstance(limit, str):
                setattr(os, limit, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
            else:
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
            save(path, trace, {"new": 1}, earlier)
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), path.read_bytes() == before, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return shutil.copy(ORIGINAL, tmp_path / "t.catz")


def test_saving_work_copies_the_trace_and_what_later_releases_added(path, monkeypatch):
    write_members(path, members_of(path) | {"later.bin": b"?"})
    trace, before = load(path), members_of(path)
    monkeypatch.setattr(chunks, "encode", None)
    copy = save(path, trace, {"n": 1}, copy_of(trace, path))
    save(path, trace, {"n": 2}, copy)
    assert members_of(path) == before | {"work.json": b'{"n": 2}'}


@pytest.mark.parametrize("fate", ["deleted", "replaced", "emptied", "garbled"])
def test_the_trace_is_compressed_again_if_its_file_is_no_longer_good(path, fate):
    trace, data = load(path), path.read_bytes()
    other = (TRACES / "version1-ghc.catz").read_bytes()
    garbled = data[:9000] + bytes(200) + data[9200:]
    path.unlink()
    if fate != "deleted":
        path.write_bytes({"replaced": other, "emptied": b"", "garbled": garbled}[fate])
    save(path, trace, {"n": 1}, copy_of(trace, path))
    assert (summary(load(path)), work_of(load(path))) == (summary(trace), {"n": 1})


def test_a_kill_at_any_point_leaves_the_old_file(path):
    done = subprocess.run([sys.executable, "-c", KILLED_SAVES, path], capture_output=True, text=True, check=True)
    assert set(done.stdout.splitlines()) == {f"{-signal.SIGXFSZ} True", f"{-signal.SIGKILL} True"}


@pytest.mark.parametrize("copies", [False, True])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, copies):
    trace, before, limits = load(path), path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    earlier = copy_of(trace, path) if copies else None
    size = save(path.with_name("trial.catz"), trace, {}, earlier).path.stat().st_size
    path.with_name("trial.catz").unlink()
    for room in (0, 100, size // 2, size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(TraceError, match=r"Cannot write .*File too large"):
                save(path, trace, {}, earlier)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_cancelled_save_leaves_the_old_file(path):
    progress, before = Progress(), path.read_bytes()
    progress.cancel()
    with pytest.raises(Cancelled):
        save(path, load(path), {}, None, progress)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
