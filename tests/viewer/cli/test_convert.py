import gzip

import pytest

from glviewer.core import load
from glviewer.core.catalog.named import table_makers
from glviewer.core.formats.catz.origin import work_of
from tests.support import TRACES, cached_load, glviewer

GO, LOG = TRACES / "waits.trace", TRACES / "workers.eventlog"


@pytest.mark.parametrize("path", [GO, LOG], ids=["go", "ghc"])
def test_summary_tables_and_picture_are_the_same_after_conversion(path, tmp_path):
    catz = tmp_path / "t.catz"
    assert glviewer("convert", path, catz) == (0, "", "")
    assert glviewer("summary", catz, "--json") == glviewer("summary", path, "--json")
    for name in table_makers(cached_load(path)):
        converted, raw = (glviewer("list", each, name, "--format", "csv") for each in (catz, path))
        assert converted == raw and raw.status == 0, name
    for source, picture in ((path, "raw.png"), (catz, "catz.png")):
        assert glviewer("render", source, "-o", tmp_path / picture, "--size", "800x500").status == 0
    assert (tmp_path / "raw.png").read_bytes() == (tmp_path / "catz.png").read_bytes()


def test_a_catz_keeps_its_work(tmp_path):
    assert glviewer("convert", TRACES / "version1-go.catz", tmp_path / "t.catz").status == 0
    assert work_of(load(tmp_path / "t.catz"))["annotations"]
    assert work_of(load(tmp_path / "t.catz")) == work_of(load(TRACES / "version1-go.catz"))


def test_a_part_and_its_warnings_are_kept(tmp_path):
    (cut := tmp_path / "cut.eventlog").write_bytes(LOG.read_bytes()[:-3000])
    middle = load(cut).end // 2
    assert "warning" in glviewer("convert", cut, tmp_path / "t.catz", "--from", middle).err
    assert (load(tmp_path / "t.catz").start, load(tmp_path / "t.catz").warnings) == (
        middle,
        load(cut, start=middle).warnings,
    )


def test_an_eventlog_comes_back_byte_for_byte(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(LOG.read_bytes()))
    glviewer("convert", LOG, tmp_path / "t.catz")
    for source in ("log.gz", "t.catz"):
        assert glviewer("convert", tmp_path / source, tmp_path / "out.eventlog") == (0, "", "")
        assert (tmp_path / "out.eventlog").read_bytes() == LOG.read_bytes()


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        (GO, "t.json", "must end in .catz or .eventlog"),
        (GO, "t.eventlog", "Only a GHC eventlog"),
        (TRACES / "version1-go.catz", "t.eventlog", "Only a GHC eventlog"),
        (TRACES / "absent.trace", "t.catz", "No such file"),
        (GO, "absent/t.catz", "Cannot write"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(source, output, message, tmp_path):
    outcome = glviewer("convert", source, tmp_path / output)
    assert (outcome.status, message in outcome.err, list(tmp_path.iterdir())) == (1, True, [])
