"""Which events a damaged log lacks. Each capability has its own buffer, so each loses its own stretch of time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from glviewer.core.base.arrays import Array, record_type
from glviewer.core.base.units import counted, format_time
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.fields import SIZE_OF_SORT, placed_fields
from glviewer.core.formats.ghc.framing import NEVER
from glviewer.core.formats.ghc.index import LogIndex
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.model.trace import Damage

# A capability's events are missing after `since`, up to `until`.
HOLE = record_type(capability="i8", since="i8", until="i8")
_BEGINNING = -1
_MAX_NAMED = 8  # More would bury the other warnings.
_LONGEST_JOINT_FLUSH = 50 * 10**6  # One flush writes every capability's buffer within this time.
_MOST_CAPABILITIES = 1024  # A higher count is taken for garbage.
# The fields that name a capability, and those that count them.
_NAMING = {spec.MIGRATE_THREAD: "to", spec.WAKE_THREAD: "on", spec.CREATE_CAPABILITY: "cap"}
_COUNTING = {spec.STARTUP: "capabilities", spec.GC_STATISTICS: "threads"}


def holes_in(index: LogIndex, end: int) -> Array:
    """HOLE records, which may overlap. `end` is the log's."""
    found = [hole for hole in _holes(index, end) if hole[0] != spec.NO_CAPABILITY] if index.warnings else []
    holes = np.zeros(len(found), HOLE)
    holes["capability"], holes["since"], holes["until"] = np.array(found, np.int64).reshape(-1, 3).T
    return holes


def _holes(index: LogIndex, end: int) -> Iterator[tuple[int, int, int]]:
    runs = index.runs
    first_event = index.runs["began"].min()
    last_event = index.runs["ended"].max()
    known_until: dict[int, int] = {}
    sealed: dict[int, bool] = {}  # whether its last block so far is whole
    suspects: set[int] = set()  # Their next block may be the lost one.
    lost_blocks = False
    for place, run in enumerate(runs):
        capability = int(run["capability"])
        if run["after_loss"]:
            suspects.update(known_until)
            lost_blocks = True
        if run["opens"] and capability in suspects:
            suspects.discard(capability)
            yield capability, known_until[capability], run["opened"]
        elif lost_blocks and capability not in known_until and run["opened"] > first_event:
            yield capability, _BEGINNING, run["opened"]
        last = run["latest"] if run["events"] else max(known_until.get(capability, 0), run["opened"])
        sealed[capability] = not run["broken"] and last <= run["closed"] <= end
        known_until[capability] = int(run["closed"] if sealed[capability] else last)
        if run["broken"]:
            resumes = place + 1 < len(runs) and not runs[place + 1]["opens"] and runs[place + 1]["events"]
            yield capability, known_until[capability], runs[place + 1]["earliest"] if resumes else run["closed"]
    for capability in suspects if index.ended else known_until:
        # At exit, and in a flush on request, the capabilities stand still and are written out one after another.
        if not (sealed[capability] and known_until[capability] >= max(last_event, end - _LONGEST_JOINT_FLUSH)):
            yield capability, known_until[capability], NEVER
    if lost_blocks or not index.ended:
        for capability in sorted(_capabilities_mentioned(index) - known_until.keys()):
            yield capability, _BEGINNING, NEVER


def _capabilities_mentioned(index: LogIndex) -> set[int]:
    """The events that create them are written last of all, so a cut log has only the others' word for them."""
    found: set[int] = set()
    for events in index.in_steps(index.runs):
        for kind, name in (_NAMING | _COUNTING).items():
            at, size = next((at, SIZE_OF_SORT[field.sort]) for at, field in placed_fields(kind) if field.name == name)
            payload, sizes = payloads_of(index.data, index.header.sizes, events.offset[events.kind == kind])
            numbers = numbers_in(index.data, size)[payload[sizes >= at + size] + at]
            numbers = numbers[numbers <= _MOST_CAPABILITIES]
            found.update(range(numbers.max(initial=0)) if kind in _COUNTING else np.unique(numbers).tolist())
    return found


def damage_of(holes: Array, start: int, end: int) -> list[Damage]:
    """The longest stretches each get a warning, and one more covers the rest."""
    longest: dict[tuple[int, int], int] = {}
    for capability, since, until in holes[["capability", "since", "until"]].tolist():
        since = max(since, start)
        until = min(until, end)
        if since < until:
            longest[capability, since] = max(until, longest.get((capability, since), 0))
    owners = defaultdict(list)
    for (capability, since), until in longest.items():
        owners[since, until].append(capability)
    stretches = sorted(owners, key=lambda stretch: stretch[0] - stretch[1])
    found = []
    for since, until in sorted(stretches[:_MAX_NAMED]):
        who = _named(owners[since, until])
        if (since, until) == (start, end):
            text = f"The events of {who} are missing from start to end. Threads that were there are shown as unknown."
        else:
            text = f"Events of {who} may be missing {_between(since, until)}."
        found.append(Damage(text, since, until))
    if rest := stretches[_MAX_NAMED:]:
        since = min(since for since, _ in rest)
        until = max(until for _, until in rest)
        who = _named(capability for stretch in rest for capability in owners[stretch])
        where = f"in {counted(len(rest), 'more place')} {_between(since, until)}"
        found.append(Damage(f"Events of {who} may be missing {where}.", since, until))
    return found


def _between(since: int, until: int) -> str:
    return f"from {format_time(since, 1000)} to {format_time(until, 1000)}"


def _named(capabilities: Iterable[int]) -> str:
    *others, last = map(str, sorted(set(capabilities)))
    return f"capabilities {', '.join(others)} and {last}" if others else f"capability {last}"
