"""Heap profiles: how many bytes each band of the live heap held at each census."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.availability import has_heap_profile
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import summed
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.counters import CENSUS_KINDS, census_columns
from glviewer.core.formats.ghc.fields import Value, place_in_source
from glviewer.core.formats.ghc.index import LogIndex
from glviewer.core.formats.ghc.stored import definition, index_of, shared_events
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace

_BAND_AT = 9  # in an entry's payload: after the profile's number and the bytes
# Closure types, by the names in a census and then by the numbers in an info table.
_THUNKS = ("THUNK", "AP_STACK")
_THUNK_NUMBERS = {str(number) for number in (*range(15, 23), 24, 26)}


class Band(NamedTuple):
    label: str
    source: str = ""  # `Main.hs:12:3-40`
    details: str = ""  # of an info table: its type, and the binding that it is in
    is_thunk: bool = False

    @property
    def short_label(self) -> str:
        """Without the package in `containers-0.6.7:Data.Map.Internal.Bin`."""
        return re.sub(r"^[a-z][\w.-]*:(?=[A-Z])", "", self.label)

    @property
    def site(self) -> Frame | None:
        place = place_in_source(self.source)
        return Frame(self.label, *place) if place[1] else None


class Trends(NamedTuple):
    """Bytes for each band, over some censuses."""

    growth: Array  # the rise of the straight line that fits best, so that no single census decides it
    first: Array
    last: Array
    peak: Array


@dataclass(frozen=True, eq=False)
class HeapProfile:
    """An entry for each band that a census found, sorted by census and band."""

    breakdown: str  # "closure type"
    bands: list[Band]
    time: Array  # of each census
    census: Array
    band: Array
    size: Array

    @cached_property
    def empty_fields(self) -> list[str]:
        """Of `Band`: those that this kind of profile does not fill."""
        return [field for field in ("source", "details") if not any(getattr(band, field) for band in self.bands)]

    def totals(self) -> Array:
        return summed(self.census, self.size, len(self.time))

    def censuses_between(self, start: int, end: int) -> range:
        return range(np.searchsorted(self.time, start), np.searchsorted(self.time, end, "right"))

    def trends(self, censuses: range) -> Trends:
        count = len(self.bands)
        entries = slice(*np.searchsorted(self.census, [censuses.start, censuses.stop]))
        census = self.census[entries] - censuses.start
        band = self.band[entries]
        size = self.size[entries]
        time = self.time[censuses.start : censuses.stop]
        fitted = time[: _before_winding_down(summed(census, size, len(time)))]
        weight = np.zeros(len(time))
        if len(fitted):
            centred = fitted - fitted.mean()
            weight[: len(fitted)] = centred * np.ptp(fitted) / max(float(np.square(centred).sum()), 1)
        first, last = (summed(band[census == end], size[census == end], count) for end in (0, len(censuses) - 1))
        peak = np.zeros(count, np.int64)
        np.maximum.at(peak, band, size)
        return Trends(np.rint(np.bincount(band, weight[census] * size, count)).astype(np.int64), first, last, peak)

    def stacked(self, bands: Array) -> Array:
        """Bytes as [band, census] for these bands, and then for all the others together."""
        place = np.full(len(self.bands), len(bands))
        place[bands] = np.arange(len(bands))
        cells = place[self.band] * len(self.time) + self.census
        return summed(cells, self.size, (len(bands) + 1) * len(self.time)).reshape(len(bands) + 1, len(self.time))


def _before_winding_down(totals: Array) -> int:
    """How many censuses there are without the last few, if those caught the program letting go of its data."""
    full = np.flatnonzero(2 * totals >= totals.max(initial=0))
    stop = int(full[-1]) + 1 if len(full) else 0
    return stop if len(totals) - stop <= max(len(totals) // 4, 1) and stop > 1 else len(totals)


def heap_profile(trace: Trace) -> HeapProfile:
    return trace.derived(_heap_profile)


def _heap_profile(trace: Trace) -> HeapProfile:
    if not has_heap_profile(trace):
        return HeapProfile("", [], *np.zeros((4, 0), np.int64))
    index = index_of(trace)
    time, begins, size, offset = census_columns(index.data, index.header, shared_events(index, CENSUS_KINDS))
    begun = np.cumsum(begins)
    entries = np.flatnonzero((begins == 0) & (begun > 0))
    times, census = np.unique(time[begins != 0][begun[entries] - 1], return_inverse=True)
    bands, band = _bands_of(index, offset[entries])
    cells, cell = np.unique(census * len(bands) + band, return_inverse=True)
    breakdown = str(definition(trace, spec.HEAP_PROFILE_BEGIN).get("breakdown", ""))
    census, band = np.divmod(cells, max(len(bands), 1))
    return HeapProfile(breakdown, bands, times, census, band, summed(cell, size[entries], len(cells)))


def _bands_of(index: LogIndex, entries: Array) -> tuple[list[Band], Array]:
    """The distinct bands, and each entry's. Only the first entry of a band is decoded."""
    payload, size = payloads_of(index.data, index.header.sizes, entries)
    view = index.data.data
    firsts = dict[bytes, int]()
    extents = zip(entries.tolist(), (payload + _BAND_AT).tolist(), (payload + size).tolist(), strict=True)
    first = np.array([firsts.setdefault(bytes(view[at:stop]), entry) for entry, at, stop in extents], np.int64)
    first, which = np.unique(first, return_inverse=True)
    centres = _Definitions(index, spec.COST_CENTRE, 4)
    tables = _Definitions(index, spec.INFO_TABLE, 8)
    numbers: dict[Band, int] = {}
    bands = (_band(index.fields_at(entry), centres, tables) for entry in first.tolist())
    number = np.array([numbers.setdefault(band, len(numbers)) for band in bands], np.int64)
    return list(numbers), number[which]


class _Definitions:
    """Events by the number that their payload begins with."""

    def __init__(self, index: LogIndex, kind: int, size: int) -> None:
        offsets = shared_events(index, [kind]).offset
        payload, sizes = payloads_of(index.data, index.header.sizes, offsets)
        numbers = numbers_in(index.data, size)[payload[sizes >= size]]
        self._index = index
        self._offsets = dict(zip(numbers.tolist(), offsets[sizes >= size].tolist(), strict=True))

    def __getitem__(self, number: int) -> dict[str, str]:
        fields = self._index.fields_at(self._offsets[number]) if number in self._offsets else {}
        return {name: str(value) for name, value in fields.items()}


def _band(entry: dict[str, Value], centres: _Definitions, tables: _Definitions) -> Band:
    if isinstance(stack := entry.get("stack"), list):
        path = [centres[int(number)] or {"label": str(number)} for number in stack]
        names = [_qualified(centre) if depth == 0 else centre.get("label", "") for depth, centre in enumerate(path)]
        return Band("/".join(names), _place(path[0])) if path else Band("MAIN")
    label = str(entry.get("label", ""))
    if not re.fullmatch(r"0x[0-9a-f]+|[0-9A-F]{16}", label) or not (table := tables[int(label, 16)]):
        return Band(label, is_thunk=label.startswith(_THUNKS))
    details = " in ".join(filter(None, (table.get("type"), _qualified(table))))
    return Band(table.get("name") or label, _place(table), details, table.get("closure") in _THUNK_NUMBERS)


def _qualified(defined: dict[str, str]) -> str:
    return ".".join(dict.fromkeys(filter(None, (defined.get("module"), defined.get("label")))))


def _place(defined: dict[str, str]) -> str:
    """GHC writes `<built-in>` and the like where there is none."""
    location = defined.get("location", "")
    return "" if location.startswith("<") else location
