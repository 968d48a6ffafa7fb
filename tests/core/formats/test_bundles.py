"""Folders and archives: which traces are found in them, what damage costs, and the limits."""

import gzip
import io
import os
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest

from glviewer.core import TraceError, eventlog, load
from glviewer.core.formats import archives, bundles
from glviewer.core.formats.loading import traces_at
from tests.archiving import COMPRESSORS, tarred, written, zipped
from tests.support import TRACES, cached_load, contents, glviewer

WAITS, REGIONS, LOG = (TRACES / name for name in ("waits.trace", "regions.trace", "workers.eventlog"))
A, B = WAITS.read_bytes(), REGIONS.read_bytes()
PROFILE = gzip.compress(b"\x0a\x04\x08\x01\x10\x02" + bytes(range(200)))
CLUTTER = {"cpu.pprof": PROFILE, "go.trace.txt": b"no trace\r\n" * 40_000, "empty": b"", "event.json": b"{}"}
ZIP_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
PACKERS = {f"zip {each}": lambda members, each=each: zipped(members, each) for each in ZIP_METHODS}
PACKERS |= {f"tar {each}": lambda members, each=each: tarred(members, each) for each in COMPRESSORS}


def names_in(path):
    return [os.path.relpath(place.name, path) for place in traces_at(path).places]


def is_same(path, original):
    return contents(load(path)) == contents(cached_load(original))


@pytest.mark.parametrize("packer", PACKERS)
def test_the_only_trace_opens_at_once_and_any_of_several_by_its_name(packer, tmp_path):
    assert is_same(written(tmp_path / "one", PACKERS[packer](CLUTTER | {"x/profile.pprof": A})), WAITS)
    several = written(tmp_path / "several", PACKERS[packer]({"./n/2/t": gzip.compress(B), **CLUTTER, "n/1/t": A}))
    assert names_in(several) == names_in(f"{several}/") == ["n/1/t", "n/2/t"]
    assert is_same(several / "n/1/t", WAITS) and is_same(several / "n/2", REGIONS)
    with pytest.raises(TraceError, match=r"holds 2 traces. Name one, such as .*several/n/1/t\."):
        load(several)
    with pytest.raises(TraceError, match=r"several/cpu.pprof: .*no trace there.*several/n/1/t"):
        load(several / "cpu.pprof")


@pytest.mark.parametrize("compression", ["bz2", "xz"])
def test_a_lone_trace_may_be_compressed_as_a_tar_may(compression, tmp_path):
    packed = COMPRESSORS[compression](A[:5000]) + COMPRESSORS[compression](A[5000:])
    assert is_same(written(tmp_path / "whole", packed), WAITS)
    assert "cut at byte" in load(written(tmp_path / "cut", packed[:-20])).warnings[0].text


def test_a_folder_gives_its_traces_and_those_of_its_archives(tmp_path):
    for name, content in (
        CLUTTER | {"a/b/snapshot": A, "log": LOG.read_bytes(), "notes.docx": zipped(CLUTTER)}
    ).items():
        written(tmp_path / name, content)
    written(tmp_path / "ticket.tgz", tarred({"debug.zip": zipped({"in.tar": tarred({"t": B})})}, "gz"))
    written(tmp_path / "saved.zip", zipped({"s.catz": (TRACES / "version1-go.catz").read_bytes()}))
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to("nowhere")
    assert names_in(tmp_path) == ["a/b/snapshot", "log", "saved.zip/s.catz", "ticket.tgz/debug.zip/in.tar/t"]
    assert not traces_at(tmp_path).warnings
    assert is_same(tmp_path / "ticket.tgz/debug.zip/in.tar/t", REGIONS) and is_same(tmp_path / "a", WAITS)
    assert load(tmp_path / "saved.zip").saved_in


def test_names_are_only_labels(tmp_path, monkeypatch):
    members = [("../../up", A), ("/etc/rooted", A), ("win\\dows", A), ("twice", A), ("twice", B)]
    archive = written(tmp_path / "deep/er/a.tar", tarred(members))
    with tarfile.open(archive, "a") as more:
        for name, kind in (("hard", tarfile.LNKTYPE), ("soft", tarfile.SYMTYPE)):
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, "twice"
            more.addfile(link)
    monkeypatch.chdir(archive.parent)
    monkeypatch.setattr("tempfile.tempdir", str(archive.parent))
    held = traces_at(archive)
    assert names_in(archive) == ["etc/rooted", "hard", "twice", "twice#2", "up", "win/dows"]
    assert is_same(archive / "twice#2", REGIONS) and is_same(held.places[1], WAITS)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


def test_an_archive_that_changes_is_read_again(tmp_path):
    held = traces_at(archive := written(tmp_path / "a.tar", tarred({"t": A})))
    written(archive, tarred({"t": B}))
    assert is_same(archive / "t", REGIONS) and is_same(held.places[0], WAITS)


@pytest.mark.parametrize("packer", ["zip 8", "tar gz"])
def test_an_archive_may_be_piped(packer):
    command = [sys.executable, "-m", "glviewer.viewer", "summary", "-", "--json"]
    piped = subprocess.run(command, input=PACKERS[packer](CLUTTER | {"t": A}), capture_output=True, check=True)
    assert piped.stdout.decode() == glviewer("summary", WAITS, "--json").out


