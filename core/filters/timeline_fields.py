"""The fields of rows and of spans."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from glviewer.core.base.arrays import Array, in_range
from glviewer.core.filters import relations
from glviewer.core.filters.fields import (
    NUMBER_OPERATORS,
    RELATION_OPERATORS,
    Domain,
    Field,
    LazyMask,
    Lift,
    Target,
    Test,
    column_field,
    distinct_texts,
    joined,
    number_field,
    relation,
    sliced,
    text_field,
    through,
    verdicts,
)
from glviewer.core.filters.stack_fields import stack_fields
from glviewer.core.filters.syntax import HAS, WORD_FIELD, Comparison, Nested
from glviewer.core.filters.values import Matches
from glviewer.core.filters.words import WordSearch
from glviewer.core.index import overlaps, scoping
from glviewer.core.model.stack_labels import reported_name
from glviewer.core.model.totals import time_by_activity
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, MAX_STATES, WOKEN, Activity, Category, InstantKind, Role
from glviewer.core.tables import trace_columns
from glviewer.core.tables.columns import Column, Unit
from glviewer.core.tables.metadata import Mapping


def is_row_name(trace: Trace, text: str) -> bool:
    """Whether it has the form of one. A filter may name a row that this trace lacks."""
    numbered = "|".join(re.escape(kind.prefix) for kind in trace.row_kinds if kind.numbered)
    plain = [kind.prefix for kind in trace.row_kinds if not kind.numbered]
    return text.lower() in ("gc", "stw", *plain) or bool(re.fullmatch(rf"({numbered})-?\d+", text.lower()))


def lifting(trace: Trace, convert: Callable[[Trace, Array], Array]) -> Lift:
    return lambda mask: sliced(lambda: convert(trace, mask()))


class Domains(Protocol):
    """What these fields need of the language, to reach from rows and spans to other things."""

    trace: Trace
    mappings: tuple[Mapping, ...]
    span_target: Target
    task_target: Target
    region_target: Target
    request_target: Target
    log_target: Target
    rows: Callable[[], Domain]
    spans: Callable[[], Domain]
    search: Callable[[str], WordSearch]

    def row_target(self, role: Role = Role.ACTOR) -> Target: ...
    def during(self, start: Array, end: Array) -> Field: ...


def row_fields(language: Domains) -> dict[str, Field]:
    trace, rows = language.trace, language.trace.rows
    actors, count = trace.rows_of(Role.ACTOR), len(trace.rows.id)
    totals = functools.cache(lambda: time_by_activity(trace, range(count), trace.start, trace.end))

    def is_actor(part: slice) -> Array:
        positions = np.arange(part.start, part.stop)
        return in_range(positions, actors)

    def named(node: Comparison | Nested) -> Test:
        if isinstance(node, Comparison) and node.operator.text in ("=", "") and is_row_name(trace, node.value.text):
            return sliced(lambda: relations.marked(count, np.array([trace.find_row(node.value.text)])))
        return sliced(language.row_target().mask_of(node))

    def interaction(help: str, wake_them: bool, woken_by_them: bool) -> Field:
        convert = functools.partial(relations.interacting, wake_them=wake_them, woken_by_them=woken_by_them)
        return relation(help, language.row_target(), lifting(trace, convert))

    def total(activity: Activity) -> Field:
        return number_field(f"its total time {activity.name.lower()}", Unit.DURATION, lambda p: totals()[activity, p])

    name = column_field(trace_columns.text_column(trace, "name", rows.name), "its function, label or task name")
    fields = {
        "function": Field(
            "the function that it was started with, or its label",
            lambda node: joined("and", [is_actor, name.compile(node)]),
            ("~", "=", "!~", "!=", "in"),
            functools.cache(lambda: distinct_texts(rows.name[actors.start : actors.stop], trace.strings.__getitem__)),
        ),
        "row": Field("a row by name, such as g17", named, RELATION_OPERATORS, inside=language.rows),
        "id": column_field(Column("id", Unit.ID, rows.id), "the row's number"),
        "kind": column_field(
            Column("kind", Unit.TEXT, rows.kind, lambda kind: trace.row_kinds[kind].noun), "the kind of row"
        ),
        "name": name,
        HAS: _has_field(language),
        "wakes": interaction("rows that wake or create these", True, False),
        "woken_by": interaction("rows that these wake or create", False, True),
        "interacts_with": interaction("rows that wake these or are woken by them", True, True),
        "parent": relation("its creator or parent task", language.row_target(), through(rows.parent.__getitem__)),
        **{activity.name.lower(): total(activity) for activity in trace_columns.ACTIVITIES},
    }
    fields["span"] = Field("rows with a span that matches", fields[HAS].compile, ("(",), inside=language.spans)
    if kind := trace.kind_with(Role.ACTOR):

        def only_actors(mask: LazyMask) -> Test:
            return joined("and", [is_actor, sliced(mask)])

        fields.setdefault(kind.noun, relation(f"a {kind.noun} by its number", language.row_target(), only_actors))
    return fields


def _has_field(language: Domains) -> Field:
    trace = language.trace
    direct = {
        "task": (language.task_target, relations.rows_of_tasks),
        "region": (language.region_target, relations.rows_of_regions),
        "request": (language.request_target, relations.rows_of_requests),
        "log": (language.log_target, relations.rows_of_logs),
    }
    for mapping in language.mappings:  # A log category may be called `request`, and then that is meant.
        direct.pop(mapping.field, None)

    def compile(node: Comparison | Nested) -> Test:
        while isinstance(node, Nested) and isinstance(node.inner, Nested) and node.inner.field.text == "span":
            node = node.inner
        inner = node.inner if isinstance(node, Nested) else None
        if isinstance(inner, Comparison | Nested) and inner.field.text in direct:
            target, convert = direct[inner.field.text]
            return lifting(trace, convert)(target.mask_of(inner))
        return lifting(trace, overlaps.rows_showing)(language.span_target.mask_of(node))

    return Field("rows with a span, region, task or log that matches", compile, (), inside=language.spans)


def span_fields(language: Domains) -> dict[str, Field]:
    trace, spans = language.trace, language.trace.spans

    def starts(part: slice) -> Array:
        return spans.start[part]

    def ends(part: slice) -> Array:
        following = spans.start[part.start + 1 : part.stop + 1]
        return following if part.stop < len(spans) else np.append(following, trace.end)

    def by_state(help: str, names_of: Callable[[int], tuple[str, ...]]) -> Field:
        def test_with(matches: Matches) -> Test:
            passes = np.zeros(MAX_STATES, bool)
            passes[1 : len(trace.states)] = [any(map(matches, names_of(at))) for at in range(1, len(trace.states))]
            return lambda part: passes.take(spans.state[part])

        names = (name for state in range(1, len(trace.states)) for name in names_of(state))
        return text_field(help, test_with, lambda: list(dict.fromkeys(names)))

    def by_cut(matches: Matches) -> Test:
        passes = np.array([bool(matches(cut)) for cut in trace_columns.CUTS])
        return lambda part: passes.take(spans.flags[part] & (CUT_START | CUT_END))

    def searching(node: Comparison | Nested) -> Test:
        return sliced(lambda: language.search(node.value.text if isinstance(node, Comparison) else "").spans)

    processor = relation(
        "the processor that it ran on",
        language.row_target(Role.PROCESSOR),
        through(lambda part: scoping.processors(trace, part)),
    )
    fields = {
        "state": by_state("such as running or sync.Mutex", lambda s: (trace.states[s].name, reported_name(trace, s))),
        "duration": number_field("how long it lasts", Unit.DURATION, lambda part: ends(part) - starts(part)),
        **stack_fields(trace, lambda part: spans.stack[part] * (spans.flags[part] & WOKEN == 0)),
        "task": relation("in a task or its subtasks", language.task_target, lifting(trace, relations.spans_of_tasks)),
        "region": relation("in a region", language.region_target, lifting(trace, relations.spans_of_regions)),
        "request": relation("in a request", language.request_target, lifting(trace, relations.spans_of_requests)),
        "log": relation("it wrote a log", language.log_target, lifting(trace, relations.spans_of_logs)),
        "during": language.during(spans.start.as_array(), spans.end.as_array()),
        "start": number_field("when it starts", Unit.TIME, starts),
        "end": number_field("when it ends", Unit.TIME, ends),
        "name": _name_field(trace),
        "category": by_state("its colour in the legend", lambda s: (_word(trace.states[s].category),)),
        "activity": by_state("running, runnable, syscall or waiting", lambda s: (_word(trace.states[s].activity),)),
        "processor": processor,
        "waker": relation(
            "who ended the wait", language.row_target(), through(lambda part: scoping.wakers(trace, part))
        ),
        "cut": text_field("which of its ends the trace lacks", by_cut, lambda: trace_columns.CUTS[1:]),
        "sample": _sample_field(trace),
        WORD_FIELD: Field("", searching, ()),
    }
    if kind := trace.kind_with(Role.PROCESSOR):
        fields.setdefault(kind.noun, processor)
    if kind := trace.kind_with(Role.OS_THREAD):
        threads = through(lambda part: scoping.os_threads(trace, part))
        fields[kind.noun] = relation("the OS thread that it ran on", language.row_target(Role.OS_THREAD), threads)

    def of_task_or_region(node: Comparison | Nested) -> Test:
        return joined("or", [fields[of].compile(Nested(node.field, node)) for of in ("task", "region")])

    operators = tuple(dict.fromkeys(("=", "~", *NUMBER_OPERATORS)))
    for mapping in language.mappings:
        fields[mapping.field] = Field(f"the {mapping.type} logged in its task or region", of_task_or_region, operators)
    return fields


def _word(value: Category | Activity) -> str:
    return value.name.lower().replace("_", "-")


def _sample_field(trace: Trace) -> Field:
    in_stack, instants = stack_fields(trace, trace.instants.stack.__getitem__)["stack"], trace.instants

    def compile(node: Comparison | Nested) -> Test:
        test = in_stack.compile(node)
        return sliced(lambda: relations.spans_of_logs(trace, test(slice(None)) & (instants.kind == InstantKind.SAMPLE)))

    return replace(in_stack, help="any function of a CPU sample taken in it", compile=compile)


def _name_field(trace: Trace) -> Field:
    text = trace.strings.__getitem__

    def test_with(matches: Matches) -> Test:
        def compute() -> Array:
            mask = np.repeat(verdicts(trace.rows.name, text, matches), np.diff(trace.rows.first_span))
            drawn = overlaps.region_spans(trace)
            mask[drawn] = verdicts(trace.regions.name, text, matches)[trace.spans.link[drawn]]
            return mask

        return sliced(compute)

    return text_field(
        "the name of the task, region or row",
        test_with,
        lambda: distinct_texts(np.concatenate([trace.regions.name, trace.rows.name]), text),
    )
