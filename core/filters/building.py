"""Filters written for the user, from the thing that they clicked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from glviewer.core.filters.syntax import Joined, field_text, parse, quoted
from glviewer.core.index import scoping
from glviewer.core.model.stack_labels import tags_of_span, user_frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, WOKEN, InstantKind, Role
from glviewer.core.tables.columns import Subject
from glviewer.core.tables.metadata import Mapping, column_of


class Offer(NamedTuple):
    title: str
    filter: str


def narrowed(current: str, further: str) -> str:
    """A filter for what matches both."""

    def operand(source: str) -> str:
        node = parse(source)
        return f"({source})" if isinstance(node, Joined) and node.word == "or" else source

    if not current.strip() or not further.strip():
        return current.strip() or further.strip()
    return f"{operand(current.strip())} and {operand(further.strip())}"


def subjects_at(trace: Trace, row: int, span: int | None, instant: int | None) -> list[tuple[Subject, int]]:
    """The region and the task that a row, span or log stands for or belongs to."""
    region = None if span is None else trace.region_of(span)
    task, task_rows = NO_TASK, trace.rows_of(Role.TASK)
    if instant is not None:
        task = int(trace.instants.task[instant])
    elif row in task_rows:
        task = row - task_rows.start
    elif region is not None:
        task = int(trace.regions.task[region])
    found = [] if region is None else [(Subject.REGION, region)]
    return found + [(Subject.TASK, task)] * (task != NO_TASK)


def offers_for(
    trace: Trace, row: int, span: int | None, instant: int | None, mappings: Sequence[Mapping] = ()
) -> list[list[Offer]]:
    """In groups. Each matches the thing itself, apart from those about a row's wake-ups."""
    row = row if span is None else trace.owner_of(span)
    subjects = subjects_at(trace, row, span, instant)
    groups = (
        _of_log(trace, instant) if instant is not None else (),
        _of_span(trace, span, not subjects) if span is not None else (),
        (offer for subject, index in subjects for offer in _of_annotation(trace, subject, index, mappings)),
        _of_row(trace, row),
    )
    return [offers for group in groups if (offers := list(dict.fromkeys(group)))]


def _rounded_down(nanoseconds: int) -> str:
    """To two digits."""
    step = 10 ** max(0, len(str(nanoseconds)) - 2)
    units = (10**9, "s"), (10**6, "ms"), (10**3, "us")
    size, unit = next((pair for pair in units if nanoseconds >= pair[0]), (1, "ns"))
    return f"{nanoseconds // step * step / size:.10g}{unit}"


def _of_span(trace: Trace, span: int, is_state: bool) -> Iterator[Offer]:
    start, end = trace.extent_of(span)
    if is_state:
        state = f"state = {quoted(trace.state_of(span).name)}"
        yield Offer("Spans in this state", state)
        yield Offer("Rows that are ever in this state", f"has {state}")
    yield Offer("Spans at least this long", f"duration >= {_rounded_down(end - start)}")
    if not is_state:
        return
    for tag in tags_of_span(trace, span):
        yield Offer(f"Spans tagged {tag}", f"tag = {quoted(tag)}")
    if not trace.spans.flags[span] & WOKEN and (frame := user_frame(trace, trace.spans.stack[span])):
        yield Offer("Spans from this call site", f"site = {quoted(frame.function)}")
    for title, field, rows_of in (("run on", "processor", scoping.processors), ("woken by", "waker", scoping.wakers)):
        if (other := int(rows_of(trace, np.array([span]))[0])) != NO_ROW:
            yield Offer(f"Spans {title} {trace.row_name(other)}", f"{field} = {trace.row_name(other)}")


def _of_log(trace: Trace, instant: int) -> Iterator[Offer]:
    instants = trace.instants
    if instants.kind[instant] in (InstantKind.LOG, InstantKind.MARKER):
        for field, string in (("category", instants.name[instant]), ("message", instants.text[instant])):
            if string:
                yield Offer(f"Rows that log this {field}", f"has log({field} = {quoted(trace.strings[string])})")


def _of_annotation(trace: Trace, subject: Subject, index: int, mappings: Sequence[Mapping]) -> Iterator[Offer]:
    if subject == Subject.REGION:
        yield Offer("Regions of this name", f"region = {quoted(trace.strings[trace.regions.name[index]])}")
    else:
        yield Offer("This task", f"task = {trace.tasks.id[index]}")
        yield Offer("Tasks of this name", f"task = {quoted(trace.strings[trace.tasks.name[index]])}")
    for mapping in mappings:
        if (cell := column_of(trace, subject, mapping).cells(np.array([index]))[0]) is not None:
            value = quoted(cell) if isinstance(cell, str) else cell
            yield Offer(f"The same {mapping.field}", f"{field_text(mapping.field)} = {value}")


def _of_row(trace: Trace, row: int) -> Iterator[Offer]:
    name, kind = trace.row_name(row), trace.kind_of(row)
    if kind.role in (Role.GC, Role.STOP_THE_WORLD):
        yield Offer(f"Spans during {'GC' if kind.role == Role.GC else 'stop-the-world pauses'}", f"during {name}")
    elif kind.role != Role.TASK:
        yield Offer(f"This {kind.noun}", f"row = {name}")
    if kind.role == Role.PROCESSOR:
        yield Offer(f"Rows that ran on {name}", f"has processor = {name}")
    if kind.role == Role.ACTOR:
        if trace.rows.name[row]:
            yield Offer(f"{kind.title} of this function", f"function = {quoted(trace.strings[trace.rows.name[row]])}")
        yield Offer(f"{name} and those it interacts with", f"(row = {name} or interacts_with {name})")
        yield Offer(f"{kind.title} that wake {name}", f"wakes {name}")
        yield Offer(f"{kind.title} that {name} wakes", f"woken_by {name}")
