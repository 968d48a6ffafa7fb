"""What must be known of a log before its first event is read: what it leaves out, and which capabilities exist when."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.counters import sum_of_latest
from glviewer.core.formats.ghc.framing import NEVER
from glviewer.core.formats.ghc.index import LogIndex
from glviewer.core.formats.ghc.stored import shared_events
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.model.trace import Counter

_OF_THE_SCHEDULER = (spec.CREATE_THREAD, spec.RUN_THREAD, spec.STOP_THREAD, spec.THREAD_LABEL, spec.CREATE_TASK)
_OF_THE_COLLECTOR = (spec.GC_START, spec.GC_END, spec.HEAP_PARAMETERS)


class Survey(NamedTuple):
    logs_scheduler: bool
    logs_collector: bool
    capabilities: Array  # their numbers
    late: Array  # those of them that `setNumCapabilities` added
    in_use: Counter


def survey(index: LogIndex) -> Survey:
    events = shared_events(index, (*spec.CAPABILITY_CHANGES, spec.RUNTIME_NAME))
    named_at = int(events.time[events.kind == spec.RUNTIME_NAME].min(initial=NEVER))  # The runtime has started.
    payload, size = payloads_of(index.data, index.header.sizes, events.offset)
    is_change = (events.kind != spec.RUNTIME_NAME) & (size >= 2)
    changes = events.take(is_change)
    numbers = numbers_in(index.data, 2)[payload[is_change]].astype(np.int64)
    capabilities = np.setdiff1d(np.append(index.blocks["capability"], numbers), spec.NO_CAPABILITY)
    is_creation = changes.kind == spec.CREATE_CAPABILITY
    late = np.setdiff1d(numbers[is_creation], numbers[is_creation & (changes.time <= named_at)])
    early = np.setdiff1d(capabilities, late)
    exists = np.append(np.ones(len(early), np.int64), changes.kind != spec.DISABLE_CAPABILITY)
    time = np.append(np.zeros_like(early), changes.time)
    count = sum_of_latest(np.append(early, numbers), exists)
    kept = slice(max(len(early) - 1, 0), None)
    in_use = Counter("capabilities", "", "count", time[kept], count[kept])
    return Survey(*_logged(index, named_at < NEVER), capabilities, late, in_use)


def _logged(index: LogIndex, has_definitions: bool) -> tuple[bool, bool]:
    """Definitions are written last. A log that lacks them is cut short, and may have lost all events of one class."""
    scheduler = collector = False
    for events in index.in_steps(index.runs):
        scheduler = scheduler or bool(np.isin(events.kind, _OF_THE_SCHEDULER).any())
        collector = collector or bool(np.isin(events.kind, _OF_THE_COLLECTOR).any())
        if (scheduler and collector) or ((scheduler or collector) and not has_definitions):
            return True, True
    return scheduler, collector
