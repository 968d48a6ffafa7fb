"""Lets a reader decode on one core while it builds the model on another."""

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
