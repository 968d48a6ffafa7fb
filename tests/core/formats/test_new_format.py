"""A format made as "Add a format" in docs/architecture.md says: it draws, is saved, reopens and gets a finding.

After its first line, each is `TIME WORKER STATE [FUNCTION:LINE,...] [WAKER]`.
"""

import numpy as np
import pytest

from glviewer import core
from glviewer.core.formats.format import Format
from glviewer.core.formats.loading import FORMATS
from glviewer.core.formats.reading import Reader
from glviewer.core.model.assemble import Description, assemble
from glviewer.core.model.draft import Draft, change_state
from glviewer.core.model.interner import finished_symbols, new_symbols, with_stack, with_string
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.meanings import Mark, Meanings
from glviewer.core.model.vocabulary import GAP_STATE, NO_ROW, WOKEN, Activity, Category, Role, RowKind, State
from tests.pushing import pushed
from tests.support import contents

STATES = {
    "done": GAP_STATE,
    "work": State("working", Category.RUNNING, Activity.RUNNING),
    "ready": State("ready", Category.RUNNABLE, Activity.RUNNABLE),
    "latch": State("at a latch", Category.LOCK, Activity.WAITING),
    "disk": State("on the disk", Category.SYSCALL, Activity.SYSCALL),
}
WORKER = RowKind(Role.ACTOR, "worker", "Workers", "w")


class ToyReader(Reader):
    def __init__(self, head, request):
        super().__init__(request)
        self.draft, self.symbols = Draft(0, request.store), new_symbols()
        self.rows, self.unfinished, self.now = {}, b"", 0

    def push(self, data):
        *lines, self.unfinished = (self.unfinished + data).split(b"\n")
        for line in lines:
            if line != b"toy!":
                self.add(*line.decode().split())

    def add(self, time, worker, state, frames="", waker=None):
        row, link = (
            NO_ROW if each is None else self.rows.setdefault(int(each), len(self.rows)) for each in (worker, waker)
        )
        places = [frame.split(":") for frame in frames.split(",") if frame]
        self.symbols, stack = with_stack(self.symbols, [(name, "shop.toy", int(line)) for name, line in places])
        self.now, sink = int(time), self.draft.reserve(rows=len(self.rows), changes=1)
        change_state(sink, row, self.now, list(STATES).index(state), stack, link, WOKEN * bool(waker), NO_ROW)

    def finish(self):
        symbols, name = with_string(self.symbols, "serve")
        ids = np.array(list(self.rows))
        rows = np.zeros(len(ids), np.uint8), ids, np.full(len(ids), name)
        about = Description(
            "toy", "Toy 1", 0, self.now, list(STATES.values()), [WORKER], *rows, ids[:0], finished_symbols(symbols)
        )
        return assemble(self.draft, about, is_last=True)


TOY = Format("toy", rb"toy!\n", ToyReader, meanings=Meanings({Mark.MUTEX: r"^latch\."}))


def convoy(workers=8, turns=200, held=1_000_000):
    """Each holds the latch while it writes to the disk, and then hands it to the next."""
    lines = ["toy!", "0 0 work", *(f"0 {worker} latch latch.take:1,post:10,serve:3" for worker in range(1, workers))]
    for turn in range(turns):
        time, worker, heir = turn * held, turn % workers, (turn + 1) % workers
        lines += [
            f"{time + 1000} {worker} disk write:1,post:15,serve:3",
            f"{time + held - 2000} {worker} work",
            f"{time + held - 1000} {heir} ready latch.drop:2,post:20,serve:3 {worker}",
            f"{time + held - 500} {worker} latch latch.take:1,post:10,serve:3",
            f"{time + held} {heir} work",
        ]
    return "\n".join([*lines, ""]).encode()


@pytest.fixture
def path(monkeypatch, tmp_path):
    monkeypatch.setitem(FORMATS, "toy", TOY)
    (tmp_path / "shop.toy").write_bytes(convoy())
    return tmp_path / "shop.toy"


def test_it_is_sound_however_it_is_split(path):
    trace = core.load(path)
    assert first_violation(trace) is None and core.summary(trace)["format"] == "toy"
    assert contents(pushed(convoy(), range(0, 9000, 7))) == contents(trace)


def test_it_draws_is_saved_reopens_and_gets_a_finding(path, drive):
    driver = drive(path)
    red, green, blue, _ = int(driver.context.theme.palette[Category.LOCK]).to_bytes(4, "little")
    assert (driver.picture() == (red, green, blue)).all(axis=2).mean() > 0.02
    driver.do(f"save {path.with_suffix('.catz')}")
    for trace in (core.load(path), core.load(path.with_suffix(".catz"))):
        assert contents(trace) == contents(driver.context.trace)
        first, *_ = core.findings(trace)
        assert "lock" in first["kind"] and "post" in str(first)
