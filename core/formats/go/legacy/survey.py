"""The first pass over a trace of Go 1.11 to 1.21. Batches do not state their size, so it walks every event."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.formats.go.batches import unsigned
from glviewer.core.formats.go.flaws import TEXT, Flaw, foreign_text, second_trace, too_many_batches
from glviewer.core.formats.go.header import HEADER
from glviewer.core.formats.go.legacy import spec
from glviewer.core.formats.go.legacy.wire import BATCH, walk_batch
from glviewer.core.formats.go.merge import CURSOR
from glviewer.core.formats.go.spec import MAX_TICKS, NO_ID
from glviewer.core.formats.source import Source

_PROCESSOR = rb"([\0-\x7f]|[\x80-\xff][\x01-\x1f]|\xff{9}\x01|\xff{4}\x0f)"
# The lookahead keeps a program's own words, such as "All", from passing as a header.
_HEADER = re.compile(rb"A(?![\t\n\r -~]{2})" + _PROCESSOR + rb"([\x80-\xff]{0,9}[\0-\x7f])")
_LIKELY_HEADER = re.compile(rb"A" + _PROCESSOR + rb"([\x80-\xff]{3,8}[\x01-\x7f])")
_MAX_NOTES = 1 << 20  # in a batch, which the runtime keeps to 64 kB
_MOST_SMALL_BATCHES = 20_000  # The runtime fills every batch but each processor's last.
_TRIAL_BYTES = 256
_FARTHEST_TICKS = 1 << 38  # over an hour
_MOST_TEXT_MISREAD = 64  # Letters are valid events, so a little text may pass before the walk fails.


class Loss(NamedTuple):
    batch: int  # after whose `end` bytes are lost, or -1
    clause: str
    is_cut: bool


@dataclass
class Survey:
    batches: Array  # BATCH, in the file's order
    notes: Array  # the positions that `walk_batch` notes
    losses: list[Loss] = field(default_factory=list)
    harmless: list[Flaw] = field(default_factory=list)


class _Walker:
    def __init__(self, source: Source) -> None:
        self.data = source.data
        self.view = memoryview(source.data.data)
        self.notes = np.empty(min(len(source.data), _MAX_NOTES), np.int64)
        self._cursors = np.zeros(1, CURSOR)
        self._walks = 0

    def walk(self, header: re.Match[bytes], stop: int) -> Array:
        self._walks += 1
        if self._walks > _MOST_SMALL_BATCHES + header.start() // 1000:
            raise too_many_batches(header.start())
        batches = np.zeros(1, BATCH)
        processor = unsigned(header[1])
        batches["processor"] = processor if processor < spec.MAX_PROCESSORS else NO_ID
        batches["ticks"] = min(unsigned(header[2]), MAX_TICKS)
        batches["at"] = header.end()
        walk_batch(self.data, min(stop, len(self.data)), batches, self._cursors, self.notes)
        return batches

    def next_header(self, at: int, near_ticks: int | None) -> re.Match[bytes] | None:
        """The next bytes that look like a header, have a likely time and are followed by events."""
        while found := _LIKELY_HEADER.search(self.view, at):
            at = found.start() + 1
            ticks = unsigned(found[2])
            if near_ticks is None or abs(ticks - near_ticks) < min(_FARTHEST_TICKS, near_ticks // 2):
                end = int(self.walk(found, found.end() + _TRIAL_BYTES)["end"][0])
                if end >= min(found.end() + _TRIAL_BYTES // 4, len(self.data)) or _HEADER.match(self.view, end):
                    return found
        return None

    def text_before(self, end: int, failed_at: int, earliest: int) -> int | None:
        """Where the text begins, if all from `failed_at` to `end` is text."""
        begin = min(failed_at, end)
        if not TEXT.fullmatch(self.view, begin, end):
            return None
        earliest = max(earliest, begin - _MOST_TEXT_MISREAD)
        while begin > earliest and TEXT.fullmatch(self.view, begin - 1, begin):
            begin -= 1
        return begin if end - begin > 1 else None


def survey(source: Source, at: int, progress: Progress) -> Survey:
    walker = _Walker(source)
    size = len(source.data)
    found = Survey(np.zeros(0, BATCH), np.zeros(0, np.int64))
    batches = bytearray()
    notes = bytearray()
    near_ticks = None
    header = _HEADER.match(walker.view, at)
    if not header and at < size:
        header = walker.next_header(at, None)
        _note_gap(found, walker, -1, at, header.start() if header else size, at)
    while header:
        progress.report(header.start() / size, "Finding batches")
        source.release_behind(header.start())
        batch = walker.walk(header, size)
        end = int(batch["end"][0])
        following = _HEADER.match(walker.view, end)
        if following and near_ticks is None:
            near_ticks = int(batch["ticks"][0])
        if not following and end < size:
            following = walker.next_header(max(header.end(), end - _MOST_TEXT_MISREAD), near_ticks)
            resume = following.start() if following else size
            if other := HEADER.search(walker.view, max(header.end(), end - _MOST_TEXT_MISREAD), resume):
                found.harmless.append(second_trace(other.start()))
                following = None
                end = min(end, other.start())
            else:
                end = _note_gap(found, walker, len(batches) // BATCH.itemsize, end, resume, header.end())
            batch = walker.walk(header, end)
        batches += batch.tobytes()
        notes += walker.notes[: batch["notes"][0]].tobytes()
        header = following
    found.batches = np.frombuffer(batches, BATCH)
    found.notes = np.frombuffer(notes, np.int64)
    return found


def _note_gap(found: Survey, walker: _Walker, batch: int, failed_at: int, resume: int, earliest: int) -> int:
    """Say what lies before `resume`. Returns where the batch before it really ends."""
    if (text := walker.text_before(resume, failed_at, earliest)) is not None:
        found.harmless.append(foreign_text(text, resume, bytes(walker.view[text : text + 256])))
        return text
    is_cut = resume == len(walker.data) and (resume - failed_at < 4096)
    where = f"bytes {min(failed_at, resume):,} to {resume:,} are garbled"
    found.losses.append(Loss(batch, f"the file is cut or garbled at byte {failed_at:,}" if is_cut else where, is_cut))
    return min(failed_at, resume)