def test_whatever_reads_a_file_reads_a_member(tmp_path):
    archive = written(tmp_path / "a.tar", tarred({"log": LOG.read_bytes(), "junk": PROFILE}))
    for command in (["cut"], ["convert"]):
        assert glviewer(*command, archive, tmp_path / "from-archive.eventlog").status == 0
        assert glviewer(*command, LOG, tmp_path / "from-file.eventlog").status == 0
        assert (tmp_path / "from-archive.eventlog").read_bytes() == (tmp_path / "from-file.eventlog").read_bytes()
    with eventlog.read_blocks(archive / "log") as inside, eventlog.read_blocks(LOG) as plain:
        assert len(list(inside)) == len(list(plain)) > 0


def test_no_output_replaces_the_archive_or_the_trace_in_the_folder(tmp_path):
    archive, trace = written(tmp_path / "a.tar", packed := tarred({"t": A})), written(tmp_path / "folder/t", A)
    for command in (["cut", archive / "t", archive], ["list", trace.parent, "tasks", "-o", trace]):
        assert "is the trace being read" in glviewer(*command).err
    assert (archive.read_bytes(), trace.read_bytes()) == (packed, A)


def _garbled(content, at, size=40):
    return content[:at] + random.Random(0).randbytes(size) + content[at + size :]


def test_a_damaged_member_costs_only_itself(tmp_path):
    members = {"first": A, "second": B, "third": A}
    packed = zipped(members)
    second = zipfile.ZipFile(io.BytesIO(packed)).getinfo("second").header_offset
    plain = tarred(members)
    damaged = {
        "zip header": _garbled(packed, second, 4),
        "zip data": _garbled(packed, second + 40),
        "tar header": _garbled(plain, plain.index(b"second\0") + 100),
        "inner zip": tarred(members | {"second": packed[:500]}),
        "text mode": zipped(members | {"second": B.replace(b"\n", b"\r\n")}),
    }
    for name, content in damaged.items():
        found = traces_at(archive := written(tmp_path / name, content))
        assert (names_in(archive), len(found.warnings)) == (["first", "third"], 1), name
        assert is_same(archive / "third", WAITS)


@pytest.mark.parametrize("compression", ["", "gz"])
def test_a_tar_that_is_cut_keeps_what_arrived(compression, tmp_path):
    packed = tarred({"first": A, "second": (TRACES / "generations.trace").read_bytes()}, compression)
    archive = written(tmp_path / "cut", packed[: len(packed) * 9 // 10])
    assert is_same(archive / "first", WAITS)
    assert "archive ends within it" in load(archive / "second").warnings[0].text
    assert "cut" in traces_at(archive).warnings[0]


def test_the_only_readable_trace_tells_of_the_others(tmp_path):
    written(tmp_path / "good", A)
    written(tmp_path / "part.zip", zipped({"t": B})[:900])
    assert "part.zip: This is a damaged or incomplete zip" in glviewer("summary", tmp_path).err


@pytest.mark.parametrize("packer", ["zip 8", "zip 12", "zip 14", "tar ", "tar xz"])
def test_any_damage_gives_traces_or_a_message(packer, tmp_path):
    packed, chance = PACKERS[packer]({"a": A[:3000], "b.zip": zipped({"c": B[:3000]})}), random.Random(1)
    outcomes = set()
    for number in range(150):
        at = chance.choice([chance.randrange(200), chance.randrange(len(packed)), len(packed) - chance.randrange(200)])
        content = packed[:at] + chance.randbytes(2) + packed[at + 2 :] * (number % 5 > 0)
        try:
            outcomes.add(len(traces_at(written(tmp_path / str(number), content)).places))
        except TraceError:
            outcomes.add(0)
    assert len(outcomes) > 1


@pytest.mark.parametrize("packer", ["zip 8", "tar gz"])
def test_too_many_members_or_too_deep_a_nest_is_refused(packer, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 20)
    half = PACKERS[packer]({f"{number}": b"x" for number in range(10)})
    with pytest.raises(TraceError, match="over 20 members"):
        load(written(tmp_path / "wide", PACKERS[packer]({"t": A, "a": half, "b": half})))
    nest = A
    for _ in range(archives.MAX_DEPTH + 1):
        nest = PACKERS[packer]({"in": nest})
    with pytest.raises(TraceError, match="over 3 deep"):
        load(written(tmp_path / "deep", nest))
    written(tmp_path / "fine", A)
    assert names_in(tmp_path) == ["fine"] and len(traces_at(tmp_path).warnings) == 2
    monkeypatch.setattr(bundles, "MAX_MEMBERS", 2)
    with pytest.raises(TraceError, match="over 2 files"):
        load(tmp_path)


def test_a_stated_size_past_the_limit_is_refused_before_it_is_unpacked(tmp_path):
    header = tarfile.TarInfo("zeros")
    header.size = 10**11
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.writestr("zeros", b"\0")
        archive.getinfo("zeros").file_size = header.size
    written(tmp_path / "tar", gzip.compress(header.tobuf() + bytes(10**6)))
    for name in ("zip", "tar"):
        with pytest.raises(TraceError, match=r"unpacks to over 25\d MB, which is the limit"):
            load(tmp_path / name)


@pytest.mark.parametrize("method", ZIP_METHODS[1:])
def test_a_member_out_of_proportion_is_refused_by_itself(method, tmp_path):
    archive = written(tmp_path / "zip", zipped({"t": A, "bomb": A[:100] + bytes(2 * 10**7)}, method))
    with pytest.raises(TraceError, match="over 500 times its size"):
        load(archive / "bomb")
    assert is_same(archive / "t", WAITS)


def test_many_like_traces_may_shrink_further_than_one(tmp_path):
    packed = tarred({f"{number}": A + bytes(100_000) for number in range(200)}, "zst")
    assert len(traces_at(written(tmp_path / "tar", packed)).places) == 200
