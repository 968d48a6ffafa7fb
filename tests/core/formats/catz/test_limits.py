"""A small file cannot ask for much time or memory."""

import json
import zipfile

import pytest

from glviewer.core import TraceError, load
from glviewer.core.formats.catz.writer import save
from tests.core.formats.catz.archives import members_of, write_members
from tests.support import TRACES


def _with_column(members, length, chunk_length):
    manifest, count = json.loads(members["trace.json"]), -(-length // chunk_length)
    manifest["columns"]["spans/start"] |= {"length": length, "chunk_length": chunk_length, "chunk_bytes": [1] * count}
    return {"trace.json": manifest, "columns/spans/start": bytes(count)}


CHANGES = {
    "work.json has over 32.0 MB": lambda _: {"work.json": b'{"a":[' + b"[]," * 11_000_000 + b"0]}"},
    "work.json has over 1,000,... commas": lambda _: {"work.json": b'{"a":[' + b"[]," * 600_000 + b"0]}"},
    "trace.json has over 1,000,000 commas": lambda _: {"trace.json": b'{"a":[' + b"{}," * 600_000 + b"0]}"},
    "over 10,000 parts": lambda _: dict.fromkeys(map(str, range(10_000)), b""),
    "over 2,000 times its size": lambda members: _with_column(members, 10**9, 1 << 22),
    "small chunks": lambda members: _with_column(members, 20_000, 1),
}


@pytest.mark.parametrize("limit", CHANGES)
def test_each_part_has_a_limit(tmp_path, limit):
    members = members_of(TRACES / "version1-go.catz")
    path = write_members(tmp_path / "a.catz", members | CHANGES[limit](members), zipfile.ZIP_DEFLATED)
    with pytest.raises(TraceError, match=f"past a limit.*{limit}"):
        load(path)


def test_work_that_would_not_open_again_is_not_saved(tmp_path, demo):
    with pytest.raises(TraceError, match="too large to save"):
        save(tmp_path / "a.catz", demo, {"notes": [[]] * 600_000})
    assert not list(tmp_path.iterdir())
