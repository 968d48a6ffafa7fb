import dataclasses
import gzip
import hashlib
import json
import random
import zipfile

import numpy as np
import pytest

from glviewer.core import TraceError, load, summary
from glviewer.core.formats.catz import spec, writer
from glviewer.core.formats.catz.origin import work_of
from glviewer.core.formats.catz.writer import save
from glviewer.core.model.spans import Spans
from glviewer.core.model.trace import Damage, Trace
from glviewer.core.model.vocabulary import Activity, Category, Role
from tests.core.formats.catz.archives import members_of, plain_chunk, write_members
from tests.support import DEMO, TRACES, cached_load, plain_spans

GO, GHC = TRACES / "version1-go.catz", TRACES / "version1-ghc.catz"


def content_of(value):
    """Follows the model's own fields, so that one which the format lacks fails the comparison."""
    if isinstance(value, np.ndarray):
        return value.dtype.name, value.tobytes()
    if isinstance(value, Spans):
        return content_of(plain_spans(value))
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {it.name: content_of(getattr(value, it.name)) for it in fields if it.init and it.name != "saved_in"}
    if isinstance(value, dict):
        return {key: content_of(each) for key, each in value.items()}
    return list(map(content_of, value)) if isinstance(value, tuple) else value


@pytest.mark.parametrize(
    "path", [DEMO, TRACES / "waits-go1.21.trace", TRACES / "workers.eventlog"], ids=lambda it: it.name
)
def test_all_of_a_trace_comes_back(path, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_CHUNK_LENGTH", 1000)
    trace = cached_load(path)
    damage = Damage("lost ✂", trace.start + 5, trace.start + 9)
    trace = dataclasses.replace(trace, warnings=(damage,))
    save(tmp_path / "t.catz", trace, {"mine": ["é"]})
    again = load(tmp_path / "t.catz")
    assert isinstance(again, Trace)
    assert content_of(again) == content_of(trace)
    assert work_of(again) == {"mine": ["é"]}


def test_every_term_of_the_vocabulary_has_a_name_in_files():
    assert {*spec.CATEGORIES.values(), Category.DIMMED} == set(Category)
    assert (set(spec.ACTIVITIES.values()), set(spec.ROLES.values())) == (set(Activity), set(Role))


@pytest.mark.parametrize("path", [GO, GHC], ids=lambda it: it.name)
def test_version_1_files_open_forever(path):
    """Never write these files, or their figures, again."""
    expected = json.loads((TRACES / "version1.json").read_text())[path.name]
    trace = load(path)
    assert hashlib.sha256(path.read_bytes()).hexdigest() == expected["sha256"]
    assert summary(trace).items() >= expected["summary"].items()
    for name, time, state, function in expected["spans"]:
        spans = np.asarray(trace.spans_in(trace.lanes_of(trace.find_row(name))[0]))
        span = spans[np.searchsorted(trace.spans.start[spans], time, "right") - 1]
        assert (trace.extent_of(span)[0], trace.state_of(span).name) == (time, state)
        assert [frame.function for frame in trace.stack(trace.spans.stack[span])][:1] == function


def test_the_specification_is_enough_to_read_a_file():
    members, columns, methods = members_of(GO), writer._file_columns(load(GO)), set()
    for name, entry in json.loads(members["trace.json"])["columns"].items():
        size = np.dtype(entry["type"]).itemsize
        method, values = (
            plain_chunk(members[f"columns/{name}"], entry["length"], 8 * size) if entry["length"] else (0, [])
        )
        assert values == columns[name][:].view(f"u{size}").tolist()
        methods.add(method)
    assert methods == {0, 1, 2}


def test_a_repacked_or_gzipped_file_with_later_additions_opens(tmp_path):
    members = members_of(GO)
    manifest = json.loads(members["trace.json"]) | {"later": 1}
    manifest["columns"]["spans/later"] = {"type": "quaternion"}
    members = dict(sorted((members | {"trace.json": manifest, "later.bin": b"?"}).items(), reverse=True))
    path = write_members(tmp_path / "t.catz", members, zipfile.ZIP_DEFLATED)
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert content_of(load(path)) == content_of(load(GO))


def test_a_range_is_ignored_with_a_warning():
    assert "loaded whole" in load(GO, start=10**6).warnings[-1].text
    assert not load(GO, start=0, end=10**12).warnings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"catz-version": b"2\n"}, "version 2.*Upgrade"),
        ({"catz-version": b"one"}, "no version number"),
        ({"catz-version": None}, "There is no Go trace, GHC eventlog or .catz file in it"),
        ({"trace.json": None}, "trace.json is missing"),
        ({"trace.json": b"[" * 100_000}, "trace.json is no JSON object"),
        ({"work.json": b"[]"}, "work.json is no JSON object"),
        ({"columns/spans/link": None}, "spans/link is missing"),
        ({"columns/spans/link": b"x"}, "spans/link has the wrong size"),
    ],
)
def test_a_wrong_member_is_named(changes, message, tmp_path):
    with pytest.raises(TraceError, match=message):
        load(write_members(tmp_path / "t.catz", members_of(GO) | changes))


