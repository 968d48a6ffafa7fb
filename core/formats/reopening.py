"""Keeps the model of a large trace, and finds it again by the file's content and this program's version.

Reading all of a large file takes seconds. So the key is made from pieces of it, and the index holds the digest of the
whole. That is worked out again only if the file system says that this is another file, or that it has been written to.
"""

import hashlib
import os
import weakref
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import xxhash

from glviewer.core.base.progress import Progress
from glviewer.core.formats.catz.extras import with_extras
from glviewer.core.formats.catz.manifest import columns_of, describe, trace_of
from glviewer.core.model.storage.column_file import sampled_digest, stamp_of
from glviewer.core.model.storage.disk import DiskStore
from glviewer.core.model.trace import Trace

_CODE_THAT_INDEXES = ("base", "model", "formats", "index", "draw")


@cache
def program_version() -> str:
    """It follows the source, so that no change to a reader can meet an index of the one before."""
    core = Path(__file__).parent.parent
    paths = sorted(path for name in _CODE_THAT_INDEXES for path in (core / name).rglob("*.py"))
    return xxhash.xxh3_128_hexdigest(b"".join(path.read_bytes() for path in paths))


class Reopening:
    """For one load of `file`, which is None for a pipe."""

    def __init__(self, file: IO[bytes] | None, start: int | None, end: int | None) -> None:
        self._file, key = file, None
        if file:
            status = os.fstat(file.fileno())
            self._stamp = stamp_of(status)
            identity = program_version(), status.st_size, sampled_digest(file), start or 0, end
            key = xxhash.xxh3_128_hexdigest(repr(identity).encode())
        self._hashing: Future[str] | None = None
        self.store = DiskStore(key, partial(Reopening._begin_hashing, weakref.proxy(self)))

    def _begin_hashing(self) -> None:
        """Beside the reader's first pass, so that the two share one read from the disk."""
        if self.store.key and not self._hashing:
            pool = ThreadPoolExecutor(1)
            self._hashing = pool.submit(self._digest)
            pool.shutdown(wait=False)

    def find(self) -> Trace | None:
        found = self.store.find_model(self._is_current)
        if not found:
            return None
        from glviewer.core.model.spans import Spans

        manifest, columns = found[0]["trace"], found[1]
        extras = {name: columns[f"extras/{name}"] for name in manifest["extras"]}
        of_spans = {name.removeprefix("spans/"): column for name, column in columns.items()}
        spans = Spans.reopened(of_spans, columns["file"], self.store.watched)
        return replace(with_extras(trace_of(manifest, columns, spans), extras), store=self.store)

    def keep(self, trace: Trace, progress: Progress) -> Trace:
        """Returns it as `find` would, which frees the columns that were in memory."""
        if not self.store.is_on_disk:
            return trace
        progress.report(1, "Keeping the index")
        digest = self._hashing.result() if self._hashing and self.store.key and not trace.saved_in else None
        if not self._file or not digest or stamp_of(os.fstat(self._file.fileno())) != self._stamp:
            self.store.forget()
            return replace(trace, store=self.store)
        of_spans = trace.spans.stored(self.store.place_of)
        columns = columns_of(trace) | {f"spans/{name}": column for name, column in of_spans.items()}
        about = {"stamp": self._stamp, "digest": digest, "trace": describe(trace, {})}
        self.store.keep_model(columns, about)
        return self.find() or replace(trace, store=self.store)

    def _is_current(self, about: dict[str, Any]) -> bool:
        if about["stamp"] != self._stamp and about["digest"] == self._digest():
            about["stamp"] = self._stamp
        return about["stamp"] == self._stamp

    def _digest(self) -> str:
        file: Any = self._file
        file.seek(0)
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
