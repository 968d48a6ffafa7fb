"""Makes archives from names and bytes."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import zstandard

from tests.support import TRACES

COMPRESSORS = {"": bytes, "gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstandard.compress}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(members, compression=""):
    """`members` may be pairs, to have a name twice."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return COMPRESSORS[compression](out.getvalue())


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def fleet_members():
    """Two healthy traces, two with one contended lock, one with slow system calls, one that is broken, and a log."""
    kinds = {"1": "healthy", "2": "convoy", "3": "healthy", "4": "syscall", "5": "convoy"}
    members = {
        f"nodes/{node}/trace.out": (TRACES / f"planted/{kind}.trace").read_bytes() for node, kind in kinds.items()
    }
    return members | {"nodes/6/trace.out": b"go 1.5 trace\0\0\0\0", "log.txt": b"started"}
