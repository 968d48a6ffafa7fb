"""A store that moves to the folder of indexes when a trace is over the memory budget."""

import contextlib
import errno
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import DTypeLike

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.room import keep_within
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_bytes
from glviewer.core.model.storage import budget, folder
from glviewer.core.model.storage.column_file import ColumnWriter, read_part, write_contents
from glviewer.core.model.storage.store import Columns, Store

MODEL = "model"
_IN_PARTS = "in parts"
_USUAL_SHARE = 0.5  # of the most that a model may take. A load is not refused for room that it will hardly need.
_SHARE_OF_LARGE_ARRAYS = 0.5  # of the budget. The rest is for temporary arrays.
_SLAB = 32 << 20  # Only what is used of it takes memory.
_LOAD_LESS = "Load a part of it with --from and --to, or write a part to a file with `glviewer cut`."


class DiskStore(Store):
    """With a `key`, what it holds is kept for the next time. It calls `on_building` when a model goes to files."""

    def __init__(self, key: str | None, on_building: Callable[[], None]) -> None:
        self.key, self._on_building = key, on_building
        self._folder = folder.index_folder()
        self._budget = budget.memory_budget()
        self._model_file = ""  # Further parts belong to this very model.
        self._part = MODEL
        self._writer: ColumnWriter | None = None
        self._lock = threading.Lock()
        self._opening = threading.Lock()
        self._watched: list[Array] = []
        self._slab = np.zeros(0, np.uint8)  # what is left of it
        self._packed = 0  # bytes

    def expect(self, size: int, cure: str = "") -> None:
        if size <= self._budget or self.is_on_disk:
            return
        self.is_on_disk = True
        size = int(size * _USUAL_SHARE)
        with self.errors_explained():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if size > budget.index_budget():
                self.key = None
            if size <= folder.free_bytes() + folder.indexed_bytes():
                folder.make_room(budget.index_budget() - size * bool(self.key), size)
            if size > folder.free_bytes():
                room = f"needs {format_bytes(size)} there, and the disk has {format_bytes(folder.free_bytes())} free"
                raise self._failure(room, cure)
            ColumnWriter(self._folder, None).close()  # A folder that cannot be written to is told of at once.
        self._move_to_disk()
        self._on_building()

    def _move_to_disk(self) -> None:
        self.is_on_disk = True
        keep_within((int(self._budget * _SHARE_OF_LARGE_ARRAYS), self._folder))

    def _failure(self, cause: str, cure: str = "") -> TraceError:
        return TraceError(
            f"This trace is over the memory budget of {format_bytes(self._budget)}, so it goes to files in "
            f"{printable(str(self._folder))}. But it {cause}. Make room, name another folder in GLVIEWER_INDEX, or "
            f"raise the budget in Settings or GLVIEWER_MEMORY_MB. {cure or _LOAD_LESS}"
        )

    @contextlib.contextmanager
    def errors_explained(self) -> Iterator[None]:
        """Around all that writes to the store. After a failure, what it wrote is removed."""
        try:
            yield
        except BaseException as error:
            self._finish(discard=True)
            if not self.is_on_disk:
                raise
            is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            if is_full or isinstance(error, MemoryError):
                raise self._failure("found no room there: the disk is full, or a quota is used up") from error
            if isinstance(error, OSError):
                raise self._failure(f"cannot be written there: {error.strerror or error}") from error
            raise

    def _open_writer(self) -> ColumnWriter:
        with self._opening:
            self._writer = self._writer or ColumnWriter(self._folder, self.key and f"{self.key}.{self._part}")
            return self._writer

    def _finish(self, discard: bool) -> None:
        if self._writer:
            (self._writer.discard if discard else self._writer.close)()
        self._writer = None

    def _contents_path(self, part: str) -> Path:
        return self._folder / f"{self.key}.{part}.json"

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        return self._open_writer().zeros(shape, dtype) if self.is_on_disk else super().zeros(shape, dtype)

    def room(self, size: int) -> Array:
        """Huge pages are quicker to get and to read, so stretches share arrays that are large enough for them."""
        self._packed += size
        if self.is_on_disk or self._packed < _SLAB // 4:
            return super().room(size)
        if size > len(self._slab):
            self._slab = super().room(max(size, _SLAB))
        room, self._slab = self._slab[:size], self._slab[size:]
        return room

    def put(self, data: Array) -> Array:
        return self._open_writer().put(data) if self.is_on_disk else data

    def place_of(self, data: Array) -> tuple[int, int]:
        """The offset of a stretch's bytes in the model's file, and their checksum."""
        return self._open_writer().place_of(data)

    def watched(self, parts: Array, data: Array) -> Array:
        """A copy for kernels to check, of parts whose addresses count from that of `data`."""
        from glviewer.core.model.storage import checksums

        parts = parts.copy()
        parts["address"] += data.ctypes.data
        parts["status"] = checksums.UNCHECKED
        self._watched.append(parts)
        checksums.OPEN_INDEXES.add(self)
        return parts

    def remove_if_damaged(self) -> None:
        from glviewer.core.model.storage import checksums

        if self.key and any((parts["status"] == checksums.DAMAGED).any() for parts in self._watched):
            for contents in self._folder.glob(f"{self.key}.*.json"):
                with contextlib.suppress(OSError):
                    contents.unlink()  # Its columns go once nobody has them open.
            self.key = None

    def forget(self) -> None:
        """Keep nothing for the next time."""
        self.key = None
        self._finish(discard=True)

    def _publish(self, columns: Columns, about: Any) -> tuple[dict[str, Any], Columns] | None:
        self._open_writer().publish(columns, about, self._contents_path(self._part), [_IN_PARTS])
        published = read_part(self._contents_path(self._part))
        folder.make_room(budget.index_budget())
        self._finish(discard=False)
        return published

    def keep_model(self, columns: Columns, about: Any) -> None:
        published = self._publish(columns, about)
        self._model_file = published[0]["file"] if published else ""

    def find_model(self, is_current: Callable[[Any], bool]) -> tuple[Any, Columns] | None:
        """What `keep_model` was given, if `is_current` accepts the description. It may also bring that up to date."""
        found = read_part(self._contents_path(MODEL)) if self.key else None
        if not found:
            return None
        contents = found[0]
        before = dict(found[0]["about"])
        if not is_current(contents["about"]):
            return None
        if contents["about"] != before:
            with contextlib.suppress(TraceError):
                write_contents(self._contents_path(MODEL), contents)
        self._model_file = contents["file"]
        self._move_to_disk()
        return contents["about"], found[1]

    def kept(self, name: str, make: Callable[[], Columns], *inputs: Array) -> Columns:
        name += "".join(xxhash.xxh3_64_hexdigest(each.tobytes()) for each in inputs)
        found = read_part(self._contents_path(name)) if self.key else None
        if found and found[0]["about"] == self._model_file:
            del found[1]["file"]
            return found[1]
        with self._lock, self.errors_explained():
            self._part = name
            columns = make()
            if self.is_on_disk and self.key:
                with contextlib.suppress(OSError, TraceError):  # Then it is made again the next time.
                    self._publish(columns, self._model_file)
            self._finish(discard=True)
            return columns

    def kept_in_parts(self, name: str, make: Callable[[], Array]) -> tuple[Array, Array | None]:
        from glviewer.core.model.storage import checksums

        made: list[Array] = []

        def with_checksums() -> Columns:
            made.append(make())
            return {_IN_PARTS: made[0], "parts": checksums.parts_of(made[0]).view(np.int64)}

        if not self.key:
            return self.kept(name, lambda: {name: make()})[name], None
        column, parts = self.kept(name, with_checksums).values()
        return column, None if made else self.watched(parts.view(checksums.CHECKED), column)
