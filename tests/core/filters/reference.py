"""The filter language in plain Python, with an object for everything. Filters are tuples here, so no code is shared.

("and" | "or", a, b)    ("not", a)    ("has", a)    (relation, a)    (field, operator, value)
"""

import functools
import operator
import re
from collections import defaultdict
from types import SimpleNamespace
from typing import NamedTuple

from hypothesis import strategies as st

from glviewer.core.model.stack_labels import reported_name, tags_of, user_frame
from glviewer.core.model.vocabulary import CUT_END, WOKEN, Activity, InstantKind, LaneKind, Role

OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS["~"] = lambda text, pattern: re.search(pattern, text)
CUTS = ("", "start", "end", "both")


class Thing(SimpleNamespace):
    __eq__, __hash__, __repr__ = object.__eq__, object.__hash__, object.__repr__


def source_of(tree) -> str:
    match tree:
        case ("and" | "or" as word, first, second):
            return f"({source_of(first)} {word} {source_of(second)})"
        case (word, inner):
            return f"{word}({source_of(inner)})"
        case (field, sign, str(text)):
            return f'{field} {sign} "' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return " ".join(map(str, tree))


def overlap(first, second) -> bool:
    return first.start < max(second.end, second.start + 1) and second.start < max(first.end, first.start + 1)


class Stretch(NamedTuple):
    start: int
    end: int


