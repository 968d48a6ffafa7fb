"""The report's pictures. Lanes and plots are SVG paths in a box WIDTH wide, which the page stretches."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.explain.explanation import Explanation
from glviewer.core.analysis.latency.groups import histogram
from glviewer.core.analysis.utilization.processors import utilization
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import format_bytes, format_duration, format_time
from glviewer.core.index.user_code import call_site
from glviewer.core.model.bisection import spans_at
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Counter, Trace
from glviewer.core.model.vocabulary import GAP, WOKEN, Category, Role

WIDTH = 720
_PLOT_BINS = 240
_LABELLED = WIDTH // 9  # the narrowest span that carries its name
_LONGEST_LABEL = 120


class Label(NamedTuple):
    left: float  # percent, as is the width
    width: float
    text: str
    category: Category = Category.NONE


class Lane(NamedTuple):
    title: str
    paths: dict[Category, str]  # lines to be stroked as thick as the lane
    faded: dict[Category, str]
    labels: list[Label]
    marked: Label | None = None


class Timeline(NamedTuple):
    lanes: list[Lane]
    ticks: list[Label]
    caption: str = ""

    @property
    def categories(self) -> list[Category]:
        return sorted({category for lane in self.lanes for category in (*lane.paths, *lane.faded)})


class Plot(NamedTuple):
    title: str
    peak: str
    areas: dict[str, str]  # by class, in a box 100 high


class Bars(NamedTuple):
    path: str  # in a box 100 high
    ticks: list[Label]
    marks: list[Label]


def _moments(start: int, end: int) -> Array:
    """The time that each column shows."""
    return start + ((np.arange(WIDTH) + 0.5) * ((end - start) / WIDTH)).astype(np.int64)


def _runs(values: Array) -> Iterable[tuple[int, int, int]]:
    """The first place, the length and the value of each run of equal values."""
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    return zip(firsts.tolist(), np.diff(firsts, append=len(values)).tolist(), values[firsts].tolist(), strict=True)


def _strokes(categories: Array) -> dict[Category, str]:
    paths: dict[Category, str] = {}
    for first, length, category in _runs(categories):
        if category != Category.NONE:
            paths[Category(category)] = paths.get(Category(category), "") + f"M{first} 1h{length}"
    return paths


def _label(first: float, length: float, text: str = "", category: Category = Category.NONE) -> Label:
    return Label(round(100 * first / WIDTH, 2), round(100 * length / WIDTH, 2), text[:_LONGEST_LABEL], category)


def time_ticks(start: int, end: int) -> list[Label]:
    """Two to five, at round times."""
    length = max(end - start, 1)
    power = 10 ** max(math.floor(math.log10(length / 5)), 0)
    step = next(power * factor for factor in (1, 2, 5, 10) if length <= 5 * power * factor)
    resolution = 10 ** (len(str(step)) - 1)
    times = range(-(-start // step) * step, end - length // 8, step)
    return [
        _label(WIDTH * (time - start) / length, 0, format_time(time, resolution) if time else "0") for time in times
    ]


def _span_name(trace: Trace, row: int, span: int) -> str:
    if (owner := trace.owner_of(span)) != row:
        return without_package_path(trace.row_title(owner).partition(" ")[2]) or trace.row_name(owner)
    is_own = row in trace.rows_of(Role.ACTOR) and not trace.spans.flags[span] & WOKEN
    site = call_site(trace, int(trace.spans.stack[span])) if is_own else None
    return trace.state_of(span).name + (f" in {without_package_path(site.function)}" if site else "")


def _lane(trace: Trace, row: int, start: int, end: int, vivid: Array | None = None, marked: int = -1) -> Lane:
    """Each column has the colour of the span at its middle. Those that are not `vivid` fade."""
    moments = _moments(start, end)
    held = trace.spans.in_slot[spans_at(trace, np.full(WIDTH, row), moments)]
    inside = (trace.spans.start[held] <= moments) & (moments < trace.spans.end[held])
    held = np.where(inside & (trace.spans.state[held] != GAP), held, -1)
    categories = np.where(held >= 0, trace.category_of_state[trace.spans.state[held]], Category.NONE)
    vivid = np.ones(WIDTH, bool) if vivid is None else vivid
    bright, labels, mark = categories * vivid, [], None
    for first, length, _ in _runs(held * 2 + vivid):
        if length >= _LABELLED and held[first] >= 0:
            labels.append(_label(first, length, _span_name(trace, row, int(held[first])), Category(bright[first])))
    if marked >= 0 and trace.owner_of(marked) == row:
        left, right = ((np.clip(trace.extent_of(marked), start, end) - start) * (WIDTH / max(end - start, 1))).tolist()
        mark = _label(left, right - left)
    kind = trace.kind_of(row)
    name = without_package_path(trace.strings[trace.rows.name[row]])[:_LONGEST_LABEL]
    title = f"{trace.row_name(row)} {name}".strip() if kind.numbered else kind.title
    return Lane(title, _strokes(bright), _strokes(categories * ~vivid), labels, mark)


def timeline(trace: Trace, rows: Iterable[int], start: int, end: int, marked: int = -1) -> Timeline:
    """Some rows, with a little time on both sides. Collections show if there are any."""
    margin = max((end - start) // 8, 500)
    start, end = max(start - margin, trace.start), min(end + margin, trace.end)
    bands = (*trace.rows_of(Role.GC), *trace.rows_of(Role.STOP_THE_WORLD))
    lanes = (_lane(trace, row, start, end, marked=marked) for row in dict.fromkeys((*bands, *rows)))
    shown = [lane for lane in lanes if lane.paths]
    return Timeline(shown, time_ticks(start, end), "An example is outlined." * any(lane.marked for lane in shown))


def path_timeline(trace: Trace, explanation: Explanation, most_rows: int) -> Timeline:
    """The critical path, and under it the rows that it runs through."""
    subject, path = explanation.subject, explanation.path
    start, end = subject.start, subject.end
    if not len(path.end):
        return Timeline([], [])
    segment = np.searchsorted(path.start, _moments(start, end), "right") - 1
    lanes = [Lane("Critical path", _strokes(path.category[segment]), {}, [])]
    for row in dict.fromkeys([subject.row, *explanation.rows[: most_rows - 1].tolist()]):
        lanes.append(_lane(trace, row, start, end, path.row[segment] == row))
    caption = f"{subject.title[:_LONGEST_LABEL]}. Faded time is not on its critical path."
    return Timeline(lanes, time_ticks(start, end), caption)


def _area(heights: Array) -> str:
    """Steps, for heights from 0 to 1."""
    step = WIDTH / max(len(heights), 1)
    tops = 100 - np.ceil(100 * heights.clip(0, 1)).astype(int)
    return "M0 100" + "".join(f"V{top}H{(first + length) * step:.1f}" for first, length, top in _runs(tops)) + "V100z"


def overview(trace: Trace) -> list[Plot]:
    """The processors' load, and the first counter of each plot."""
    plots, used = [], utilization(trace, Scope.whole(trace), _PLOT_BINS)
    if used.rows and trace.duration:
        busy, program = (used.share(time).sum(axis=0) for time in (used.busy, used.program))
        most = max(float(busy.max()), round(used.existing), 1)
        areas = {"gc": _area(busy / most), "running": _area(program / most)}
        plots.append(Plot("CPU load", f"mean {busy.mean():.2f} of {most:.0f}", areas))
    first_of_plot = {each.plot: each for each in reversed(trace.counters) if each.plot and len(each.time)}
    return plots + [_counter_plot(trace, each) for each in trace.counters if first_of_plot.get(each.plot) is each]


