"""The figures against what the runtime printed for the same run."""

import json
import re

import pytest

from glviewer.core import load, summary, table
from glviewer.core.analysis.rts.figures import rts_figures
from tests.core.formats.ghc.recorded import FOLDER, PROGRAMS, path_of, recorded
from tests.support import glviewer

BYTES = {"allocated": "allocated", "copied": "copied", "max_residency": "maximum residency", "max_slop": "maximum slop"}


def numbers(pattern, text):
    return [tuple(float(each.replace(",", "")) for each in found.groups()) for found in re.finditer(pattern, text)]


@pytest.mark.parametrize("name", [program.name for program in PROGRAMS])
def test_the_summary_agrees_with_the_runtime(name):
    ours, theirs = summary(recorded(name)), (FOLDER / f"{name}.rts-s.txt").read_text()
    for key, words in BYTES.items():
        assert [(ours[f"{key}_bytes"],)] == numbers(rf"([\d,]+) bytes {words}", theirs)
    generations = [each for each in numbers(r"Gen +(\d) +(\d+) colls, +(\d+) par", theirs) if each[1]]
    assert [(each["generation"], each["collections"], each["parallel"]) for each in ours["generations"]] == generations
    fates = r"SPARKS: (\d+) ?\((\d+) converted, (\d+) overflowed, (\d+) dud, (\d+) GC'd, (\d+)"
    assert [tuple(ours["sparks"].values())] == numbers(fates, theirs)
    assert 100 * ours["productivity"] == pytest.approx(numbers(r"([\d.]+)% of total elapsed", theirs)[0][0], abs=1.5)
    for (balance,) in numbers(r"balance: ([\d.]+)", theirs):
        assert 100 * ours["work_balance"] == pytest.approx(balance, abs=0.1)


def test_the_figures_of_two_ranges_add_up_and_so_do_the_tables():
    trace = recorded("tiny-sparks")
    middle = trace.duration // 2
    whole, *halves = (rts_figures(trace, *ends) for ends in ((0, trace.end), (0, middle), (middle, trace.end)))
    for key in ("allocated_bytes", "copied_bytes", "mutator_elapsed_ns"):
        assert 0 < halves[0][key] == whole[key] - halves[1][key] < whole[key]
    assert sum(line["copied_bytes"] for line in table(trace, "collections")) == whole["copied_bytes"]
    assert {fate: sum(line[fate] for line in table(trace, "spark-fates")) for fate in whole["sparks"]} == whole[
        "sparks"
    ]


def test_the_nonmoving_collector_is_in_the_summary():
    assert summary(recorded("nonmoving"))["nonmoving"]["syncs"] == 4  # The runtime does not log the one at exit.
    assert "nonmoving GC" in glviewer("summary", path_of("nonmoving")).out


def test_what_was_not_logged_is_unknown():
    figures = summary(recorded("no-scheduler-events"))
    assert [figures[key] for key in ("gc_cycles", "idle_ns", "allocated_bytes", "productivity", "sparks")] == [None] * 5
    assert re.search(r"GC cycles +unknown.*-l-aug", glviewer("summary", path_of("no-scheduler-events")).out, re.DOTALL)


def test_a_comparison_has_the_figures_in_haskells_words():
    before, after = path_of("tables-par"), path_of("tables-roomy")
    runtime = json.loads(glviewer("compare", before, after, "--json").out)["runtime"]
    for key in ("productivity", "copied_bytes"):
        assert runtime[key] == {"before": summary(recorded("tables-par"))[key], "after": summary(load(after))[key]}
    assert "Productivity went from" in glviewer("compare", before, after).out
    text = glviewer("compare", path_of("turns"), path_of("slow-stage")).out
    assert "in STM retry" in text and "taker-*" in text and not re.search("channel|wait group|function|processor", text)


def test_a_file_that_the_first_release_saved_gets_the_same_answers_as_its_log():
    saved = load(FOLDER / "released.catz")
    assert saved.saved_in and summary(saved) == summary(recorded("unsafe-call"))
    assert list(table(saved, "collections")) == list(table(recorded("unsafe-call"), "collections"))
