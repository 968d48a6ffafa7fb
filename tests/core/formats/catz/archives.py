"""Reads and alters .catz files by docs/catz.md alone, without the reader under test."""

import json
import struct
import zipfile

import zstandard


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


def plain_chunk(frame, count, bits=64):
    """The chunk's method and its values, as unsigned integers."""
    content = zstandard.decompress(frame)
    method, width, shift, base = struct.unpack_from("<BBB5xq", content)
    body, values = content[16:], []
    for at in range(count):
        residual = int.from_bytes(body[at : width * count : count], "little")
        if method:
            residual = -(residual + 1) // 2 if residual % 2 else residual // 2
        distance = int.from_bytes(body[width * count + at :: count], "little") if method == 2 else min(method, at)
        values.append(((values[at - distance] if distance else base) + (residual << shift)) % 2**bits)
    return method, values


def frame_of(method, width, shift, base, body):
    return zstandard.ZstdCompressor(write_checksum=True).compress(
        struct.pack("<BBB5xq", method, width, shift, base) + body
    )
