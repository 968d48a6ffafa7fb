import pytest

from glviewer.core.export.start_lines import start_line
from glviewer.core.formats.go import spec as go
from glviewer.core.model.symbols import Frame
from glviewer.core.source.finder import SourceFinder
from tests.core.formats.go.builder import Generation, modern, running
from tests.pprof_reader import read_profile
from tests.support import glviewer

SOURCE = """package main

func main() {
	go func() {
		defer func() {
			done()
		}()

		work()
	}()
	go func() { work() }()
}
"""


@pytest.mark.parametrize(
    ("function", "line", "start"),
    [("main", 11, 3), ("main.func1", 9, 4), ("main.func1.1", 6, 5), ("main.func2", 11, 11), ("other", 9, 9)],
)
def test_a_start_line_comes_from_the_source_that_fits(tmp_path, function, line, start):
    (tmp_path / "a.go").write_text(SOURCE)
    assert start_line(SourceFinder([]), Frame(f"main.{function}", str(tmp_path / "a.go"), line)) == start


def test_a_cpu_profile_has_runtime_main_and_start_lines_as_gos_own(tmp_path):
    generation = Generation()
    generation.thread(1, *running(0, 0, 1, 1), (900, go.GO_STOP, "preempted", 0))
    generation.samples((10, 1, 0, 1, ["main.work", "main.main", "runtime.main", "runtime.goexit"]))
    (tmp_path / "t").write_bytes(modern(generation))
    glviewer("profile", tmp_path / "t", "cpu", "-o", tmp_path / "p")
    profile = read_profile((tmp_path / "p").read_bytes())
    (sample,) = profile.samples
    assert [frame[0] for frame in sample.stack] == ["main.work", "main.main", "runtime.main"]
    assert profile.start_lines == {function: line for function, _, line in sample.stack}
