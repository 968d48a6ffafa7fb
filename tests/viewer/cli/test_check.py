import json
import subprocess
import sys

import pytest

from glviewer import core
from glviewer.core.analysis.check.rules import parse_rule
from tests.support import DEMO, TRACES, cached_load, glviewer

SLOW, FIXED = (TRACES / "unannotated" / f"accounts{end}.trace.zst" for end in ("", "-fixed"))


def checked(path, *rules, options=()):
    outcome = glviewer("check", path, "--json", *options, "--rule", *rules)
    return outcome.status, json.loads(outcome.out)["rules"]


@pytest.mark.parametrize(
    ("path", "table", "name"),
    [
        (DEMO, "task-names", "checkout"),
        (DEMO, "request-names", "main.(*shop).ServeHTTP"),
        (TRACES / "workers.eventlog", "region-names", "step"),
    ],
)
def test_figures_are_those_of_the_tables_and_limits_are_exact(path, table, name):
    (line,) = (each for each in core.table(cached_load(path), table) if each["name"] == name)
    figures = {key: line[f"{key}_ns"] for key in ("p50", "p90", "p99", "max")}
    status, held = checked(path, *(f"{key}({name}) <= {time}" for key, time in figures.items()))
    assert (status, [each["value_ns"] for each in held]) == (0, list(figures.values()))
    status, rules = checked(path, f"p90({name}) < {figures['p90']}ns", f"p90({name}) < {figures['p90'] + 1}ns")
    assert (status, [each["status"] for each in rules]) == (3, ["broken", "held"])


def test_each_rule_is_printed_with_its_figure_and_a_broken_one_with_its_cause():
    outcome = glviewer("check", DEMO, "--rule", "max(checkout) < 5ms", "--rule", "p50(checkout) < 1 s")
    first, cause, *_, last = outcome.out.splitlines()
    assert (outcome.status, first) == (3, "BROKEN  max(checkout) < 5ms: max is 15.8 ms (300 tasks)")
    assert "waiting for a lock" in cause and "main.(*shop).reserve" in cause and "shop.go:57" in cause
    assert last == "ok      p50(checkout) < 1 s: p50 is 107 µs (300 tasks)"


def test_a_regression_is_broken_by_the_cause_that_grew_and_a_cure_holds():
    name = next(iter(core.table(cached_load(SLOW), "request-names")))["name"]
    status, (rule,) = checked(SLOW, f"p90({name}) < 1.2x", options=("--baseline", FIXED))
    assert status == 3 and rule["ratio"] > 1.2 and rule["limit_ns"] == round(1.2 * rule["baseline_ns"])
    assert rule["causes"][0]["duration_ns"] > 2 * rule["causes"][0]["baseline_ns"]
    assert checked(FIXED, f"p90({name}) < 1.2x", options=("--baseline", SLOW))[0] == 0


def test_no_takes_a_kind_a_cause_or_all_problems():
    first = core.findings(cached_load(SLOW))[0]
    rules = "no findings", f"no {first['kind']}", f"no {first['cause']}", "no connection-churn"
    status, found = checked(SLOW, *rules)
    assert (status, [each["findings"][:1] for each in found]) == (3, [[first]] * 3 + [[]])
    assert checked(FIXED, "no findings", f"no {first['cause']}")[0] == 0
    note = next(each for each in core.findings(cached_load(DEMO)) if each["severity"] == "note")
    assert checked(DEMO, f"no {note['kind']}")[0] == 3


@pytest.mark.parametrize(
    ("rule", "options", "words"),
    [
        ("p99(chekout) < 1s", (), "are: checkout"),
        ("no gc-sync", (), "cannot"),
        ("p50(checkout) < 9x", ("--baseline", TRACES / "workers.eventlog"), "In the baseline"),
    ],
)
def test_a_rule_that_cannot_be_judged_is_an_error_even_beside_a_broken_one(rule, options, words):
    outcome = glviewer("check", DEMO, *options, "--rule", "max(checkout) < 1us", rule)
    assert outcome.status == 1 and words in outcome.err and f"ERROR   {rule}" in outcome.out and "BROKEN" in outcome.out


def test_a_percentile_of_too_few_is_an_error():
    path = TRACES / "waits.trace"
    name = next(each["name"] for each in core.table(cached_load(path), "region-names") if 0 < each["finished"] < 100)
    status, rules = checked(path, f"max({name}) < 60s", f"p99({name}) < 60s")
    assert (status, [each["status"] for each in rules]) == (1, ["held", "error"]) and "needs 100" in rules[1]["text"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("p99(checkout) > 5ms", "is not a rule"),
        ("", "is not a rule"),
        ("p95(checkout) < 5ms", "Choose from: p50"),
        ("p99(checkout) < 1.2", "needs a unit"),
        ("p99(checkout) < 1,2x", "is not a time"),
        ("p99(checkout) < -5ms", "negative"),
        ("p99(checkout) < 1.2x", "needs --baseline"),
        ("no lock-contension", "lock-contention"),
    ],
)
def test_a_malformed_rule_is_wrong_usage_before_anything_is_read(rule, words):
    outcome = glviewer("check", "absent.trace", "--rule", rule)
    assert outcome.status == 2 and words in outcome.err


@pytest.mark.parametrize(
    ("written", "name"),
    [('"GET /a (b) < c"', "GET /a (b) < c"), ("' x'", " x"), (r'"a\"b"', 'a"b'), (" GET /a ", "GET /a"), ("f'", "f'")],
)
def test_names_may_be_quoted(written, name):
    assert parse_rule(f" p50 ({written})<1ms\r").name == name


def test_it_needs_no_window_library_and_fails_even_if_nobody_reads():
    blocked = "sys.modules.update(dict.fromkeys(['moderngl', 'glfw', 'imgui_bundle']))"
    code = f"import sys; {blocked}; from glviewer.viewer.cli import run; run()"
    child = subprocess.Popen(
        [sys.executable, "-c", code, "check", DEMO, "--rule", "max(checkout) < 1us"], stdout=subprocess.PIPE
    )
    child.stdout.close()
    assert child.wait() == 3
