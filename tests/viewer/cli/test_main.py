import csv
import errno
import io
import subprocess
import sys

import pytest

from glviewer.core import load, table
from glviewer.viewer.cli import SUBCOMMANDS, with_wildcards_expanded
from tests.support import DEMO, TRACES, glviewer


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_help_opens_with_the_purpose_as_it_is_spelled(name):
    outcome = glviewer(name, "--help")
    assert outcome.status == 0 and SUBCOMMANDS[name][1:] in " ".join(outcome.out.split())


def in_a_shell(line):
    """`line` runs the program as "$0" -m glviewer.viewer."""
    done = subprocess.run(["sh", "-c", line, sys.executable, DEMO], capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")
@pytest.mark.parametrize(
    ("rest", "status", "error"),
    [
        ("- --to 1s >&-", 1, "glviewer: Cannot write to standard output: it is closed.\n"),
        ("- --to 1s >/dev/full", 1, "glviewer: Cannot write to standard output: No space left on device.\n"),
        ("- --to 1s | true", 0, ""),
        ("/dev/null --to 1s >&-", 0, ""),
        ("/no/folder --to 1s 2>&-", 1, ""),
    ],
)
def test_closed_and_full_streams(rest, status, error):
    assert in_a_shell(f'"$0" -m glviewer.viewer cut "$1" {rest}') == (status, "", error)


def test_an_invalid_argument_elsewhere_is_no_closed_pipe(monkeypatch):
    def fail(_):
        monkeypatch.setattr(sys, "platform", "win32")
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("glviewer.viewer.cli.summary.run", fail)
    assert glviewer("summary", DEMO).status == 1


def test_wildcards_as_windows_needs_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b[1].log", "a.log", "c.txt"):
        (tmp_path / name).touch()
    words = ["merge", "*.log", "b[1].*", "*", "none.*"]
    assert with_wildcards_expanded(words) == ["merge", "a.log", "b[1].log", "b[1].log", "*", "none.*"]
    assert with_wildcards_expanded(["ctl", "filter", "*.log"])[2] == "*.log"


def test_csv_keeps_a_newline_apart_from_its_escape():
    path = TRACES / "faults" / "newlines.trace"
    messages = [line["message"] for line in table(load(path), "logs")]
    written = csv.DictReader(io.StringIO(glviewer("list", path, "logs", "--format", "csv").out, newline=""))
    assert [line["message"].removeprefix("'") for line in written] == messages
    assert any("\n" in each for each in messages) and any("\\n" in each for each in messages)