class Reference:
    def __init__(self, trace):
        self.trace = trace
        self.rows = [self._row(row) for row in range(len(trace.rows.id))]
        self.tasks = [self._task(task) for task in range(len(trace.tasks.id))]
        self.regions = [self._region(region) for region in range(len(trace.regions.row))]
        kinds = (InstantKind.LOG, InstantKind.MARKER)
        self.logs = [self._log(at) for at, kind in enumerate(trace.instants.kind) if kind in kinds]
        self.spans = self._spans()
        self._states = functools.cache(self._states)
        self.matching = functools.cache(self._matching)

    def _stack_fields(self, stack):
        frames, site = self.trace.stack(stack), user_frame(self.trace, stack)
        return {
            "stack": [frame.function for frame in frames],
            "file": [frame.file for frame in frames],
            "tag": tags_of(self.trace, stack),
            "site": site.function if site else "",
        }

    def _timed(self, index, start, end, flags, **fields):
        start, end = int(start), int(end)
        return Thing(index=index, start=start, end=end, duration=end - start, cut=CUTS[flags & 3], **fields)

    def _row(self, row):
        trace, kind = self.trace, self.trace.kind_of(row)
        name = trace.strings[trace.rows.name[row]]
        function = name if kind.role == Role.ACTOR else []
        fields = {"id": int(trace.rows.id[row]), "kind": kind.noun, "row": trace.row_name(row)}
        return Thing(index=row, name=name, function=function, role=kind.role, shown=[], states=[], **fields)

    def _at(self, things, index):
        return things[index] if index >= 0 else None

    def _task(self, at):
        tasks = self.trace.tasks
        return self._timed(
            *(at, tasks.start[at], tasks.end[at], tasks.flags[at]),
            id=int(tasks.id[at]),
            name=self.trace.strings[tasks.name[at]],
            owner=self._at(self.rows, tasks.row[at]),
            ender=self._at(self.rows, tasks.end_row[at]),
            own_row=self.rows[self.trace.rows_of(Role.TASK)[at]],
        )

    def _region(self, at):
        regions = self.trace.regions
        return self._timed(
            *(at, regions.start[at], regions.end[at], regions.flags[at]),
            name=self.trace.strings[regions.name[at]],
            depth=int(regions.depth[at]),
            owner=self.rows[regions.row[at]],
            task=self._at(self.tasks, regions.task[at]),
        )

    def _log(self, at):
        instants, strings = self.trace.instants, self.trace.strings
        time, owner = int(instants.time[at]), self.rows[instants.row[at]]
        around = [region for region in self.regions if region.owner is owner and region.start <= time <= region.end]
        return self._timed(
            *(at, time, time, 0),
            time=time,
            category=strings[instants.name[at]],
            message=strings[instants.text[at]],
            owner=owner,
            task=self._at(self.tasks, instants.task[at]),
            region=around[-1] if around else None,
        )

    def _spans(self):
        trace, spans, stack_fields = self.trace, {}, functools.cache(self._stack_fields)
        for at in map(int, trace.spans.state[:].nonzero()[0]):
            state, owner, region = trace.state_of(at), self.rows[trace.owner_of(at)], trace.region_of(at)
            wakeup = trace.wakeup_of(at) if state.activity != Activity.RUNNING else None
            link = self._at(self.rows, trace.spans.link[at]) if state.activity == Activity.RUNNING else None
            spans[at] = self._timed(
                *(at, *trace.extent_of(at), trace.spans.flags[at]),
                state=[state.name, reported_name(trace, trace.spans.state[at])],
                activity=state.activity.name.lower(),
                category=state.category.name.lower().replace("_", "-"),
                owner=owner,
                draws=None if region is None else self.regions[region],
                name=owner.name if region is None else self.regions[region].name,
                processor=link if link and link.role == Role.PROCESSOR else None,
                waker=None if wakeup is None else self._at(self.rows, trace.spans.link[wakeup]),
                **stack_fields(0 if trace.spans.flags[at] & WOKEN else int(trace.spans.stack[at])),
            )
        self.wakeups = {(span.waker, span.owner) for span in spans.values() if span.waker}
        for row in self.rows:
            totals = defaultdict(int)
            for lane in trace.lanes_of(row.index):
                for span in (spans[at] for at in trace.spans_in(lane) if at in spans):
                    row.shown.append(span)
                    row.states += [span] * int(trace.lanes.kind[lane] != LaneKind.REGIONS)
                    totals[span.activity] += span.duration * int(trace.lanes.kind[lane] == LaneKind.MAIN)
            vars(row).update({name: totals[name] for name in ("running", "runnable", "syscall", "waiting")})
        return list(spans.values())

    def _matching(self, domain, tree) -> set:
        everything = set(getattr(self, domain))
        match tree:
            case ("and", first, second):
                return self.matching(domain, first) & self.matching(domain, second)
            case ("or", first, second):
                return self.matching(domain, first) | self.matching(domain, second)
            case ("not", inner):
                return everything - self.matching(domain, inner)
        if domain == "spans" and tree[0] in ROW_ONLY:
            return {span for span in everything if span.owner in self.matching("rows", tree)}
        if len(tree) == 2:
            return everything & set(self._related(domain, *tree))
        field, sign, wanted = tree
        values = {thing: getattr(thing, field) for thing in everything}
        lists = {thing: value if isinstance(value, list) else [value] for thing, value in values.items()}
        return {thing for thing, each in lists.items() if any(OPERATORS[sign](value, wanted) for value in each)}

    def _family(self, tree):
        family = set(self.matching("tasks", tree))
        for task in self.tasks:
            if self._at(self.tasks, self.trace.tasks.parent[task.index]) in family:
                family.add(task)
        return family

    def _states(self, row, stretch):
        return [span for span in row.states if overlap(span, stretch)] if row else []

    def _spans_of_regions(self, regions):
        yield from (span for span in self.spans if span.draws in regions)
        for region in regions:
            yield from self._states(region.owner, region)

    def _spans_of_tasks(self, tasks):
        yield from self._spans_of_regions({region for region in self.regions if region.task in tasks})
        yield from (span for log in self.logs if log.task in tasks for span in self._states(log.owner, log))
        for task in tasks:
            stays = task.owner is task.ender or self.trace.tasks.flags[task.index] & CUT_END
            yield from self._states(task.owner, task if stays else Stretch(task.start, task.start))
            yield from self._states(task.ender, Stretch(task.end, task.end)) + task.own_row.shown

    def _rows_having(self, tree):
        match tree:
            case ("task", inner):
                tasks = self._family(inner)
                own = [row for task in tasks for row in (task.owner, task.ender, task.own_row)]
                return own + [thing.owner for thing in self.regions + self.logs if thing.task in tasks]
            case ("region" | "log" as name, inner):
                return [thing.owner for thing in self.matching(name + "s", inner)]
        return self.rows_showing(self.matching("spans", tree))

    def rows_showing(self, spans):
        return {row for row in self.rows if spans.intersection(row.shown)}

    def _related(self, domain, name, inner):
        things = getattr(self, domain)
        match domain, name:
            case _, "during":
                others = self.matching("spans", inner)
                return [thing for thing in things if any(overlap(thing, other) for other in others)]
            case "rows", "has":
                return self._rows_having(inner)
            case "rows", "wakes":
                return [waker for waker, woken in self.wakeups if woken in self.matching("rows", inner)]
            case "rows", "woken_by":
                return [woken for waker, woken in self.wakeups if waker in self.matching("rows", inner)]
            case "rows", "interacts_with":
                return self._related(domain, "wakes", inner) + self._related(domain, "woken_by", inner)
            case "rows" | "tasks", "parent":
                parents = getattr(self.trace, domain).parent
                return [
                    each for each in things if self._at(things, parents[each.index]) in self.matching(domain, inner)
                ]
            case "spans", "region":
                return self._spans_of_regions(self.matching("regions", inner))
            case "spans", "task":
                return self._spans_of_tasks(self._family(inner))
            case "spans", "log":
                return [span for log in self.matching("logs", inner) for span in self._states(log.owner, log)]
            case "tasks", "region" | "log":
                return [thing.task for thing in self.matching(name + "s", inner)]
            case "regions", "log":
                return [log.region for log in self.matching("logs", inner)]
            case "regions" | "logs", "span":
                spans = self.matching("spans", inner)
                inside = [thing for thing in things if spans.intersection(self._states(thing.owner, thing))]
                return inside + [span.draws for span in spans]
        attribute = "owner" if name == "row" else name
        target = self.matching({"task": "tasks", "region": "regions"}.get(name, "rows"), inner)
        return [thing for thing in things if getattr(thing, attribute) in target]


