"""Fuzzy search over rows. Names are matched once each and IDs by range, so a million rows stay instant."""

import re
import weakref

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.fuzzy import fuzzy_pattern, fuzzy_score
from glviewer.core.model.trace import Trace

_EXACT_ID = 1000
_ID_PREFIX = 400
_KIND = 310


class RowSearch:
    def __init__(self, trace: Trace) -> None:
        self._trace: Trace = weakref.proxy(trace)
        used = np.zeros(len(trace.strings), np.bool_)
        used[trace.rows.name] = True
        self._names = np.flatnonzero(used)
        lines = [trace.strings[name].lower().replace("\n", " ") for name in self._names.tolist()]
        self._text = "\n".join(lines)
        self._line_starts = np.cumsum([0] + [len(line) + 1 for line in lines])

    def find(self, query: str, limit: int) -> tuple[list[int], int]:
        """The best `limit` rows that match every word, and how many match in all."""
        count = len(self._trace.rows.id)
        total = np.zeros(count, np.int16)
        matches = np.ones(count, np.bool_)
        for word in query.lower().split()[:16]:
            scores = self._score(word[:64])
            matches &= scores > 0
            total += scores
        best: list[int] = []
        found = int(np.count_nonzero(matches))
        total[~matches] = -1
        while len(best) < min(limit, found):
            rows = np.flatnonzero(total == total.max())[: limit - len(best)]
            best += rows.tolist()
            total[rows] = -1
        return best, found

    def _score(self, word: str) -> Array:
        trace = self._trace
        found = list(fuzzy_pattern(word).finditer(self._text))
        lines = np.searchsorted(self._line_starts, [match.start() for match in found])
        by_name = np.zeros(len(trace.strings), np.int16)
        by_name[self._names[lines]] = [fuzzy_score(word, match[0], match) for match in found]
        scores = by_name.take(trace.rows.name)
        for kind, rows in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
            of_kind = scores[rows.start : rows.stop]
            digits = word.removeprefix(kind.prefix)
            if word == kind.prefix or kind.noun.startswith(word) or kind.title.lower().startswith(word):
                np.maximum(of_kind, _EXACT_ID if word == kind.prefix and not kind.numbered else _KIND, out=of_kind)
            elif kind.numbered and re.fullmatch("[0-9]{1,18}", digits):
                ids = trace.rows.id[rows.start : rows.stop]
                number = int(digits)
                for more in range(19 - len(digits) if number else 1):
                    first, stop = np.searchsorted(ids, [number * 10**more, (number + 1) * 10**more])
                    of_kind[first:stop] = _ID_PREFIX if more else _EXACT_ID
        return scores
