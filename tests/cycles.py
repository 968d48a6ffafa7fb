"""Checks that memory comes back by reference counts alone, without waiting for the garbage collector."""

import contextlib
import gc
import weakref


@contextlib.contextmanager
def no_collector():
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def watch(trace):
    """Weak references to a trace and its large columns."""
    return [weakref.ref(each) for each in (trace, trace.spans, trace.spans.tables.pieces, trace.rows.id)]


def assert_freed(references):
    assert not any(each() is not None for each in references), f"In reference cycles: {_in_cycles(references)}"


def _in_cycles(references):
    """The names of what lies on a cycle of garbage that leads to the watched objects."""
    gc.set_debug(gc.DEBUG_SAVEALL)
    watched = {id(each()) for each in references}
    gc.collect()
    gc.set_debug(0)
    garbage = {id(each): each for each in gc.garbage}
    gc.garbage.clear()
    targets = {key: set(map(id, gc.get_referents(each))) for key, each in garbage.items()}
    holders = set()
    while more := {key for key in targets.keys() - holders if targets[key] & watched or targets[key] & holders}:
        holders |= more
    while ends := {key for key in holders if not targets[key] & holders}:
        holders -= ends
    return sorted({getattr(garbage[key], "__qualname__", type(garbage[key]).__name__) for key in holders})
