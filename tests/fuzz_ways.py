"""The ways in which the fuzzer reads a file. Each yields every trace that a window could be given."""

import io
import mmap
import shutil
from pathlib import Path
from unittest import mock

from glviewer.core import load
from glviewer.core.base.progress import Progress
from glviewer.core.capture.pictures import Pictures
from glviewer.core.formats import previews
from glviewer.core.formats.loading import load_showing
from tests.pushing import picture_of
from tests.support import contents


def _assert_same(trace, expected):
    assert contents(trace) == contents(expected)


def whole(path, start, end, chance):
    yield load(path, start=start, end=end)


@mock.patch("glviewer.core.formats.go.merge._LOOK_AHEAD_EVENTS", 200)  # It cannot exceed a chunk.
def _in_steps(path, start, end, chance):
    expected, shown = load(path, start=start, end=end), []
    with (
        mock.patch.object(previews, "FIRST_BYTES", 1 + path.stat().st_size // 30),
        mock.patch("glviewer.core.formats.ghc.reader.SLOW_TO_COPY", chance.choice((0, 10**9))),
        mock.patch("glviewer.core.formats.source._READ_STEP", chance.choice((61, 1000, 10**6))),
        mock.patch("glviewer.core.model.draft._USUAL_STRETCH", 50),
        mock.patch("glviewer.core.formats.go.merge.CHUNK_EVENTS", 200),
        mock.patch("glviewer.core.formats.ghc.index._RUNS_PER_STEP", 1),
    ):
        trace = load_showing(path, start, end, Progress(), shown.append)
    _assert_same(trace, expected)
    return [*(preview.trace for preview in shown), trace]


def progressive(path, start, end, chance):
    yield from _in_steps(path, start, end, chance)


def index(path, start, end, chance):
    """Loads into files, reopens, and reopens again after one of them is cut or loses its end."""
    from glviewer.core.base.room import keep_within
    from glviewer.core.model.storage import budget, column_file, folder

    def on_disk():
        with (
            mock.patch.object(budget, "memory_budget", lambda: 1),
            mock.patch.object(column_file, "_HUGE_PAGE", mmap.ALLOCATIONGRANULARITY),
        ):
            trace = load(path, start=start, end=end)
        _assert_same(trace, expected)
        return trace

    keep_within(None)
    shutil.rmtree(folder.index_folder(), ignore_errors=True)
    expected = load(path, start=start, end=end)
    yield on_disk()
    yield on_disk()
    if files := sorted(each for each in folder.index_folder().rglob("*") if each.is_file() and each.stat().st_size):
        data = bytearray((victim := chance.choice(files)).read_bytes())
        at = chance.randrange(len(data))
        data[at:] = chance.choice((b"", bytes(len(data) - at), bytes([data[at] ^ 1]) + data[at + 1 :]))
        victim.unlink()
        victim.write_bytes(data)
        yield on_disk()


def live(path, start, end, chance):
    """The bytes arrive in pieces, with now and then a break after which the program starts again."""
    from glviewer.core import TraceError
    from glviewer.core.capture.following import Follower

    follower, data = Follower(Path(path), chance.choice((10**6, 10**7, 10**11))), path.read_bytes()
    pictures, quick = Pictures(follower.keep), chance.choice((0, 10**9))

    def picture():
        noted = [
            (at, at + 1000) for at in chance.choices(range(follower.latest.held.extent[1] + 1), k=chance.randrange(2))
        ]
        with (
            mock.patch("glviewer.core.capture.pictures._QUICK_TO_READ", quick),
            mock.patch("glviewer.core.model.forgetting._FEWEST_STRINGS_TO_SWEEP", -(10**9)),
        ):
            return picture_of(follower, pictures, noted)

    for length in (chance.randrange(len(data) + 1), len(data))[chance.random() < 0.7 :]:
        cuts = sorted(chance.choices(range(length + 1), k=chance.choice((0, 2, 20))))
        for first, stop in zip([0, *cuts], [*cuts, length], strict=True):
            before = follower.latest
            follower.receive(data[first:stop])
            if follower.latest is not before and chance.random() < 0.7:
                yield picture()
        follower.interrupt("")
    if not follower.latest:
        raise TraceError("Nothing came.")
    yield picture()
    follower.latest.held.write(io.BytesIO())


WAYS = {way.__name__: way for way in (whole, progressive, index, live)}
