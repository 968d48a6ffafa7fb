"""The domains of one trace, and how they refer to each other. Each is put together when a filter first needs it."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.filters import relations
from glviewer.core.filters.fields import (
    NUMBER_OPERATORS,
    TEXT_OPERATORS,
    Domain,
    Field,
    LazyMask,
    Lift,
    Target,
    Test,
    column_field,
    deferred_field,
    number_field,
    on_field,
    relation,
    sliced,
    through,
)
from glviewer.core.filters.stack_fields import stack_fields
from glviewer.core.filters.syntax import HAS, Comparison, FilterError, Joined, Nested, Node, Token
from glviewer.core.filters.timeline_fields import is_row_name, lifting, row_fields, span_fields
from glviewer.core.filters.words import WordSearch
from glviewer.core.index import overlaps, scoping
from glviewer.core.index.coverage import Coverage
from glviewer.core.index.requests import requests_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, InstantKind, Role
from glviewer.core.tables import metadata, trace_columns
from glviewer.core.tables.columns import Column, Subject, Table, Unit
from glviewer.core.tables.metadata import Mapping

_SEARCHES_KEPT = 8
_COLUMN_HELP = {
    "id": "its number",
    "name": "its name",
    "parent": "its parent task",
    "start": "when it starts",
    "duration": "how long it lasts",
    "cut": "which of its ends the trace lacks",
    "row": "the row that it belongs to",
    "task": "its own task",
    "queued": "how long it waited for a processor before it began",
    "latency": "its duration and that wait together",
    "time": "when it was written",
    "category": "its category",
    "message": "its text",
}


def _is_integer(value: Token) -> bool:
    return value.kind == "word" and bool(re.fullmatch(r"-?\d+", value.text))


def _to_owners(domain: Domain, owners_of: Callable[[Array], Array]) -> Lift:
    """An element of `domain` passes if it owns one that does."""
    return lambda mask: sliced(lambda: relations.marked(domain.size, owners_of(mask())))


class Language:
    def __init__(self, trace: Trace, mappings: Sequence[Mapping] = (), progress: Progress | None = None) -> None:
        self.trace, self.mappings, self._progress = trace, tuple(mappings), progress or Progress()
        self._domains: list[Domain] = []
        self.rows: Callable[[], Domain] = functools.cache(self._rows)
        self.spans: Callable[[], Domain] = functools.cache(self._spans)
        self.tasks: Callable[[], Domain] = functools.cache(self._tasks)
        self.regions: Callable[[], Domain] = functools.cache(self._regions)
        self.requests: Callable[[], Domain] = functools.cache(self._requests)
        self.logs: Callable[[], Domain] = functools.cache(self._logs)
        self.search: Callable[[str], WordSearch] = functools.lru_cache(_SEARCHES_KEPT)(
            functools.partial(WordSearch, trace)
        )
        self.span_target = Target(self.spans, lambda node: on_field("state", node))
        self.task_target = Target(self.tasks, self._by_id_or_name, lambda: self.tasks().fields["name"].examples())
        self.region_target = Target(
            self.regions, lambda node: on_field("name", node), lambda: self.regions().fields["name"].examples()
        )
        self.request_target = Target(
            self.requests, self._by_id_or_name, lambda: self.requests().fields["name"].examples()
        )
        self.log_target = Target(
            self.logs,
            lambda node: Joined("or", (on_field("category", node), on_field("message", node))),
            lambda: self.logs().fields["category"].examples(),
        )

    def close(self) -> None:
        """Let go of the trace. The domains refer to each other and to the language, so they would keep it."""
        for domain in self._domains:
            domain.fields.clear()
            domain.fallback = None
        vars(self).clear()

    def _new_domain(self, size: int) -> Domain:
        self._domains.append(domain := Domain(size, self._progress))
        return domain

    def row_target(self, role: Role = Role.ACTOR) -> Target:
        """A bare number is the ID of a row with this role."""
        kind, rows = self.trace.kind_with(role), self.trace.rows_of(role)

        def spell_out(node: Comparison) -> Node:
            if _is_integer(node.value) and node.operator.text != "~":
                equals = replace(node, operator=node.operator._replace(text="="))
                return Joined("and", (on_field("id", node), on_field("kind", equals, kind.noun if kind else "")))
            by_name = node.operator.text == "=" and is_row_name(self.trace, node.value.text)
            return on_field("row" if by_name else "name", node)

        return Target(self.rows, spell_out, lambda: map(self.trace.row_name, rows[:256]))

    def _by_id_or_name(self, node: Comparison) -> Node:
        return on_field("id" if _is_integer(node.value) and node.operator.text != "~" else "name", node)

    def during(self, start: Array, end: Array) -> Field:
        """The field `during`, for things that last from `start` to `end`."""

        def spell_out(node: Comparison) -> Node:
            if node.operator.text != "=" or not is_row_name(self.trace, node.value.text):
                raise FilterError("Expected `gc`, `stw`, another row's name or a filter in brackets.", node.value)
            return on_field("row", node)

        lift = lifting(self.trace, lambda trace, spans: Coverage(trace, spans).overlaps(start, end))
        target = Target(self.spans, spell_out, lambda: ("gc", "stw"))
        return replace(relation("it overlaps gc, stw or any spans", target, lift), operators=("gc", "stw", "("))

    def of_table(self, table: Table) -> Domain:
        """Its columns, and after them the fields of what its lines stand for."""
        domain = self._new_domain(len(table.columns[0].values))
        subjects = {
            Subject.ROW: self.rows,
            Subject.SPAN: self.spans,
            Subject.TASK: self.tasks,
            Subject.REGION: self.regions,
            Subject.REQUEST: self.requests,
            Subject.INSTANT: self.logs,
        }
        domain.fields = self._column_fields(table.columns)
        if table.subject in subjects:
            subject, indices = subjects[table.subject], table.indices
            domain.fallback = subject, sliced if indices is None else through(indices.__getitem__)
            if table.subject == Subject.SPAN:  # These mean the same as the columns, and are much quicker.
                domain.fields = {name: f for name, f in domain.fields.items() if name not in subject().all_fields()}
        return domain

    def _column_fields(self, columns: Sequence[Column]) -> dict[str, Field]:
        fields = {}
        for column in columns:
            name = column.name.removesuffix("_ns")
            help = _COLUMN_HELP.get(name, "")
            if column.link in (Subject.ROW, Subject.TASK) and name != "id":
                role = Role.PROCESSOR if name in ("processor", "capability") else Role.ACTOR
                target = self.row_target(role) if column.link == Subject.ROW else self.task_target
                fields[name] = relation(help, target, through(column.linked.__getitem__))
            else:
                fields[name] = column_field(column, help)
        return fields

    def _rows(self) -> Domain:
        domain = self._new_domain(len(self.trace.rows.id))
        domain.fields, domain.hands_over_mixed, domain.words_mean_rows = row_fields(self), True, True
        domain.fallback = self.spans, lifting(self.trace, overlaps.rows_showing)
        return domain

    def _spans(self) -> Domain:
        trace = self.trace
        domain = self._new_domain(len(trace.spans))
        domain.fields, domain.words_mean_rows = span_fields(self), True
        domain.fallback = self.rows, lambda mask: lambda part: scoping.spread(trace, mask(), part)
        domain.exists = lambda part: trace.spans.state[part] != GAP
        return domain

    def _annotations(
        self,
        columns: Sequence[Column],
        times: tuple[Array, Array],
        stacks: Array | None,
        in_scope: Callable[[Trace, Scope], Array],
    ) -> Domain:
        """What tasks, regions and logs share. A field of spans asks for such a span inside them."""
        trace, (start, end) = self.trace, times
        domain = self._new_domain(len(start))
        fields = domain.fields = self._column_fields(columns)
        fields["end"] = number_field("when it ends", Unit.TIME, end.__getitem__)
        fields["during"] = self.during(start, end)
        if stacks is not None:
            fields |= stack_fields(trace, stacks.__getitem__)
            del fields["tag"]  # Tags say what a wait was for, so the spans' are meant.

        def of_its_row(node: Comparison | Nested) -> Test:
            return fields["row"].compile(Nested(node.field, node))

        def holding(mask: LazyMask) -> Test:
            return sliced(lambda: in_scope(trace, Scope(trace.start - 1, trace.end + 1, None, mask())))

        def has(node: Comparison | Nested) -> Test:
            inner = node.inner if isinstance(node, Nested) else None
            if isinstance(inner, Comparison | Nested) and inner.field.text in {"span", "region", "log"} & set(fields):
                return domain.compile(inner)
            return fields["span"].compile(node)

        fields["function"] = replace(self.rows().fields["function"], compile=of_its_row)
        fields["span"] = relation("a span inside it", self.span_target, holding)
        fields[HAS] = Field("it holds a span, region or log that matches", has, (), inside=self.spans)
        domain.fallback = self.spans, holding
        return domain

    def _add_metadata(self, domain: Domain, subject: Subject) -> None:
        def field(mapping: Mapping) -> Field:
            return deferred_field(
                f"the {mapping.type} logged in it",
                TEXT_OPERATORS if mapping.type == "text" else NUMBER_OPERATORS,
                lambda: column_field(metadata.column_of(self.trace, subject, mapping)),
            )

        domain.fields |= {mapping.field: field(mapping) for mapping in self.mappings}

    def _tasks(self) -> Domain:
        trace, tasks = self.trace, self.trace.tasks
        domain = self._annotations(
            trace_columns.task_columns(trace), (tasks.start, tasks.end), tasks.stack, scoping.tasks_in
        )
        for name, target, task_of in (
            ("region", self.region_target, trace.regions.task),
            ("log", self.log_target, trace.instants.task),
        ):
            domain.fields[name] = relation(f"one of its own {name}s", target, _to_owners(domain, task_of.__getitem__))
        family = lifting(trace, lambda _, chosen: relations.with_subtasks(trace, chosen)[:-1])
        domain.fields["task"] = relation("a task or one of its subtasks", self.task_target, family)
        self._add_metadata(domain, Subject.TASK)
        return domain

    def _regions(self) -> Domain:
        trace, regions = self.trace, self.trace.regions
        times = regions.start, regions.end
        domain = self._annotations(trace_columns.region_columns(trace), times, regions.stack, scoping.regions_in)
        domain.fields["depth"] = number_field("0 if it is in no other region", Unit.COUNT, regions.depth.__getitem__)
        lift = _to_owners(domain, lambda logs: metadata.enclosing_regions(trace)[logs])
        domain.fields["log"] = relation("a log written directly in it", self.log_target, lift)
        domain.fields["region"] = relation("the region itself", self.region_target, sliced)
        self._add_metadata(domain, Subject.REGION)
        return domain

    def _requests(self) -> Domain:
        requests, columns = requests_of(self.trace), trace_columns.request_columns(self.trace)
        domain = self._annotations(columns, (requests.start, requests.end), None, scoping.requests_in)
        domain.fields["request"] = relation("the request itself", self.request_target, sliced)
        return domain

    def _logs(self) -> Domain:
        trace, instants = self.trace, self.trace.instants
        times = instants.time, instants.time
        domain = self._annotations(trace_columns.instant_columns(trace), times, instants.stack, scoping.instants_in)
        domain.exists = lambda part: np.isin(instants.kind[part], (InstantKind.LOG, InstantKind.MARKER))
        lift = through(lambda part: metadata.enclosing_regions(trace)[part])
        domain.fields["region"] = relation("the innermost region around it", self.region_target, lift)
        domain.fields["log"] = relation("its category or message", self.log_target, sliced)
        return domain