ROW_ONLY = (
    "function",
    "id",
    "kind",
    "row",
    "running",
    "waiting",
    "has",
    "wakes",
    "woken_by",
    "interacts_with",
    "parent",
)
COMPARED = {
    "rows": ("function", "id", "kind", "row", "running", "waiting"),
    "spans": (
        "state",
        "activity",
        "category",
        "duration",
        "start",
        "end",
        "tag",
        "stack",
        "file",
        "site",
        "name",
        "cut",
    ),
    "tasks": ("id", "name", "start", "end", "duration", "cut"),
    "regions": ("name", "start", "end", "duration", "depth"),
    "logs": ("time", "category", "message"),
}
RELATED = {
    "rows": {"has": "spans", "wakes": "rows", "woken_by": "rows", "interacts_with": "rows", "parent": "rows"},
    "spans": {
        "task": "tasks",
        "region": "regions",
        "log": "logs",
        "during": "few",
        "processor": "rows",
        "waker": "rows",
    },
    "tasks": {"parent": "tasks", "region": "regions", "log": "logs", "row": "rows", "during": "few"},
    "regions": {"task": "tasks", "log": "logs", "row": "rows", "during": "few", "span": "spans"},
    "logs": {"task": "tasks", "region": "regions", "row": "rows", "during": "few", "span": "spans"},
}


@functools.cache
def filters(reference, domain, depth):
    """A strategy. Its values are taken from the trace, so that a filter matches something."""
    if domain == "few":  # Keeps the reference's overlap test quick.
        return _tuples("row", ["="], [row.row for row in reference.rows if len(row.shown) < 12] or ["stw"])
    fields = (*COMPARED[domain], *(RELATED[domain] if depth else ()))
    single = st.one_of([filters_on(reference, domain, field, depth) for field in fields])
    if not depth:
        return single
    first = filters(reference, domain, depth - 1)
    second = first | filters(reference, "rows", depth - 1) if domain == "spans" else first
    joined = st.tuples(st.sampled_from(["and", "or"]), first, second)
    return st.sampled_from([single, joined, st.tuples(st.just("not"), first)]).flatmap(lambda chosen: chosen)


@functools.cache
def filters_on(reference, domain, field, depth):
    if field in RELATED[domain]:
        return st.tuples(st.just(field), filters(reference, RELATED[domain][field], depth - 1))
    seen = [getattr(thing, field) for thing in getattr(reference, domain)]
    values = sorted({value for each in seen for value in (each if isinstance(each, list) else [each])})
    if field in ("id", "start", "end", "duration", "depth", "time", "running", "waiting"):
        return _tuples(field, ["=", "<", "<=", ">", ">="], values or [0])
    whole = _tuples(field, ["="], values or ["none"])
    return whole if field == "row" else whole | whole.map(lambda tree: (field, "~", re.escape(tree[2][-5:])))


def _tuples(field, signs, values):
    return st.tuples(st.just(field), st.sampled_from(signs), st.sampled_from(values))
