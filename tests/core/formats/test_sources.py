"""Wrappers around a trace, and files that are no trace."""

import functools
import gzip
import io
import itertools
import os
import subprocess
import sys
import threading

import pytest
import zstandard

from glviewer.core import TraceError, load, summary
from glviewer.core.base.progress import Progress
from glviewer.core.capture.following import Follower
from glviewer.core.formats import source
from tests.support import TRACES, cached_load, glviewer

SOURCE = TRACES / "generations.trace"
DATA = SOURCE.read_bytes()
PACKERS = {
    "gzip": gzip.compress,
    "zstd": zstandard.compress,
    "gzip members": lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:]) + bytes(512),
    "zstd frames": lambda data: (
        b"\x50\x2a\x4d\x18\x01\0\0\0!" + zstandard.compress(data[:5]) + zstandard.compress(data[5:])
    ),
    "twice": lambda data: gzip.compress(zstandard.compress(data)),
}


def load_bytes(tmp_path, data):
    (tmp_path / "any name.txt").write_bytes(data)
    return load(tmp_path / "any name.txt")


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
@pytest.mark.parametrize("path", [SOURCE, TRACES / "workers.eventlog"], ids=lambda path: path.suffix)
def test_compression_is_found_by_content(tmp_path, pack, path):
    assert summary(load_bytes(tmp_path, pack(path.read_bytes()))) == summary(cached_load(path))


@pytest.mark.parametrize("name", ["gzip", "zstd"])
def test_a_cut_stream_gives_what_can_be_saved(tmp_path, name):
    trace = load_bytes(tmp_path, PACKERS[name]((TRACES / "swarm.trace").read_bytes())[:-100])
    assert trace.warnings[0].text.startswith(f"The {name} stream is cut")
    assert len(trace.spans) > 1000


