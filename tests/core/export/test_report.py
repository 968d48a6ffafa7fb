import dataclasses
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

from glviewer import core
from glviewer.core.base.units import format_duration
from glviewer.core.export.perfetto.packets import Texts
from glviewer.core.export.report import pictures
from glviewer.core.export.report.page import report
from glviewer.core.formats.catz.notes import Note
from glviewer.core.formats.catz.origin import work_of
from glviewer.core.model.symbols import Strings
from glviewer.core.model.vocabulary import Category
from glviewer.core.source.finder import SourceFinder
from tests.support import DEMO, TRACES, cached_load, glviewer

HARMLESS = "html head meta title style body header nav footer section div span p a b i br small h1 h2 h3 h4 ul li"
HARMLESS += " dl dt dd table tr th td pre code figure figcaption svg path"


class Page(HTMLParser):
    """Fails on anything that could run or be fetched."""

    def __init__(self, data):
        super().__init__()
        self.open, self.pieces, self.ids, self.links, self.pictures = [], [], set(), set(), 0
        self.feed(data.decode())
        self.text = "".join(self.pieces)
        assert not self.open and self.links <= self.ids
        assert not re.search(r"url\(|@import|[\x00-\x09\x1b\u202e]", data.decode())

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        assert tag in HARMLESS.split() and not any(name.startswith(("on", "src")) for name in found)
        self.ids.add(f"#{found.get('id')}")
        self.links |= {found["href"]} if "href" in found else set()
        self.pictures += tag == "figure"
        self.open += [] if tag in ("meta", "br") else [tag]

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.pieces.append(data)


def written(path, folder, *options):
    assert glviewer("report", path, "-o", folder / "report.html", *options).status == 0
    return Page((folder / "report.html").read_bytes())


def test_it_has_the_findings_with_source_the_latencies_and_the_slowest(demo, tmp_path):
    page, found = written(DEMO, tmp_path), core.findings(demo)
    assert all(text in page.text for each in found for text in (each["title"], each["advice"], *each["evidence"]))
    assert page.pictures > len(found) + 3 and "57        time.Sleep(3 * time.Millisecond)" in page.text
    line = next(iter(core.table(demo, "task-names")))
    assert "".join(f"{key}{format_duration(line[f'{key}_ns'])}" for key in ("p50", "p90", "p99", "max")) in page.text
    explained = core.explain(demo, slowest="checkout")
    assert f"{explained['subject']} took 15.8 ms" in page.text and explained["causes"][0]["text"] in page.text
    assert all(cause["text"] in page.text for cause in core.explain(demo)["causes"])
    bare = written(DEMO, tmp_path, "--no-source", "--slowest", "render", "--title", "Monday")
    assert "time.Millisecond" not in bare.text and "shop.go:57" in bare.text and "render (region" in bare.text


def test_source_that_is_elsewhere_is_named_without_this_machines_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = written(shutil.copy(DEMO, tmp_path), tmp_path)
    assert "was not found" in page.text and str(tmp_path) not in page.text


def test_the_notes_of_a_catz_are_there(tmp_path):
    notes = work_of(cached_load(path := TRACES / "version1-go.catz"))["annotations"]
    page = written(path, tmp_path)
    assert notes and all(note["text"] in page.text for note in notes)


@pytest.mark.parametrize("name", ["workers.eventlog", "coroutines.trace", "unannotated/dedupe.trace.zst"])
def test_any_kind_of_trace_gets_an_explanation(name, tmp_path):
    page = written(TRACES / name, tmp_path)
    assert {"#summary", "#slowest"} <= page.ids and page.pictures >= 2


def test_a_damaged_trace_says_so(tmp_path):
    (cut := tmp_path / "cut.trace").write_bytes(DEMO.read_bytes()[:-9000])
    assert core.load(cut).warnings[0].text in written(cut, tmp_path).text


def test_text_from_the_trace_and_from_notes_stays_text(demo):
    attack = "\"'></title></style><script>x</script><img src=x onerror=y>{{ 7*7 }}\x1b[2J\u202e"
    texts = [(demo.strings[at] and demo.strings[at] + attack).encode() for at in range(len(demo.strings))]
    trace = dataclasses.replace(demo, strings=Strings(*Texts.of(texts)))
    note = Note(10**6, 2 * 10**6, trace.find_row("g1"), 0, f"one\n{attack}")
    page = Page(report(trace, attack, [note], None))
    assert page.text.count("<script>x</script><img src=x onerror=y>{{ 7*7 }}\\x1b[2J\\u202e") > 10


@pytest.mark.parametrize("name", ["g82", "p0"])
def test_a_lane_is_as_long_in_each_colour_as_its_row_was(demo, name):
    row, (start, end) = demo.find_row(name), (50_000_000, 74_000_000)
    lane = pictures.timeline(demo, [row], start + 2_400_000, end - 2_400_000).lanes[-1]
    spans = np.array(demo.spans_in(demo.lanes_of(row).start))
    time = demo.spans.start[spans + 1].clip(start, end) - demo.spans.start[spans].clip(start, end)
    shares = np.bincount(demo.category_of_state[demo.spans.state[spans]], time, len(Category)) / (end - start)
    drawn = [sum(map(int, re.findall(r"h(\d+)", lane.paths.get(each, "")))) / pictures.WIDTH for each in Category]
    assert drawn[1:] == pytest.approx(shares[1:], abs=0.03) and max(drawn) > 0.3


@pytest.mark.parametrize("name", ["secrets.h", "secrets.c", "secrets.hs", "secrets.s", "secrets.y", "secrets.go"])
@pytest.mark.parametrize("is_absolute", [True, False])
def test_a_file_that_a_frame_merely_names_is_not_quoted(demo, tmp_path, monkeypatch, name, is_absolute):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("package main\nfunc reserve() {}\n" + "KEY hunter2\n" * 300)
    path = str(tmp_path / name) if is_absolute else f"/elsewhere/{name}"
    texts = [
        (path if (text := demo.strings[at]).endswith("shop.go") else text).encode() for at in range(len(demo.strings))
    ]
    page = Page(report(dataclasses.replace(demo, strings=Strings(*Texts.of(texts))), "t", [], SourceFinder([])))
    assert f"{name}:57" in page.text and "hunter2" not in page.text
