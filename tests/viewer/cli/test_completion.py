import os
import shlex
import shutil
import subprocess

import pytest

from glviewer.viewer.cli import SUBCOMMANDS
from glviewer.viewer.cli.completion import _FILE_FIRST
from tests.support import glviewer

CASES = {
    "su": {"summary", "sum.trace"},
    "--de": {"--demo"},
    "list su": {"sum.trace"},
    "list sum.trace task-": {"task-latencies", "task-names"},
    "sql QUERY a.trace su": {"sum.trace"},
    "sql --fo": {"--format"},
    "profile sum.trace sy": {"sync", "syscall"},
}
ASKING = {
    "bash": "COMP_WORDS=(glviewer {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); "
    '_shtab_glviewer; echo "${{COMPREPLY[@]}}"',
    "fish": "echo (complete -C 'glviewer {}' | string split -f1 \\t)",
}


@pytest.mark.parametrize("shell", ASKING)
def test_a_real_shell_completes_subcommands_options_tables_and_files(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "sum.trace").touch()
    script = "\n".join([glviewer("completion", shell).out, *map(ASKING[shell].format, CASES)])
    environment = os.environ | {"HOME": str(tmp_path / ".home")}
    done = subprocess.run([shell, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert [set(line.split()) for line in done.stdout.splitlines()] == list(CASES.values())


@pytest.mark.parametrize("shell", _FILE_FIRST)
def test_each_script_has_every_subcommand_and_takes_a_file_first(shell):
    script = glviewer("completion", shell).out
    assert all(name in script for name in SUBCOMMANDS) and _FILE_FIRST[shell][1] in script


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_help_ends_with_examples_that_the_subcommand_accepts(name, monkeypatch):
    examples = glviewer(name, "--help").out.rpartition("\nexample")[2].splitlines()[1:]
    monkeypatch.setattr(f"glviewer.viewer.cli.{name}.run", lambda arguments: None)
    for example in examples:
        program, subcommand, *words = shlex.split(example.partition(" > ~")[0])
        assert (program, subcommand, glviewer(name, *words).status) == ("glviewer", name, 0)
    assert examples
