"""Finds the work that logged an ID of a distributed trace: a span's, a request's, or any other."""

import re
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import counted
from glviewer.core.index.requests import request_at
from glviewer.core.index.string_search import strings_containing
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_TASK, InstantKind, Role
from glviewer.core.tables.metadata import enclosing_regions

_WORD_WITH_DIGIT = re.compile(r"(?=.*\d)[\w.:-]{1,128}", re.ASCII)
_SHORTEST_IN_SEARCH = 6  # characters. A shorter word is more likely a status, a port or a count.


class Holder(NamedTuple):
    subject: Subject
    is_labelled: bool  # Its log's category says that it is a span's ID.
    is_whole_message: bool
    others: int  # further tasks or rows that logged it as clearly

    @property
    def caveats(self) -> list[str]:
        return [f"The ID was also logged in {counted(self.others, 'other place')}."] if self.others else []

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """Where several traces have the ID, the largest is the best."""
        is_uncut = not self.subject.flags & (CUT_START | CUT_END)
        return self.is_labelled, self.is_whole_message, is_uncut, self.subject.duration


def spellings_of(span_id: str) -> set[str]:
    """In lower case. A 64-bit number may be given, and logged, in decimal or in hexadecimal."""
    if not (text := span_id.strip().strip("\"'").lower()):
        raise TraceError("The span ID is empty. Give one in decimal, in 0x form, or as it was logged.")
    numbers = [int(text)] if re.fullmatch("[0-9]{1,20}", text) else []
    if re.fullmatch("0x[0-9a-f]{1,16}|[0-9a-f]{16}", text):
        numbers.append(int(text, 16))
    return {text, *(form.format(each) for each in numbers for form in ("{}", "{:016x}", "{:#x}", "{:#018x}"))}


def holder_of(trace: Trace, span_id: str) -> Holder | None:
    """The clearest logs of the ID count. Of several tasks with those, it is the longest, which is the outermost."""
    instants = trace.instants
    logs, is_whole_message = _logs_with(trace, spellings_of(span_id))
    if not len(logs):
        return None
    labelled = [name for name in np.unique(instants.name[logs]).tolist() if "span" in trace.strings[name].lower()]
    logs = logs[np.isin(instants.name[logs], labelled)] if labelled else logs
    tasks = np.unique(instants.task[logs])
    if len(tasks := tasks[tasks != NO_TASK]):
        longest = int(tasks[np.argmax(trace.tasks.end[tasks] - trace.tasks.start[tasks])])
        return Holder(subjects.of_task(trace, longest), bool(labelled), is_whole_message, len(tasks) - 1)
    others = len(np.unique(instants.row[logs])) - 1
    return Holder(_around(trace, int(logs[0])), bool(labelled), is_whole_message, others)


def required_holder(trace: Trace, span_id: str) -> Holder:
    if not (holder := holder_of(trace, span_id)):
        raise TraceError(f"No log in this trace has the ID {span_id!r}.")
    return holder


def pasted_id(trace: Trace, word: str) -> Subject | None:
    """What a word in a search box stands for, if it can hardly be meant as anything but an ID."""
    if not _WORD_WITH_DIGIT.fullmatch(word := word.strip()):
        return None
    try:
        holder = holder_of(trace, word)
    except TraceError:
        return None
    if holder and (holder.is_labelled or (len(word) >= _SHORTEST_IN_SEARCH and not holder.others)):
        return holder.subject
    return None


def _logs_with(trace: Trace, spellings: set[str]) -> tuple[Array, bool]:
    """Those whose whole message is a spelling and True, or else those that have one as a word and False."""
    strings, instants = trace.strings, trace.instants
    logs = np.flatnonzero(instants.kind == InstantKind.LOG)
    if not len(logs):
        return logs, False
    sizes = np.diff(strings.offsets)
    is_whole = np.zeros(len(strings), bool)
    has_part = np.zeros(len(strings), bool)
    for spelling in spellings:
        has_part |= (holds := strings_containing(strings, spelling))
        is_whole |= holds & (sizes == len(spelling.encode(errors="replace")))
    if len(whole := logs[is_whole[instants.text[logs]]]):
        return whole, True
    logs = logs[has_part[instants.text[logs]]]
    # A number's digits are no word within a decimal fraction or an address.
    word = re.compile(rf"(?<![a-z\d])(?<!\d\.)({'|'.join(map(re.escape, spellings))})(?![a-z\d]|\.\d)", re.IGNORECASE)
    texts = [text for text in np.unique(instants.text[logs]).tolist() if word.search(strings[text])]
    return logs[np.isin(instants.text[logs], texts)], False


def _around(trace: Trace, log: int) -> Subject:
    """For a log outside any task: its request, or else its region, or else its actor."""
    row = int(trace.instants.row[log])
    time = int(trace.instants.time[log])
    if row in trace.rows_of(Role.ACTOR) and (request := request_at(trace, row, time)) is not None:
        return subjects.of_request(trace, request)
    if (region := int(enclosing_regions(trace)[log])) >= 0:
        return subjects.of_region(trace, region)
    return subjects.of_row(trace, row)
