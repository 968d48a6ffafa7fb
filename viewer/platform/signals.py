"""The signals that ask the program to end."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType


def ending_signals() -> list[signal.Signals]:
    """Ctrl+C, `kill` and a closed terminal, without those that `nohup` or the like has turned off."""
    numbers = (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name))
    return [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]


@contextlib.contextmanager
def on_ending_signals(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    numbers = ending_signals() if threading.current_thread() is threading.main_thread() else []
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
