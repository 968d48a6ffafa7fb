"""Seconds of a made-up Go service, whose tasks are called "order"."""

from glviewer.core.formats.go import spec
from tests.core.formats.go.builder import Generation, running

SECOND, MILLISECOND = 10**9, 10**6
_APART = 5 * MILLISECOND


def second(number, quick=150, begins=(), ends=()):
    """Generation `number`, from 1, with so many tasks of 1 ms. Others begin and end at (ID, milliseconds into it)."""
    start = (number - 1) * SECOND
    begun = [(1000 * number + at, start + 100 + at * _APART) for at in range(quick)]
    ended = [(task, time + MILLISECOND) for task, time in begun]
    begun += [(task, start + time * MILLISECOND) for task, time in begins]
    ended += [(task, start + time * MILLISECOND) for task, time in ends]
    events = [(time, spec.TASK_BEGIN, task, 0, "order", ["main.serve"]) for task, time in begun]
    events += [(time, spec.TASK_END, task, 0) for task, time in ended]
    made = Generation(number, start, start + SECOND)
    made.thread(7, *running(start, 0, 1, 7), *sorted(events), (start + SECOND, spec.HEAP_ALLOC, number))
    return b"".join(made.parts())


def slow_second(number, first_id=1):
    """It also has twenty tasks of 200 ms."""
    tasks = range(first_id, first_id + 20)
    return second(number, begins=[(task, 300) for task in tasks], ends=[(task, 500) for task in tasks])
