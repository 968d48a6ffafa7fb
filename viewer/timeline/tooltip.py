"""What the pointer is over, in words."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.meaning import tags_of_span, user_frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, NO_TASK, WOKEN, Activity, InstantKind, Role
from glviewer.core.query import flames
from glviewer.core.query.picking import details_of, extent_of_row
from glviewer.core.text import printable, without_package_path
from glviewer.core.units import NumberFormat, counted, format_duration, format_time
from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui.widgets import ellipsized, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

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


def describe(trace: Trace, hit: Hit, style: NumberFormat) -> Tip | None:
    if hit.instant is not None:
        return _describe_instant(trace, hit.instant)
    if hit.flame is not None:
        return _describe_flame(trace, hit.flame)
    if hit.span is not None:
        return _describe_span(trace, hit, hit.span, style)
    return _describe_merged(trace, hit, style) if len(hit.spans) else None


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
    title = state.name
    lines = [
        ("Duration", ("at least " if cut else "") + format_duration(end - start, style)),
        ("Start", format_time(start)),
    ]
    if cut:
        lines.append(("Cut", cut))
    if region is not None:
        title = f"region {trace.strings[trace.regions.name[region]]}"
        lines += _task(trace, trace.regions.task[region])
    elif trace.kind_of(owner).role == Role.TASK:
        title = trace.row_title(owner)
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
    lines += [(name[:1].upper() + name[1:], f"{value:,}") for name, value in details_of(trace, span)]
    return Tip(title, lines, state.category)


def _describe_merged(trace: Trace, hit: Hit, style: NumberFormat) -> Tip:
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
    return Tip(counted(len(hit.spans), "merged span"), [*lines, ("", "Double-click to zoom in, or hold M")])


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


def _describe_flame(trace: Trace, flame: np.void) -> Tip:
    if flame["kind"] == flames.MERGED:
        return Tip("merged stack frames", [("", "Zoom in, or hold M")])
    if flame["kind"] == flames.MISSING_ROOT:
        return Tip(
            "incomplete stack", [("", "The tracer keeps only the innermost frames."), *_stack(trace, flame["stack"])]
        )
    frame, sampled = trace.frame(flame["frame"]), flame["kind"] == flames.SAMPLED
    lines = [("File", f"{frame.file}:{frame.line}")]
    return Tip(
        frame.function or "unknown", lines + [("Sampled", "from a CPU sample; its edges are estimates")] * bool(sampled)
    )


def describe_row(trace: Trace, row: int, style: NumberFormat) -> Tip:
    start, end = extent_of_row(trace, row)
    lines = [("Kind", trace.kind_of(row).noun), ("Seen for", format_duration(end - start, style))]
    if (parent := int(trace.rows.parent[row])) != NO_ROW:
        lines.append(("Parent", trace.row_title(parent)))
    return Tip(trace.row_title(row), lines + _site(trace, "Created at", trace.rows.stack[row]))


def draw_tip(window: "Window", tip: Tip, x: float, above: float, below: float) -> None:
    """Right of `x` and under `below`, or on the other side where the window ends."""
    theme, scale, size, draw = (
        window.theme,
        window.scale,
        imgui.get_main_viewport().size,
        imgui.get_foreground_draw_list(),
    )
    pad, pitch = round(9 * scale), round(imgui.get_text_line_height() + 4 * scale)
    widest = min(620 * scale, size.x - 4 * pad)
    lines = tip.lines[: max(0, int(size.y - 4 * pad) // pitch - 1)]
    labels = [ellipsized(printable(label), widest / 3) for label, _ in lines]
    column = round(max(map(text_width, labels), default=0) + 12 * scale)
    texts = [ellipsized(printable(text[:400]), widest - column) for _, text in lines]
    indent = 0 if tip.category is None else round(16 * scale)
    imgui.push_font(window.fonts.bold, 0.0)
    title = ellipsized(printable(tip.title[:400]), widest - indent)
    title_width = text_width(title) + indent
    imgui.pop_font()
    width = max(title_width, column + max(map(text_width, texts), default=0)) + 2 * pad
    height = (len(lines) + 1) * pitch + 2 * pad - round(2 * scale)
    left = round(max(0, x + 2 * pad if x + 2 * pad + width <= size.x else x - pad - width))
    top = round(below if below + height <= size.y else max(0, above - height))
    draw.add_rect_filled((left, top), (left + width, top + height), theme.raised, 5 * scale)
    draw.add_rect((left, top), (left + width, top + height), theme.line, 5 * scale)
    left, top = left + pad, top + pad
    if tip.category is not None:
        draw.add_rect_filled(
            (left, top + 2 * scale), (left + 10 * scale, top + 12 * scale), theme.categories[tip.category], 2
        )
    draw.add_text(window.fonts.bold, imgui.get_font_size(), (left + indent, top), theme.text, title)
    for label, text in zip(labels, texts, strict=True):
        top += pitch
        draw.add_text((left, top + 2 * scale), theme.muted, label)
        draw.add_text((left + column, top + 2 * scale), theme.text, text)
