import json

import pytest

from tests.support import DEMO, glviewer


def listed(*arguments):
    return json.loads(glviewer("mmu", DEMO, "--format", "json", *arguments).out)


def test_counting_less_leaves_more():
    whole = [listed(*options)[-1]["minimum_percent"] for options in (["--include", "stw"], [], ["--like-go"])]
    assert 100 > whole[0] > whole[1] > whole[2] > 0


def test_the_worst_window_is_the_curves_minimum():
    point = listed("--per-processor")[80]
    worst = listed("--per-processor", "--worst", point["window_ns"])[0]
    assert worst["end_ns"] - worst["start_ns"] == point["window_ns"]
    assert worst["utilization_percent"] == point["minimum_percent"] <= point["p999_percent"] <= point["p95_percent"]


@pytest.mark.parametrize(("option", "value"), [("--include", "stw,swep"), ("--worst", "0"), ("--worst", "soon")])
def test_wrong_usage_is_named(option, value):
    outcome = glviewer("mmu", DEMO, option, value)
    assert outcome.status == 2 and f"argument {option}" in outcome.err
