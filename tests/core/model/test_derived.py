import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from glviewer.core.base.errors import Cancelled

PATIENCE = 30  # seconds


@pytest.fixture
def trace(demo):
    return replace(demo)


def ask_at_once(trace, *functions):
    with ThreadPoolExecutor(len(functions)) as pool:
        return [pool.submit(trace.derived, each) for each in functions]


def test_an_index_is_built_once_for_all_who_ask_directly_or_through_another(trace):
    built = []

    def inner(_):
        built.append(object())
        time.sleep(0.05)
        return built[-1]

    def outer(trace):
        return trace.derived(inner)

    assert [each.result() for each in ask_at_once(trace, inner, outer, inner, outer)] == built * 4


def test_different_indexes_are_built_side_by_side(trace):
    both = threading.Barrier(2, timeout=PATIENCE)
    asked = ask_at_once(trace, lambda _: both.wait(), lambda _: both.wait())
    assert {each.result() for each in asked} == {0, 1}


@pytest.mark.parametrize("failure", [Cancelled, MemoryError])
def test_one_who_waited_builds_what_another_gave_up(trace, failure):
    failures = [failure]

    def index(_):
        time.sleep(0.05)
        if failures:
            raise failures.pop()
        return "built"

    outcomes = {type(each.exception() or each.result()) for each in ask_at_once(trace, index, index)}
    assert outcomes == {failure, str}
    assert trace.derived(index) == "built"


def test_an_index_that_asks_for_itself_fails_and_does_not_hang(trace):
    def index(trace):
        return trace.derived(index)

    with pytest.raises(RecursionError):
        trace.derived(index)
