import json

import pytest

from glviewer.core.analysis.options import KINDS
from glviewer.core.analysis.profiles.stack_times import profile
from glviewer.core.model.scope import Scope
from tests.pprof_reader import read_profile
from tests.support import DEMO, TRACES, glviewer

GO = json.loads((TRACES / "go_figures.json").read_text())["assets/demo.trace"]


@pytest.fixture
def written(tmp_path):
    def run(*arguments):
        outcome = glviewer("profile", DEMO, *arguments, "-o", tmp_path / "out.pb.gz")
        assert outcome.status == 0, outcome.err
        return read_profile((tmp_path / "out.pb.gz").read_bytes())

    return run


def total(found):
    return sum(sample.values[1] for sample in found.samples)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "critical"])
def test_the_file_holds_every_stack_and_weight(demo, written, kind):
    found, expected = written(kind), profile(demo, Scope.whole(demo), kind)
    assert [unit for _, unit in found.types] == ["count", "nanoseconds"]
    for sample, stack in zip(found.samples, expected.stack, strict=True):
        assert sample.stack == demo.stack(stack) if stack else sample.stack[0][0].startswith("[")
    assert [sample.values for sample in found.samples] == list(
        map(list, zip(expected.count, expected.time, strict=True))
    )


def test_options_narrow_and_widen_it(written):
    name = "main.(*shop).database"
    assert total(written("sync", "--region", "reserve")) == pytest.approx(GO["region"]["reserve"]["sync"], rel=1e-4)
    assert total(written("sync", "--function", name)) == pytest.approx(GO["function"][name]["sync"], rel=1e-4)
    assert total(written("sync", "--where", f'function = "{name}"')) == total(written("sync", "--function", name))
    assert total(written("sync", "--to", "30ms")) + total(written("sync", "--from", "30ms")) == total(written("sync"))
    assert total(written("sync", "--all-waits")) > total(written("sync"))


def test_without_an_output_it_prints_the_top_functions():
    outcome = glviewer("profile", DEMO, "sync", "--task", "checkout")
    assert outcome.out.startswith("Synchronization: ") and "sync.(*Mutex).Lock" in outcome.out


def test_a_trace_without_samples_says_so(tmp_path):
    outcome = glviewer("profile", TRACES / "swarm.trace", "cpu", "-o", tmp_path / "out")
    assert outcome.status == 0 and "no CPU samples" in outcome.err
    assert read_profile((tmp_path / "out").read_bytes()).samples == []


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["heap"], 2, "invalid choice"),
        (["sync", "--region", "nope"], 1, "No region is named 'nope'"),
        (["sync", "--row", "g1", "--task", "checkout"], 2, "not allowed with"),
    ],
)
def test_mistakes_are_named_and_write_nothing(tmp_path, arguments, status, message):
    outcome = glviewer("profile", DEMO, *arguments, "-o", tmp_path / "out")
    assert (outcome.status, list(tmp_path.iterdir())) == (status, []) and message in outcome.err


def test_it_will_not_overwrite_the_trace(tmp_path):
    copy = tmp_path / "copy.trace"
    copy.write_bytes(DEMO.read_bytes())
    assert glviewer("profile", copy, "sync", "-o", copy).status == 1
    assert copy.read_bytes() == DEMO.read_bytes()
