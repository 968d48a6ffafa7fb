"""The signals that ask the program to end."""

import signal


def ending_signals() -> list[signal.Signals]:
    """Ctrl+C, `kill` and a closed terminal, without those that `nohup` or the like has turned off."""
    numbers = (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name))
    return [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]
