"""Plain simulations of small servers, which write what they do as a staged trace.

Each request is a goroutine of main.handle, which sleeps, queues, and sleeps again while it has its turn.
"""

import heapq
import random
from dataclasses import dataclass

from glviewer.core.index.requests import treating_as_requests
from tests.staging import Stage

MS = 1_000_000
TICK = 1000  # how long anything runs
PREPARE = "time.Sleep main.prepare:3 main.handle:30"
USE = "time.Sleep main.use:7 main.guarded:15 main.handle:31"
WAITS = {
    "lock": ("sync", "sync.(*Mutex).Lock main.guarded:10 main.handle:31"),
    "pool": ("chan send", "runtime.chansend1 main.guarded:10 main.handle:31"),
}
RELEASES = {
    "lock": "sync.(*Mutex).Unlock main.guarded:20 main.handle:31",
    "pool": "runtime.chanrecv1 main.guarded:20 main.handle:31",
}
SUBMIT, REPLY = "runtime.chansend1 main.submit:40 main.handle:31", "runtime.chanrecv1 main.submit:41 main.handle:31"
INTAKE, JOB = "runtime.chanrecv2 main.work:50", "time.Sleep main.use:7 main.work:51"
ANSWER = "runtime.chansend1 main.work:52"


@dataclass(frozen=True)
class Server:
    kind: str  # "lock", "pool" or "workers"
    size: int = 1
    clients: int = 0  # With none, the arrivals are open.
    count: int = 150
    speed: float = 1  # of main.use
    load: float = 0.85  # of open arrivals, at size 1 and speed 1
    seed: int = 0

    def requests(self):
        """Each as (arrived, asked, granted, released, unit), in the order of their turns."""
        chance, now = random.Random(self.seed), 0
        needs = [(chance.randrange(MS, 2 * MS), chance.randrange(2 * MS, 6 * MS)) for _ in range(self.count)]
        arrivals = [now := now + round(chance.expovariate(self.load / 4 / MS)) + 10 * TICK for _ in needs]
        arrivals = [(number + 1) * 10 * TICK for number in range(self.clients)] or arrivals
        asking = [(arrived + needs[number][0], arrived, number) for number, arrived in enumerate(arrivals)]
        heapq.heapify(asking)
        units, sent, served = [(0, unit) for unit in range(self.size)], len(asking), []
        while asking:
            asked, arrived, number = heapq.heappop(asking)
            freed, unit = heapq.heappop(units)
            granted = max(asked, freed)
            released = granted + round(needs[number][1] / self.speed)
            heapq.heappush(units, (released, unit))
            served.append((arrived, asked, granted, released, unit))
            if sent < self.count:
                heapq.heappush(asking, (released + MS + needs[sent][0], released + MS, sent))
                sent += 1
        return served

    def latencies(self):
        return [released + 2 * TICK - arrived for arrived, _, _, released, _ in self.requests()]

    def trace(self):
        stage, served = Stage(), self.requests()
        stage.at(0, "g1", "network", "net.(*netFD).accept main.main")
        last_on = {}
        for number, (arrived, asked, granted, released, unit) in enumerate(served, 100):
            row = f"g{number}"
            stage.wake(arrived, row, None).at(arrived + TICK, row, "sleep", PREPARE).wake(asked - TICK, row, None)
            if self.kind == "workers":
                self._job(stage, row, f"g{unit + 2}", asked, granted, released, last_on.get(unit))
            else:
                if granted > asked:
                    stage.at(asked, row, *WAITS[self.kind]).wake(granted, row, last_on[unit][0], RELEASES[self.kind])
                stage.at(granted + TICK, row, "sleep", USE).wake(released - TICK, row, None)
            stage.at(released + 2 * TICK, row, "")
            last_on[unit] = row, released
        trace = stage.trace(max(each[3] for each in served) + MS, named=True)
        return treating_as_requests(trace, ["main.handle"])

    @staticmethod
    def _job(stage, row, worker, asked, granted, released, last):
        """The queue has room, so only a worker that was idle is woken."""
        if granted == asked:
            stage.at(last[1] + 1 if last else 0, worker, "chan receive", INTAKE).wake(asked, worker, row, SUBMIT)
        stage.at(asked + 1, row, "chan receive", REPLY).wake(released, row, worker, ANSWER)
        stage.at(granted + TICK, worker, "sleep", JOB).wake(released - TICK, worker, None)
