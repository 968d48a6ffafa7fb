"""Work on more than one core. Only worth it for kernels and numpy calls, which release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def run_pipeline(items: Iterable[Item], consume: Callable[[Item], None], in_flight: int) -> None:
    """Make the items on this thread and consume them, in order, on another. At most `in_flight` are in use at once."""
    with ThreadPoolExecutor(1) as pool:
        pending: deque[Future[None]] = deque()
        for item in items:
            pending.append(pool.submit(consume, item))
            if len(pending) == in_flight:
                pending.popleft().result()
        for future in pending:
            future.result()


def in_parallel(first: Callable[[], object], second: Callable[[], object]) -> None:
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        first()
        other.result()
