"""What a word on its own finds: each name that the timeline draws, if the word is a part of it in any case."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.draw.groups import SPANS_FOR_REQUESTS_AT_ONCE
from glviewer.core.filters import relations
from glviewer.core.filters.syntax import quoted
from glviewer.core.index import overlaps, span_kinds
from glviewer.core.index.requests import are_requests_inferred, may_have_requests, requests_of
from glviewer.core.index.stack_search import stacks_holding
from glviewer.core.index.string_search import strings_containing
from glviewer.core.model.stack_labels import reported_name
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import MAX_STATES, NO_ROW, Category, InstantKind, Role

_NAMES_SHOWN = 3
_NEAREST_SHOWN = 4
_LEAST_LIKENESS = 0.5  # difflib's ratio: two slips in a word of four letters
_MOST_COMPARED = 20_000  # names of one kind; difflib takes a tenth of a second over so many


class Found(NamedTuple):
    """The matches of one kind."""

    title: str  # "Regions"
    number: int
    noun: str  # of what is counted
    names: list[str]  # the commonest few
    filter: str  # for only these


class WordSearch:
    def __init__(self, trace: Trace, word: str) -> None:
        self._trace, self.word = trace, word
        in_strings, row = strings_containing(trace.strings, word), trace.find_row(word)
        self.rows = in_strings[trace.rows.name] | relations.marked(len(trace.rows.id), np.array([row]))
        if row != NO_ROW and trace.kind_of(row).numbered:  # `g1` does not mean the log "img1.png".
            in_strings[:] = False
        self._in_strings = in_strings
        self._states = _states_named(trace, word)
        self._stacks = stacks_holding(trace, in_strings[trace.frames.function])
        self._regions = in_strings[trace.regions.name]
        self._tasks = in_strings[trace.tasks.name]
        instants = trace.instants
        is_log = np.isin(instants.kind, (InstantKind.LOG, InstantKind.MARKER))
        self._logs = is_log & (in_strings[instants.name] | in_strings[instants.text])
        self._samples = (instants.kind == InstantKind.SAMPLE) & self._stacks[instants.stack]

    @cached_property
    def _requests(self) -> Array:
        """They are slow to infer. In a large trace whose tasks tell much the same, the user has to ask for that."""
        trace = self._trace
        is_wanted = not len(trace.tasks.id) or len(trace.spans) <= SPANS_FOR_REQUESTS_AT_ONCE
        is_function = self._stacks.any() or self.rows.any()
        if is_function and (is_wanted or are_requests_inferred(trace)) and may_have_requests(trace):
            return self._in_strings[requests_of(self._trace).name]
        return np.zeros(0, np.bool_)

    @property
    def is_named(self) -> bool:
        """Whether any text of the trace holds the word."""
        return bool(self._in_strings.any() or self._states.any())

    @cached_property
    def _census(self) -> span_kinds.Census:
        return self._trace.derived(span_kinds.census)

    @cached_property
    def _is_only_passing(self) -> bool:
        """Whether its functions are seen only as they wake another or log. Else those would drown the real matches."""
        is_elsewhere = self.rows.any() or self._samples.any()
        return bool(self._stacks.any() and not is_elsewhere and not self._census.by_stack[self._stacks].any())

    @cached_property
    def _instants(self) -> Array:
        in_passing = self._is_only_passing and self._stacks[self._trace.instants.stack]
        return self._logs | self._samples | in_passing

    @cached_property
    def found(self) -> list[Found]:
        """It reads no span but for one census of the trace, so it keeps up with typing."""
        return [each for each in self._kinds() if each.number]

    def _kinds(self) -> Iterator[Found]:
        trace, instants, pattern = self._trace, self._trace.instants, quoted("(?i)" + re.escape(self.word))

        def named(title: str, noun: str, field: str, strings: Array, number: int | None = None) -> Found:
            names = self._commonest(strings)
            test = f"= {quoted(names[0])}" if len(names) == 1 else f"~ {pattern}"
            return Found(title, len(strings) if number is None else number, noun, names, f"{field} {test}")

        for kind, rows in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
            chosen = rows.start + np.flatnonzero(self.rows[rows.start : rows.stop])
            if len(chosen) == 1 and trace.find_row(self.word) == chosen[0]:
                yield Found(kind.title, 1, "row", [trace.row_title(chosen[0])], f"row = {trace.row_name(chosen[0])}")
            elif kind.role == Role.ACTOR:
                yield named(kind.title, kind.noun, "function", trace.rows.name[chosen])
        if self._stacks.any():
            own = self._stacks & (self._census.by_stack > 0)
            yield named(
                "In stacks", "span", "stack", self._functions_of(own), int(self._census.by_stack[self._stacks].sum())
            )
            yield named(
                "CPU samples",
                "sample",
                "sample",
                self._functions_of(relations.marked(len(trace.stacks), instants.stack[self._samples])),
                int(self._samples.sum()),
            )
            if self._is_only_passing:
                count = self._census.by_waker_stack[self._stacks].sum() + self._stacks[instants.stack].sum()
                yield Found(
                    "Wakes or logs", int(count), "event", self._commonest(trace.frames.function), quoted(self.word)
                )
        if self._states.any():
            counts = self._census.by_state * self._states
            states = list(dict.fromkeys(trace.states[state].name for state in np.argsort(-counts) if counts[state]))
            choice = f"= {quoted(states[0])}" if len(states) == 1 else f"in ({', '.join(map(quoted, states))})"
            yield Found("States", int(counts.sum()), "span", states[:_NAMES_SHOWN], f"state {choice}")
        yield named("Regions", "region", "region", trace.regions.name[self._regions])
        yield named("Tasks", "task", "task", trace.tasks.name[self._tasks])
        if self._requests.any():
            yield named("Requests", "request", "request", requests_of(trace).name[self._requests])
        texts = np.where(self._in_strings[instants.name], instants.name, instants.text)
        yield named("Logs", "log", "log", texts[self._logs])

    def _functions_of(self, stacks: Array) -> Array:
        trace = self._trace
        return trace.frames.function[trace.stacks.frames[np.repeat(stacks, np.diff(trace.stacks.offsets))]]

    def _commonest(self, strings: Array) -> list[str]:
        distinct, counts = np.unique(strings[self._in_strings[strings]], return_counts=True)
        return [self._trace.strings[each] for each in distinct[np.argsort(-counts, kind="stable")[:_NAMES_SHOWN]]]

    @cached_property
    def _marked(self) -> tuple[Array, int]:
        trace = self._trace
        mask = relations.spans_of_tasks(trace, self._tasks) if self._tasks.any() else self._trace.spans.new_mask()
        if self._regions.any():
            relations.spans_of_regions(trace, self._regions, mask)
        if self._requests.any():
            mask |= relations.spans_of_requests(trace, self._requests)
        return mask, self._mark_direct(mask, self.rows)

    def _mark_direct(self, mask: Array, rows: Array) -> int:
        relations.spans_of_logs(self._trace, self._instants, mask)
        waker_stacks = self._stacks if self._is_only_passing else None
        return span_kinds.mark_spans(self._trace, mask, rows, self._states, self._stacks, waker_stacks)

    @property
    def spans(self) -> Array:
        """A mask of the spans that match, and of those within a row, region, task or request that does."""
        return self._marked[0]

    @property
    def is_whole_rows(self) -> bool:
        """Whether nothing matches outside `rows`."""
        others = self._states, self._stacks, self._regions, self._tasks, self._requests, self._logs
        return not any(each.any() for each in others) or not self._marked[1]

    def stops(self) -> Array:
        """A mask for stepping through the matches: a row, region, task or request counts once."""
        trace, mask = self._trace, self._trace.spans.new_mask()
        drawn = overlaps.region_spans(trace)
        mask[drawn[self._regions[trace.spans.link[drawn]]]] = True
        mask[trace.rows.first_span[:-1][self.rows & (np.diff(trace.rows.first_span) > 0)]] = True
        if self._requests.any():
            requests = requests_of(trace)
            starts = requests.start[self._requests]
            overlaps.mark(trace, requests.row[self._requests], starts, starts, mask)
        self._mark_direct(mask, np.zeros_like(self.rows))
        return mask


def _states_named(trace: Trace, word: str) -> Array:
    """By a part of their name, or by the whole name of their colour."""
    found, word = np.zeros(MAX_STATES, np.bool_), word.lower()
    for number, state in enumerate(trace.states):
        if state.category not in (Category.NONE, Category.REGION):
            is_colour = re.sub("[ -]", "_", word) == state.category.name.lower()
            found[number] = is_colour or word in state.name.lower() or word == reported_name(trace, number).lower()
    return found


def nearest_names(trace: Trace, word: str) -> list[str]:
    """For a word that finds nothing. Each of these finds something."""
    from difflib import get_close_matches

    names = trace.derived(_names_by_lower_case)
    return [names[each] for each in get_close_matches(word.lower()[:100], names, _NEAREST_SHOWN, _LEAST_LIKENESS)]


def _names_by_lower_case(trace: Trace) -> dict[str, str]:
    """Whole names, and the words in them."""

    def texts(strings: Array) -> Iterable[str]:
        return (trace.strings[each][:100] for each in np.flatnonzero(np.bincount(strings))[:_MOST_COMPARED].tolist())

    is_log = np.isin(trace.instants.kind, (InstantKind.LOG, InstantKind.MARKER))
    counts = trace.derived(span_kinds.census).by_state
    names = [state.name for state, count in zip(trace.states, counts, strict=False) if count and state.activity]
    names += [*texts(trace.regions.name), *texts(trace.rows.name), *texts(trace.instants.name[is_log])]
    names += map(without_package_path, texts(trace.frames.function))
    words = (word for name in names for word in re.findall(r"\w{3,}", name))
    return {name.lower(): name for name in (*words, *names) if name}