def _counter_plot(trace: Trace, counter: Counter) -> Plot:
    """The largest value in each bin."""
    edges = trace.start + (np.arange(_PLOT_BINS) * (trace.duration / _PLOT_BINS)).astype(np.int64)
    in_force = np.searchsorted(counter.time, edges, "right") - 1
    highest = np.maximum(
        np.maximum.reduceat(counter.value, in_force.clip(0)), counter.value[np.append(in_force[1:], -1)]
    )
    highest[np.append(in_force[1:], 0) < 0] = 0
    peak = int(highest.max())
    text = format_bytes(peak) if counter.unit == "bytes" else f"{peak:,}"
    return Plot(counter.plot, f"{counter.name}, peak {text}", {"counter": _area(highest / max(peak, 1))})


def bars(durations: Array, marks: dict[str, int]) -> Bars:
    """A histogram of ascending durations, with logarithmic bins. Heights go by the root, so that the tail shows."""
    found = histogram(durations)
    edges, width = found.edges, WIDTH / len(found.counts)
    heights = np.ceil(100 * np.sqrt(found.counts / found.counts.max())).astype(int).tolist()
    path = "".join(f"M{at * width:.1f} 100v-{up}h{0.88 * width:.1f}v{up}z" for at, up in enumerate(heights) if up)

    def place(time: int, text: str) -> Label:
        return _label(float(np.interp(time, edges, np.arange(len(edges)) * width)), 0, text)

    shown = edges[sorted({len(heights) * quarter // 4 for quarter in range(4)})].tolist()
    return Bars(path, [place(edge, format_duration(edge)) for edge in shown], [place(marks[key], key) for key in marks])