@pytest.mark.parametrize("name", ["jfr", "catz", "\x1b[2J" * 1000], ids=["later", "itself", "escapes"])
def test_a_trace_of_an_unknown_format_is_refused(name, tmp_path):
    members = members_of(GO)
    manifest = json.loads(members["trace.json"]) | {"format": name}
    with pytest.raises(TraceError, match=r"unknown format.*Upgrade") as raised:
        load(write_members(tmp_path / "t.catz", members | {"trace.json": manifest}))
    assert str(raised.value).isprintable() and len(str(raised.value)) < 500


def test_a_declared_size_is_checked_before_it_is_allocated(tmp_path, monkeypatch):
    members = members_of(GO)
    manifest = json.loads(members["trace.json"])
    manifest["columns"]["spans/start"] |= {"length": 2**36, "chunk_length": 2**22, "chunk_bytes": [1] * 2**14}
    monkeypatch.setenv("GLVIEWER_MEMORY_MB", "1000")
    with pytest.raises(TraceError, match="past a limit"):
        load(
            write_members(tmp_path / "t.catz", members | {"trace.json": manifest, "columns/spans/start": bytes(2**14)})
        )


@pytest.mark.parametrize("column", ["spans/link", "spans/stack", "lanes/hosted", "lanes/stop", "stacks/offsets"])
def test_an_index_out_of_range_is_refused_despite_good_checksums(column, tmp_path, monkeypatch):
    trace = load(GO)
    columns = {name: values[:].copy() for name, values in writer._file_columns(trace).items()}
    columns[column][3] = 2**30
    monkeypatch.setattr(writer, "_file_columns", lambda _: columns)
    save(tmp_path / "t.catz", trace, {})
    with pytest.raises(TraceError, match="damaged: it is not true that"):
        load(tmp_path / "t.catz")


def test_a_cut_or_flipped_file_is_refused_or_unharmed(tmp_path):
    whole, expected, chance, path = GO.read_bytes(), content_of(load(GO)), random.Random(4), tmp_path / "t.catz"
    for size in (50, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(TraceError, match="damaged: its end is missing"):
            load(path)
    refused = 0
    for attempt in range(200):
        data = bytearray(whole)
        data[chance.randrange(len(data) - 5000 if attempt % 2 else 0, len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes(data)
        try:
            assert content_of(load(path)) == expected
        except TraceError:
            refused += 1
    assert refused > 100


def test_any_value_in_the_manifest_is_refused_or_harmless(tmp_path):
    members, chance, refused = members_of(GO), random.Random(5), 0
    for _ in range(150):
        manifest = inner = json.loads(members["trace.json"])
        while isinstance(inner, dict | list) and inner and (inner is manifest or chance.random() < 0.85):
            outer, key = inner, chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
            inner = outer[key]
        outer[key] = chance.choice([None, True, -1, 0, 7, 2**70, 1.5, "", "\ud800\x1b", "uint8", [], [[]], {}])
        try:
            json.dumps(summary(load(write_members(tmp_path / "t.catz", members | {"trace.json": manifest}))))
        except TraceError:
            refused += 1
    assert refused > 100


def test_a_trace_that_would_not_open_is_not_saved(tmp_path):
    trace = load(GO)
    trace.lanes.stop[3] = 2**30
    with pytest.raises(TraceError, match="cannot be saved"):
        save(tmp_path / "t.catz", trace, {})


def test_slots_beyond_32_bits_are_stored_in_64(tmp_path, monkeypatch):
    monkeypatch.setattr("glviewer.core.formats.catz.spec.MOST_INT32_SLOTS", 100)
    save(tmp_path / "t.catz", trace := cached_load(DEMO), {})
    assert json.loads(members_of(tmp_path / "t.catz")["trace.json"])["columns"]["lanes/hosted"]["type"] == "int64"
    assert content_of(load(tmp_path / "t.catz")) == content_of(trace)
