"""The timeline's context menu."""

from typing import TYPE_CHECKING

from glviewer.core.model.vocabulary import Role
from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.hit import RELATIONS, Hit, related
from glviewer.viewer.ui.widgets import command_item, ellipsized, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def draw_context_menu(window: "Window", hit: Hit) -> None:
    trace, rows, name = window.trace, window.timeline.rows, window.trace.row_name(hit.row)
    text(ellipsized(trace.row_title(hit.row), 360 * window.scale), window.theme.muted)
    imgui.separator()
    if len(hit.spans) > 1:
        command_item(window, "Zoom until no longer merged", "zoom merged")
    elif len(hit.spans):
        command_item(window, "Zoom to this span", "zoom span")
    command_item(window, f"Zoom to {name}", f"zoom row {name}")
    for relation in RELATIONS:
        if target := related(trace, hit, relation):
            noun = relation if relation in ("waker", "creator") else trace.kind_of(target.row).noun
            command_item(window, f"Go to its {noun}, {trace.row_name(target.row)}", f"follow {relation}")
    imgui.separator()
    if hit.row not in rows.bands:
        pinned = hit.row in rows.pinned
        command_item(window, "Pin to the top", f"{'unpin' if pinned else 'pin'} {name}", checked=pinned)
    if trace.kind_of(hit.row).role == Role.ACTOR:
        command_item(
            window, "Stack flame lanes for this row", f"row stacks {name}", checked=hit.row in rows.with_stacks
        )
    command_item(window, "Set the zero time here", f"zero {hit.time}")
    window.draw_features(lambda feature: feature.context_menu(hit))
