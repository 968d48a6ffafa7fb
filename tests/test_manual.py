"""Runs the examples of the README and docs/, and follows their links.

An indented `$ glviewer ...` must print the lines under it, where a line of `…` stands for any number of lines. Other
examples must only succeed, and are run as the language of their code block says.
"""

import glob
import importlib
import re
import shlex
import shutil
import textwrap
import zipfile
from pathlib import Path

import pytest

from glviewer.viewer.cli import SUBCOMMANDS
from tests.support import DEMO, ROOT, TRACES, glviewer

PAGES = {page: page.read_text() for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
UNANNOTATED = TRACES / "unannotated"
# These need a server or a desktop, so only their arguments are checked.
ONLY_PARSED = ("view", "record", "live", "ctl")
# test_features.py and test_spark.py run the Python of these.
RUN_ELSEWHERE = ("architecture.md", "sql.md")


def found(pattern, without=()):
    """Each match in the manual, as a test's parameter that is named for its page."""
    pages = {page.stem: text for page, text in PAGES.items() if page.name not in without}
    matches = [pytest.param(each, id=name) for name, text in pages.items() for each in re.findall(pattern, text)]
    assert matches, pattern
    return matches


def blocks(language, without=()):
    return found(rf"(?s)```(?:{language})\n(.*?)```", without)


@pytest.fixture
def among_examples(tmp_path, monkeypatch):
    """Works in a folder that has the files which the examples name."""
    files = {
        DEMO: ["trace.out", "main.trace"],
        TRACES / "workers.eventlog": ["Main.eventlog", "server.eventlog", "client.eventlog"],
        TRACES / "generations.trace": ["snapshot-1.trace", "snapshot-2.trace"],
        TRACES / "faults" / "span-ids-a.trace": ["snapshots/1.trace"],
    }
    files |= {each: [each.name] for each in UNANNOTATED.glob("accounts*")}
    monkeypatch.chdir(tmp_path)
    Path("snapshots").mkdir()
    for source, names in files.items():
        for name in names:
            shutil.copy(source, name)
    with zipfile.ZipFile("debug.zip", "w") as archive:
        archive.write(DEMO, "nodes/7/trace.out")


@pytest.mark.parametrize("example", found(r"(?m)^    \$ glviewer .*\n(?:\n*    (?!\$ ).*\n)*"))
def test_a_command_prints_what_is_shown(example, monkeypatch):
    command, *shown = textwrap.dedent(example).splitlines()
    monkeypatch.chdir(UNANNOTATED)
    printed = glviewer(*shlex.split(command)[2:]).out
    pattern = "".join(r"(?:.*\n)*" if line == "…" else re.escape(line) + "\n" for line in shown)
    assert re.fullmatch(pattern, printed), f"{command} now prints:\n{printed}"


@pytest.mark.parametrize("block", [each for each in blocks("sh|yaml") if "glviewer " in each.values[0]])
def test_command_lines_work(block, among_examples, monkeypatch):
    for name in ONLY_PARSED:
        monkeypatch.setattr(importlib.import_module(f"glviewer.viewer.cli.{name}"), "run", lambda arguments: None)
    for line in re.findall(r"(?m)(?:^|\| |run: )glviewer (.*)", block):
        words = [each for word in shlex.split(line, comments=True) for each in sorted(glob.glob(word)) or [word]]
        outcome = glviewer(*words)
        assert outcome.status == 0, f"{line}\n{outcome.err}"


def test_every_option_that_is_named_exists():
    helps = "".join(glviewer(*words, "--help").out for words in ([], *([name] for name in SUBCOMMANDS)))
    named = {option for text in PAGES.values() for option in re.findall(r"`(?:glviewer [^`]*?)?(--[a-z-]+)", text)}
    assert named and named <= set(re.findall(r"--[a-z-]+", helps))


@pytest.mark.parametrize("block", blocks("commands"))
def test_window_commands_work(block, drive):
    window = drive()
    window.do(*block.splitlines())
    assert (window.window.error, window.window.panels.failures) == (None, {})


def test_the_listed_commands_and_keys_of_the_state_exist(drive):
    window = drive()
    listing, _, answers = PAGES[ROOT / "docs" / "commands.md"].partition("| Topic |")[2].partition("## Answers")
    for first, choices in re.findall(r"`([a-z-]+) ?([a-z\\|]*)[^`]*`", listing):
        for second in choices.split("\\|"):
            window.window.session.commands.find(f"{first} {second}")
    keys = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| `[^|]*|It also has .*?\)\. ", answers)))
    assert keys and set(keys) <= set(window.state)


@pytest.mark.parametrize("block", blocks("filter"))
def test_filters_match_something(block):
    for line in block.splitlines():
        outcome = glviewer("list", DEMO, "functions", "--within", line)
        assert (outcome.status, outcome.err) == (0, ""), line


@pytest.mark.parametrize("block", blocks("sql"))
def test_queries_find_something(block):
    outcome = glviewer("sql", block, UNANNOTATED / "accounts.trace.zst")
    assert outcome.status == 0 and len(outcome.out.splitlines()) > 1


@pytest.mark.parametrize("block", blocks("python", without=RUN_ELSEWHERE))
def test_python_runs(block, among_examples, capsys):
    exec(block, {})
    assert capsys.readouterr().out


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{page.name}: {name}#{anchor}"
    readme, *others = PAGES
    assert [page.name for page in others if f"(docs/{page.name})" not in PAGES[readme]] == []
