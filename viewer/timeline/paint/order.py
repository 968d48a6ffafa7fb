"""The order in which the parts of the timeline are drawn."""

from collections.abc import Callable

from glviewer.viewer.timeline.paint.arrows import draw_marked
from glviewer.viewer.timeline.paint.axis import draw_axis, draw_range
from glviewer.viewer.timeline.paint.gutter import draw_gutter, fill_headers
from glviewer.viewer.timeline.paint.lens import draw_lens
from glviewer.viewer.timeline.paint.overlays import overlays_of
from glviewer.viewer.timeline.paint.overview import draw_overview
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.plots import draw_plots
from glviewer.viewer.timeline.paint.scene import scene_of
from glviewer.viewer.timeline.paint.scrollbar import draw_scrollbar
from glviewer.viewer.timeline.paint.similar import similar_outlines
from glviewer.viewer.timeline.paint.tags import draw_tags
from glviewer.viewer.timeline.paint.tracks import Tracks
from glviewer.viewer.timeline.state.geometry import Viewport


def draw_timeline(
    painter: Painter,
    whole: Viewport,
    tracks: Tracks,
    draw_underlays: Callable[[], None],
    draw_overlays: Callable[[], None],
) -> None:
    draw = painter.draw
    for part in whole.parts:
        fill_headers(painter, part)
    painter.canvas.draw()
    scenes = [(part, scene_of(painter, part)) for part in whole.parts if part.placed]
    strips = (painter.areas.overview, draw_overview), (painter.areas.plots, draw_plots)
    layers = [draw_strip(painter) for box, draw_strip in strips if box.height]
    band = painter.timeline.drag.rubber_band or painter.timeline.range
    draw_axis(painter, whole, band)
    overlays = painter.kept(("overlays", whole.box, painter.areas.bands), lambda: overlays_of(painter))
    painter.canvas.draw(*layers, *(scene.layer for _, scene in scenes), *overlays)
    painter.canvas.draw(*(layer for _, scene in scenes for layer in similar_outlines(painter, scene)))
    tracks.draw()

    draw.push_clip_rect(whole.box[:2], whole.box[2:], True)
    draw_underlays()
    draw.pop_clip_rect()
    for part, scene in scenes:
        draw.push_clip_rect(part.box[:2], part.box[2:], True)
        scene.draw_labels(part)
        draw_tags(painter, part)
        draw.pop_clip_rect()
        draw_gutter(painter, part)
    painter.veiled.clear()
    _draw_rules(painter, whole)
    draw.push_clip_rect(whole.box[:2], whole.box[2:], True)
    draw_overlays()
    draw_marked(painter, whole)
    draw.pop_clip_rect()
    if band:
        draw_range(painter, whole, *band)
    over_scrollbar = bool(painter.timeline.pointer and painter.areas.scrollbar.holds(*painter.timeline.pointer))
    draw_scrollbar(painter, over_scrollbar or painter.timeline.drag.holds_thumb)
    draw_lens(painter, whole)


def _draw_rules(painter: Painter, viewport: Viewport) -> None:
    areas, theme = painter.areas, painter.theme
    lines = [(areas.axis.bottom, theme.line), (areas.focus.top - 1, theme.line)]
    if areas.pinned.height:
        lines.append((areas.pinned.top - 2, theme.line))
    if painter.timeline.drag.drop_line is not None:
        lines += [(painter.timeline.drag.drop_line - offset, theme.accent) for offset in (1, 2)]
    for y, colour in lines:
        painter.draw.add_rect_filled((areas.whole.left, y), (areas.whole.right, y + 1), colour)
    x = round(viewport.x_of(painter.timeline.zero))
    if painter.settings.axis == "zero" and viewport.box.left <= x < viewport.box.right:
        painter.draw.add_rect_filled((x, areas.axis.bottom), (x + 1, viewport.box.bottom), theme.accent)
