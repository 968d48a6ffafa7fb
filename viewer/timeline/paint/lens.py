"""Draws the magnifier."""

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.arrows import draw_marked
from glviewer.viewer.timeline.paint.axis import draw_ticks
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.scene import scene_of
from glviewer.viewer.timeline.paint.similar import similar_outlines
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.widgets.text import text_width
from glviewer.viewer.widgets.theme import with_opacity

_CAPTION = 24


def lens_frame(painter: Painter) -> Box | None:
    """The lens and its caption."""
    lens = painter.timeline.magnifier.viewport
    return lens.box._replace(top=lens.box.top - round(_CAPTION * painter.scale)) if lens else None


def draw_lens(painter: Painter, main: Viewport) -> None:
    magnifier, draw = painter.timeline.magnifier, painter.draw
    if not (viewport := magnifier.viewport) or not (frame := lens_frame(painter)):
        return
    box, theme, scale = viewport.box, painter.theme, painter.scale
    scene = scene_of(painter, viewport)
    texture = painter.canvas.renderer.draw_lens(
        scene.layer.clip, theme.background, [scene.layer, *similar_outlines(painter, scene)]
    )
    left, right = (round(main.x_of(time)) for time in (viewport.view.start, viewport.view.end))
    draw.add_rect_filled(
        (left, main.box.top), (max(right, left + 1), main.box.bottom), with_opacity(theme.accent, 0.18)
    )
    draw.add_rect((frame.left - 4, frame.top - 4), (frame.right + 4, frame.bottom + 4), 0x70000000, 7.0, 4.0)
    draw.add_rect_filled(frame[:2], (frame.right, box.top), theme.surface)
    draw.add_image(imgui.ImTextureRef(texture), box[:2], box[2:], (0, 1), (1, 0))
    draw.push_clip_rect(box[:2], box[2:], True)
    scene.draw_labels(viewport)
    draw_marked(painter, viewport)
    if times := painter.timeline.drag.rubber_band or painter.timeline.range:
        for x in map(round, map(viewport.x_of, times)):
            draw.add_rect_filled((x - scale, box.top), (x + scale, box.bottom), theme.accent)
    draw.pop_clip_rect()

    power = f"{magnifier.power:,.0f}×"
    caption = Box(box.left, frame.top, box.right, box.top)
    draw.push_clip_rect(caption[:2], caption[2:], True)
    advice = "M closes" if magnifier.latched else "Tap M to keep it open"
    x, y = round(box.left + 8 * scale), round(frame.top + (caption.height - imgui.get_font_size()) / 2)
    after = round(x + text_width(power) + 8 * scale)
    draw_ticks(
        painter, caption, viewport.view, magnifier.time, True, (box.left, after + text_width(advice) + 8 * scale)
    )
    draw.add_text((x, y), theme.accent, power)
    draw.add_text((after, y), theme.text, advice)
    draw.pop_clip_rect()
    draw.add_rect((frame.left - 1, frame.top - 1), (frame.right + 1, frame.bottom + 1), theme.accent, 3.0, 1.5)
