"""What the pointer is over, in words."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import NumberFormat, counted, format_bytes, format_duration, format_time
from glviewer.core.draw import flames
from glviewer.core.draw.counters import value_at
from glviewer.core.draw.picking import details_of, extent_of_row
from glviewer.core.index.requests import requests_of
from glviewer.core.model.stack_labels import tags_of_span, user_frame
from glviewer.core.model.trace import Counter, Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, NO_TASK, WOKEN, Activity, InstantKind, Role
from glviewer.viewer.timeline.state.hit import Hit

_STACK_LINES = 8
_CUTS = {
    CUT_START: "began before the trace",
    CUT_END: "had not ended when the trace did",
    CUT_START | CUT_END: "began before the trace and outlasted it",
}


class Tip(NamedTuple):
    title: str
    lines: list[tuple[str, str]]
    category: int | None = None
    name: int | None = None  # The string that a region or task has its colour from.


def format_counter(counter: Counter, value: int) -> str:
    return format_bytes(value) if counter.unit == "bytes" else f"{value:,}"


def describe(trace: Trace, hit: Hit, style: NumberFormat, is_magnified: bool = False) -> Tip | None:
    closer = "turn the wheel" if is_magnified else "hold M"
    if hit.instant is not None:
        return _describe_instant(trace, hit.instant)
    if hit.request is not None:
        return _describe_request(trace, hit, hit.request, style)
    if hit.flame is not None:
        tip, (start, end) = _describe_flame(trace, hit.flame, closer), hit.extent(trace)
        about = "about " * (int(hit.flame["kind"]) == flames.SAMPLED)
        times = [("Duration", about + format_duration(end - start, style)), ("Start", format_time(start))]
        return tip._replace(lines=times + tip.lines)
    if hit.span is not None:
        return _describe_span(trace, hit, hit.span, style)
    return _describe_merged(trace, hit, style, closer) if len(hit.spans) else None


def _site(trace: Trace, label: str, stack: int) -> list[tuple[str, str]]:
    if not (frame := user_frame(trace, int(stack)) if stack else None):
        return []
    place = f"  {frame.file.rpartition('/')[2]}:{frame.line}" if frame.file else ""
    return [(label, f"{without_package_path(frame.function) or 'unknown'}{place}")]


def _stack(trace: Trace, stack: int) -> list[tuple[str, str]]:
    frames = trace.stacks[stack]
    names = [without_package_path(trace.frame(frame).function) or "unknown" for frame in frames[:_STACK_LINES]]
    if len(frames) > _STACK_LINES:
        names.append(
            f"and {len(frames) - _STACK_LINES} more" + "; its root was lost" * bool(trace.stacks.incomplete[stack])
        )
    return [("" if number else "Stack", name) for number, name in enumerate(names)]


def _task(trace: Trace, task: int) -> list[tuple[str, str]]:
    return [] if task == NO_TASK else [("Task", trace.row_title(trace.rows_of(Role.TASK)[task]))]


def _describe_span(trace: Trace, hit: Hit, span: int, style: NumberFormat) -> Tip:
    state, (start, end), owner = trace.state_of(span), trace.extent_of(span), trace.owner_of(span)
    flags, link, region = int(trace.spans.flags[span]), int(trace.spans.link[span]), trace.region_of(span)
    cut = _CUTS.get(flags & (CUT_START | CUT_END))
    title, name = state.name, None
    lines = [
        ("Duration", ("at least " if cut else "") + format_duration(end - start, style)),
        ("Start", format_time(start)),
    ]
    if cut:
        lines.append(("Cut", cut))
    if region is not None:
        name = int(trace.regions.name[region])
        title = f"region {trace.strings[name]}"
        lines += _task(trace, trace.regions.task[region])
    elif trace.kind_of(owner).role == Role.TASK:
        title, name = trace.row_title(owner), int(trace.rows.name[owner])
    elif state.activity == Activity.WAITING:
        title = "waiting"
        lines.insert(0, ("Reason", state.name if state.name != title else "not recorded"))
    if owner != hit.row:
        lines.append((trace.kind_of(owner).noun.capitalize(), trace.row_title(owner)))
    if region is None and link != NO_ROW and not flags & WOKEN:
        lines.append((trace.kind_of(link).noun.capitalize(), trace.row_title(link)))
    if not flags & WOKEN:
        lines += _site(trace, "Call site", trace.spans.stack[span])
    if tags := tags_of_span(trace, span):
        lines.append(("Tags", ", ".join(tags)))
    if (wakeup := trace.wakeup_of(span)) is not None:
        waker, created = int(trace.spans.link[wakeup]), wakeup == trace.rows.first_span[owner]
        lines.append(
            ("Created by" if created else "Woken by", "the runtime" if waker == NO_ROW else trace.row_title(waker))
        )
        lines += _site(trace, "", trace.spans.stack[wakeup])
    lines += [(what[:1].upper() + what[1:], f"{value:,}") for what, value in details_of(trace, span)]
    return Tip(title, lines, state.category, name)


def _describe_request(trace: Trace, hit: Hit, request: int, style: NumberFormat) -> Tip:
    requests, (start, end) = requests_of(trace), hit.extent(trace)
    cut = _CUTS.get(int(requests.flags[request]) & (CUT_START | CUT_END))
    lines = [
        ("Duration", ("at least " if cut else "") + format_duration(end - start, style)),
        ("Start", format_time(start)),
        (trace.kind_of(hit.row).noun.capitalize(), trace.row_title(hit.row)),
    ]
    return Tip(
        f"request {request + 1} {trace.strings[requests.name[request]]}", lines + [("Cut", cut or "")] * bool(cut)
    )


def _describe_merged(trace: Trace, hit: Hit, style: NumberFormat, closer: str) -> Tip:
    start, end = hit.extent(trace)
    times = np.bincount(trace.spans.state[hit.spans], trace.spans.start[hit.spans + 1] - trace.spans.start[hit.spans])
    lines = [("Duration", format_duration(end - start, style)), ("Start", format_time(start))]
    for state in np.argsort(-times)[:6]:
        if times[state]:
            lines.append(
                (
                    trace.states[state].name,
                    f"{times[state] / (end - start):.1%}   {format_duration(times[state], style)}",
                )
            )
    return Tip(counted(len(hit.spans), "merged span"), [*lines, ("", f"Double-click to zoom in, or {closer}")])


def _describe_instant(trace: Trace, instant: int) -> Tip:
    instants = trace.instants
    lines, kind = [("Time", format_time(int(instants.time[instant])))], InstantKind(instants.kind[instant])
    if kind == InstantKind.SAMPLE:
        return Tip("CPU sample", lines + _stack(trace, instants.stack[instant]))
    texts = ("Category", instants.name[instant]), ("Message", instants.text[instant])
    lines += [(label, trace.strings[string]) for label, string in texts if string]
    return Tip(
        kind.name.lower(),
        lines + _task(trace, instants.task[instant]) + _site(trace, "Call site", instants.stack[instant]),
    )


def _describe_flame(trace: Trace, flame: np.void, closer: str) -> Tip:
    if flame["kind"] == flames.MERGED:
        return Tip("merged stack frames", [("", f"Zoom in, or {closer}")])
    if flame["kind"] == flames.MISSING_ROOT:
        return Tip(
            "incomplete stack", [("", "The tracer keeps only the innermost frames."), *_stack(trace, flame["stack"])]
        )
    frame, sampled = trace.frame(flame["frame"]), flame["kind"] == flames.SAMPLED
    lines = [("File", f"{frame.file}:{frame.line}")]
    return Tip(
        frame.function or "unknown", lines + [("Sampled", "from a CPU sample; its edges are estimates")] * bool(sampled)
    )


def describe_plot(trace: Trace, title: str, time: int) -> Tip:
    """Its counters, and then the undrawn ones that are named after it."""
    prefix = f"{title.lower()} "
    drawn = [each for each in trace.counters if each.plot == title]
    undrawn = [each for each in trace.counters if not each.plot and each.name.startswith(prefix)]
    values = [(each, value) for each in drawn + undrawn if (value := value_at(each, time)) is not None]
    lines = [(each.name.removeprefix(prefix), format_counter(each, value)) for each, value in values]
    return Tip(title, [*lines, ("at", format_time(time))])


def describe_row(trace: Trace, row: int, style: NumberFormat) -> Tip:
    start, end = extent_of_row(trace, row)
    lines = [("Kind", trace.kind_of(row).noun), ("Seen for", format_duration(end - start, style))]
    if (parent := int(trace.rows.parent[row])) != NO_ROW:
        lines.append(("Parent", trace.row_title(parent)))
    return Tip(trace.row_title(row), lines + _site(trace, "Created at", trace.rows.stack[row]))