def test_a_wrong_checksum_loses_nothing(tmp_path):
    trace = load_bytes(tmp_path, gzip.compress(DATA)[:-8] + bytes(8))
    assert ["checksum" in warning.text for warning in trace.warnings] == [True]
    assert trace.end == cached_load(SOURCE).end


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(DATA))))
    assert glviewer("summary", "-") == glviewer("summary", SOURCE)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_that_dribbles(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    def write():
        with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            pipe.writelines(DATA[at : at + 7] for at in range(0, len(DATA), 7))

    threading.Thread(target=write, daemon=True).start()
    assert summary(load(tmp_path / "pipe")) == summary(cached_load(SOURCE))


@pytest.mark.parametrize("name", ["gzip", "zstd"])
def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(source, "MAX_SPOOLED_BYTES", 3 * 10**6)
    with pytest.raises(TraceError, match=r"over 3\.00 MB.*glviewer cut"):
        load_bytes(tmp_path, PACKERS[name]((TRACES / "workers.eventlog").read_bytes() + bytes(10**7)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", r"empty.*trace\.Stop"),
        (gzip.compress(b""), "empty"),
        (b"\x1f\x8b\x08", "gzip stream is cut"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", 'HTML page titled "Sign in".*login'),
        (b"Could not enable tracing: \x1b[2J\n", r'"Could not enable tracing: \\x1b\[2J"'),
        (b'{"traceEvents": []}', "Perfetto"),
        (gzip.compress(b"\x0a\x04\x08\x01\x10\x02\x12\xff"), "pprof profile.*go tool pprof"),
        (DATA[:999].decode("cp437").encode("utf-16"), "UTF-16.*PowerShell.*-OutFile"),
        ("hdrbhetb".encode("utf-16"), "UTF-16"),
        (b"go 1.5 trace\0\0\0\0", r"Go 1\.5"),
        (b"\x04\x22\x4d\x18" + bytes(99), "lz4.*Unpack"),
        (b"\x7fELF\x02\x01", "program, not its trace"),
        (bytes(100), "begins with the bytes 00 00"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistaken_file_gets_its_cause_and_cure(tmp_path, data, message):
    with pytest.raises(TraceError, match=rf"any name\.txt: .*{message}"):
        load_bytes(tmp_path, data)


def test_a_folder_or_missing_file(tmp_path):
    assert "There is no Go trace" in glviewer("summary", tmp_path).err
    assert glviewer("summary", tmp_path / "none")[::2] == (
        1,
        f"glviewer: {tmp_path / 'none'}: No such file or directory.\n",
    )


def test_opening_a_file_needs_no_compiler():
    modules = "glviewer.viewer.cli.inputs, glviewer.viewer.cli.cut"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('numba' in sys.modules)"], check=True)


def _chunked(data):
    pieces = [data[at : at + 2048] for at in range(0, len(data), 2048)]
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in [*pieces, b""])


HTTP = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"
SPOILERS = {
    "line endings were changed to CRLF.*kubectl": lambda data: data.replace(b"\n", b"\r\n"),
    "changed to CRLF": lambda data: (b"Defaulted container\n" + data).replace(b"\n", b"\r\n"),
    "re-encoded as UTF-8": lambda data: data.decode(errors="replace").encode(),
    "UTF-8 text": lambda data: data.decode("latin-1").encode("utf-8-sig"),
    "re-encoded as ASCII": lambda data: data.decode("latin-1").encode("ascii", "replace"),
    "chunked encoding.*curl": _chunked,
    "chunked": lambda data: HTTP + _chunked(data),
    r'after 6,000 bytes of text: "hello hello.*tail -c \+6001': lambda data: b"hello\n" * 1000 + data,
}


@pytest.mark.parametrize("cause", SPOILERS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", ["generations.trace", "callbacks-go1.21.trace", "workers.eventlog"])
def test_a_file_spoiled_on_the_way_is_refused_with_the_cause(tmp_path, name, pack, cause):
    spoiled = SPOILERS[cause](pack((TRACES / name).read_bytes()))
    for data in (spoiled, zstandard.compress(spoiled)):
        with pytest.raises(TraceError, match=cause):
            load_bytes(tmp_path, data)


def test_what_curl_raw_really_saves():
    assert "chunked encoding" in glviewer("cut", TRACES / "faults" / "chunked-a.trace", os.devnull, "--to", "1s").err


def test_text_in_front_is_skipped_or_quoted(tmp_path):
    assert load_bytes(tmp_path, b"42\r\n" + DATA).end == cached_load(SOURCE).end
    with pytest.raises(TraceError, match=r'"HTTP/1.1 200 OK Content-Encoding: gzip".*tail -c \+44'):
        load_bytes(tmp_path, HTTP + gzip.compress(DATA))


@pytest.mark.parametrize(
    ("head", "filler"),
    [
        (DATA[:16], b"\1\1\1\1\0"),
        (DATA[:16], b"\1\1\1\1\2\x0b\1\1\2\1\1\2\x0b\1"),
        (DATA[:16], b"\1\1\1\1\x28" + b"\x0b\1" * 20),
        (b"go 1.21 trace\0\0\0", b"A\0\1"),
    ],
    ids=["empty", "generations", "small", "old"],
)
def test_a_file_cannot_be_all_batch_headers(tmp_path, head, filler):
    with pytest.raises(TraceError, match="limit on empty and tiny batches"):
        load_bytes(tmp_path, head + filler * 100_000)


def test_a_small_file_cannot_unpack_to_a_large_one(tmp_path):
    with pytest.raises(TraceError, match="500 times its size"):
        load_bytes(tmp_path, zstandard.compress(DATA[:16] + b"\1\1\1\1\0" * 4_000_000))


class Interrupting(Progress):
    """Does something to the file at the loader's `step`th report."""

    def __init__(self, step, action):
        super().__init__()
        self.left, self.action = step, action

    def report(self, *_):
        self.left -= 1
        if self.left == 0:
            self.action()


@pytest.mark.parametrize("name", [SOURCE.name, "callbacks-go1.21.trace", "workers.eventlog", "version1-go.catz"])
@pytest.mark.parametrize("is_large", [False, True])
def test_a_file_that_is_rewritten_while_it_loads_gives_a_message_or_the_old_trace(
    tmp_path, monkeypatch, name, is_large
):
    monkeypatch.setattr(source, "_COPIED_TO_MEMORY", 0 if is_large else 10**9)
    monkeypatch.setattr(source, "_READ_STEP", 1000)
    path, data, refusals = tmp_path / name, (TRACES / name).read_bytes(), 0
    for step, rewritten in itertools.product((1, 3), (b"", data[:16] + bytes(len(data)))):
        path.write_bytes(data)
        try:
            trace = load(path, progress=Interrupting(step, functools.partial(path.write_bytes, rewritten)))
        except TraceError as error:
            assert "cut or rewritten while it was being read" in str(error)
            refusals += 1
        else:
            assert summary(trace) == summary(cached_load(TRACES / name))
    assert refusals


def test_a_file_may_grow_while_it_loads(tmp_path):
    (path := tmp_path / "growing").write_bytes(DATA)
    with path.open("ab", buffering=0) as file:
        assert load(path, progress=Interrupting(1, lambda: file.write(b"more"))).end == cached_load(SOURCE).end


def test_a_followed_trace_is_examined_too(tmp_path):
    with pytest.raises(TraceError, match="changed to CRLF"):
        Follower(tmp_path).receive(DATA.replace(b"\n", b"\r\n"))
