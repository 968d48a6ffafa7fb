"""Keeps what stays the same from one frame to the next."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


class Reuse:
    """A value lasts until a frame goes by without asking for it. All that it depends on must be in its key."""

    def __init__(self) -> None:
        self._before: dict[Hashable, Any] = {}
        self._now: dict[Hashable, Any] = {}
        self._look: object = None

    def begin_frame(self, look: object) -> None:
        """`look` is what every value may depend on, and no key needs to repeat."""
        self._before, self._now, self._look = self._now if look == self._look else {}, {}, look

    def clear(self) -> None:
        self._before, self._now = {}, {}

    def get(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        if (value := self._now.get(key)) is None:
            value = self._before.get(key)
            value = self._now[key] = work_out() if value is None else value
        return cast(Value, value)
