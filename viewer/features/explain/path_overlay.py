"""Draws a critical path over the timeline, and dims what is not on it. The work follows pixels, not segments."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.base.text import printable, short_function, without_package_path
from glviewer.core.base.units import format_duration
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.arrows import draw_arrow
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tags import add_tag
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.widgets.text import ellipsized, text_width
from glviewer.viewer.widgets.theme import ink_on, with_opacity

if TYPE_CHECKING:
    from glviewer.core.analysis.explain.explanation import Explanation

_VEIL = 0.74
_THIN_VEIL = 0.55  # The subject's own waits stay readable, and so do the regions that the path is in.
_MOST_SEGMENTS = 400
_MOST_ARROWS = 80
_NARROWEST_LABEL = 36


class Piece(NamedTuple):
    segment: int
    row: int
    left: int
    right: int


class PathInView(NamedTuple):
    explanation: "Explanation"
    pieces: list[Piece]
    are_all: bool
    lit: list[Piece]
    stretches: list[Piece]  # `lit`, joined


def path_in_view(viewport: Viewport, explanation: "Explanation", cause: int | None) -> PathInView:
    """With a `cause`, only its segments stay lit."""
    pieces, are_all = _pieces(viewport, explanation)
    lit = [piece for piece in pieces if cause in (None, explanation.cause_of_segment[piece.segment])]
    return PathInView(explanation, pieces, are_all, lit, _joined(lit))


def draw_path(painter: Painter, viewport: Viewport, path: PathInView) -> None:
    explanation, pieces, are_all, lit, stretches = path
    lanes = {row: lane for row in {piece.row for piece in pieces} if (lane := viewport.lane_box(row))}
    for piece in lit:
        if piece.row in lanes:
            _draw_piece(painter, viewport, explanation, piece, lanes[piece.row])
    theme, scale = painter.theme, painter.scale
    for _, row, left, right in stretches:
        if row in lanes and are_all and right - left > 2 * scale:
            corners = (left, lanes[row].top - scale), (right, lanes[row].bottom + scale)
            painter.draw.add_rect(*corners, theme.text, 2 * scale, scale)
    moves = [before.segment for before, after in pairwise(pieces) if before.row != after.row]
    if are_all and len(moves) <= _MOST_ARROWS:
        _draw_moves(painter, viewport, explanation, moves)
    else:
        hint, bottom = "Zoom in to see every segment and arrow", viewport.box.bottom - 12 * scale
        add_tag(viewport, viewport.box.right, bottom, 6 * scale, hint, theme.muted)


def _pieces(viewport: Viewport, explanation: "Explanation") -> tuple[list[Piece], bool]:
    """The segments in view or, if they are too many, those found at even steps. Also whether they are all."""
    path, view = explanation.path, viewport.view
    first, last = np.searchsorted(path.end, (view.start, view.end), "right")
    segments = np.arange(first, min(last + 1, len(path)))
    are_all = len(segments) <= _MOST_SEGMENTS
    starts, ends = path.start[segments[:_MOST_SEGMENTS]], path.end[segments[:_MOST_SEGMENTS]]
    if not are_all:
        since, until = max(view.start, explanation.subject.start), min(view.end, explanation.subject.end)
        times = since + (np.arange(_MOST_SEGMENTS) * ((until - since) / _MOST_SEGMENTS)).astype(np.int64)
        segments, found_at = np.unique(np.searchsorted(path.end, times, "right"), return_index=True)
        starts = times[found_at]
        ends = np.append(starts[1:], until)
    pieces = []
    for segment, row, start, end in np.column_stack((segments, path.row[segments], starts, ends)).tolist():
        left = round(viewport.x_of(start))
        pieces.append(Piece(segment, row, left, max(round(viewport.x_of(end)), left + 1)))
    return pieces, are_all


def _joined(pieces: list[Piece]) -> list[Piece]:
    """Those that touch on one row, as one."""
    stretches: dict[int, list[Piece]] = {}
    for piece in pieces:
        own = stretches.setdefault(piece.row, [])
        if own and piece.left <= own[-1].right:
            own[-1] = own[-1]._replace(right=max(piece.right, own[-1].right))
        else:
            own.append(piece)
    return [stretch for own in stretches.values() for stretch in own]


def dim_the_rest(painter: Painter, viewport: Viewport, path: PathInView) -> None:
    subject, stretches, areas = path.explanation.subject, path.stretches, painter.areas
    edges = round(viewport.x_of(subject.start)), round(viewport.x_of(subject.end))
    for row, top, shape in viewport.placed:
        if row < 0 or row in painter.timeline.rows.bands:
            continue
        area = areas.pinned if row in painter.timeline.rows.pinned else areas.rows
        upper, lower = max(top, area.top), min(top + shape.height, area.bottom)
        is_subject = row in (subject.row, subject.task_row)
        bright = [edges] if is_subject else [(each.left, each.right) for each in stretches if each.row == row]
        borders = (viewport.box.left, *(x for pair in bright for x in pair), viewport.box.right)
        for number, (left, right) in enumerate(pairwise(borders)):
            if left < right and upper < lower and not (number % 2 and row == subject.task_row):
                painter.veil(Box(left, upper, right, lower), _THIN_VEIL if number % 2 else _VEIL)
    for x in edges:
        line = with_opacity(painter.theme.accent, 0.5)
        painter.draw.add_rect_filled((x, viewport.box.top), (x + 1, viewport.box.bottom), line)


def _draw_piece(painter: Painter, viewport: Viewport, explanation: "Explanation", piece: Piece, lane: Box) -> None:
    path, scale = explanation.path, painter.scale
    colour = painter.theme.as_cause(path.category[piece.segment])
    painter.draw.add_rect_filled((piece.left, lane.top), (piece.right, lane.bottom), colour)
    left, right = max(piece.left, lane.left) + round(9 * scale), min(piece.right, lane.right) - round(6 * scale)
    if right - left < _NARROWEST_LABEL * scale or lane.height < imgui.get_font_size():
        return
    duration = format_duration(path.end[piece.segment] - path.start[piece.segment])
    cause = explanation.causes[explanation.cause_of_segment[piece.segment]]
    time, phrase = explanation.segment_time(painter.trace, piece.segment), printable(cause.phrase)
    if cause.site and text_width(f"{time} {phrase}") > right - left:
        function = printable(cause.site.function)
        phrase = phrase.replace(without_package_path(function), short_function(function))
    words = f"{time if text_width(f'{time} {phrase}') <= right - left else duration} {phrase}"
    if text_width(duration) <= right - left:
        fits_words = text_width(words[: len(duration) + 8]) <= right - left
        y = round((lane.top + lane.bottom - imgui.get_font_size()) / 2)
        painter.draw.add_text((left, y), ink_on(colour), ellipsized(words, right - left) if fits_words else duration)


def _draw_moves(painter: Painter, viewport: Viewport, explanation: "Explanation", moves: list[int]) -> None:
    """An arrow for each wake-up, and a dotted line from where an actor begins to wait to what it waits for."""
    path, theme, scale = explanation.path, painter.theme, painter.scale
    wakes = path.ends_in_wakeup(painter.trace, np.array(moves, np.int64))
    for segment, is_wakeup in sorted(zip(moves, wakes.tolist(), strict=True), key=lambda move: move[1]):
        time, source, target = int(path.end[segment]), int(path.row[segment]), int(path.row[segment + 1])
        if is_wakeup:
            draw_arrow(painter, viewport, time, source, target, theme.text)
        elif (one := viewport.lane_box(source)) and (other := viewport.lane_box(target)):
            x, upper, lower = round(viewport.x_of(time)), min(one.bottom, other.bottom), max(one.top, other.top)
            for y in np.arange(upper + 2 * scale, lower - 2 * scale, 6 * scale).tolist():
                painter.draw.add_rect_filled((x, y), (x + scale, y + 3 * scale), theme.text)
