"""Work on more than one core. Only worth it for kernels and numpy calls, which release the GIL."""

import contextlib
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")

_CPU_QUOTAS = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # in versions 2 and 1 of cgroups
_share = threading.local()


def keep_to_cores(count: int) -> None:
    """For a thread that is one of several which each have much to do: its work spreads over no more than `count`."""
    _share.cores = count


def cores() -> int:
    """How many threads the process may run at once, or GLVIEWER_THREADS, or this thread's share of that."""
    if share := getattr(_share, "cores", 0):
        return share
    if (asked := os.environ.get("GLVIEWER_THREADS", "")).isdecimal() and int(asked):
        return min(int(asked), 256)
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _CPU_QUOTAS:
        with contextlib.suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names).split())
            count = min(count, math.ceil(quota / period)) if quota > 0 else count
    return count


class Worker:
    """Does some work in order on another thread, while the caller prepares more. With one core it does it at once."""

    def __init__(self, in_flight: int) -> None:
        """`submit` waits until fewer than `in_flight` are unfinished."""
        self._pool = ThreadPoolExecutor(1) if cores() > 1 else None
        self._pending: deque[Future[object]] = deque()
        self._in_flight = in_flight

    def submit(self, work: Callable[..., object], *arguments: object) -> None:
        if not self._pool:
            work(*arguments)
            return
        self._pending.append(
            self._pool.submit(self._unless_failed, self._pending[-1] if self._pending else None, work, arguments)
        )
        if len(self._pending) >= self._in_flight:
            self._pending.popleft().result()

    @staticmethod
    def _unless_failed(
        before: Future[object] | None, work: Callable[..., object], arguments: tuple[object, ...]
    ) -> None:
        if before:
            before.result()  # After a failure, kernels would write into room that was never made.
        work(*arguments)

    def wait(self) -> None:
        while self._pending:
            self._pending.popleft().result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def on_every_core(work: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Items are begun in order, and let go of when done. After a failure no more are begun."""
    waiting = deque(items)
    del items

    def keep_working() -> None:
        while True:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            try:
                work(item)
            except BaseException:
                waiting.clear()
                raise

    helpers = min(cores(), len(waiting)) - 1
    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        others = [pool.submit(keep_working) for _ in range(helpers)]
        keep_working()
        for other in others:
            other.result()


def in_parallel(*calls: Callable[[], object]) -> None:
    on_every_core(lambda call: call(), calls)


def slices(length: int, step: int) -> list[slice]:
    return [slice(at, min(at + step, length)) for at in range(0, length, step)]
