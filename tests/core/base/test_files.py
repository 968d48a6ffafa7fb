import os
import subprocess
import sys

import pytest

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write

DYING_WRITER = """
import os, sys
from glviewer.core.base.files import atomic_write
with atomic_write(sys.argv[1]) as file:
    os._exit(0)
"""


def write(path):
    with atomic_write(path) as file:
        file.write(b"new")


def make_old(folder):
    for path in folder.iterdir():
        os.utime(path, (0, 0))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(TraceError, match="No space"), atomic_write(path) as file:
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("out", b"old")]


def test_a_later_write_removes_what_a_killed_one_left_and_nothing_else(tmp_path):
    subprocess.run([sys.executable, "-c", DYING_WRITER, tmp_path / "lost"], check=True)
    (left,) = tmp_path.iterdir()
    (tmp_path / ".download.0123abcd.partial").touch()
    write(tmp_path / "out")
    assert left.exists()
    make_old(tmp_path)
    write(tmp_path / "out")
    assert sorted(os.listdir(tmp_path)) == [".download.0123abcd.partial", "out"]


def test_a_slow_writer_keeps_its_file(tmp_path):
    with atomic_write(tmp_path / "slow") as file:
        make_old(tmp_path)
        write(tmp_path / "quick")
        file.write(b"at last")
    assert (tmp_path / "slow").read_bytes() == b"at last"


def test_a_private_file_is_private_while_it_is_written(tmp_path):
    (tmp_path / "out").touch(0o600)
    before = (tmp_path / "out").stat().st_mode
    with atomic_write(tmp_path / "out"):
        assert [path.stat().st_mode for path in tmp_path.iterdir()] == [before] * 2
    assert (tmp_path / "out").stat().st_mode == before


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    write(tmp_path / ("跡" * 85))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_folder_is_refused(tmp_path):
    for folder in (tmp_path, tmp_path.anchor):
        with pytest.raises(TraceError, match="Cannot write"):
            write(folder)
