"""A zoomable flame graph, drawn from the root downwards. With a baseline, each frame's change is a bar in it."""

import zlib
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import package_of, printable, short_function, without_package_path
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.widgets import tooltips
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.style import SMALL_FONT_SIZE, Style
from glviewer.viewer.widgets.text import ellipsized, text_width
from glviewer.viewer.widgets.theme import blend, ink_on

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.flame import FlameTree

ALL = "all"  # the name of a root that is no function
_LEVEL_HEIGHT = 19
_NARROWEST = 1.0  # pixels
_NARROWEST_LABELLED = 26  # pixels
_MOST_BOXES = 3000
_ZOOM_PER_NOTCH = 0.75
_FAINTEST_CHANGE = 0.25  # share of the hue
_STRONGEST_CHANGE = 0.53  # With more, the text is hard to read.


class FlameGraph:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.tree: FlameTree | None = None
        self.view = (0.0, 1.0)  # in the units of the tree's widths
        self.zoomed = 0  # the node that was last zoomed to
        self.boxes: dict[int, Box] = {}  # of the latest frame, by node
        self.opened = ""  # the function that was Ctrl-clicked in the latest frame
        self.matched_weight = 0  # of the stacks that hold what is searched for
        self._search, self._matches = "", np.zeros(0, np.bool_)
        self._colours: dict[int, tuple[int, int]] = {}
        self._coloured_for: object = None
        self._scroll_to: int | None = None
        self._largest_change = 1

    def show(self, tree: "FlameTree", search: str = "") -> None:
        """A new tree keeps as much of the zoom as it has frames for."""
        if tree is not self.tree:
            names = list(map(self.tree.name_of, self.tree.path(self.zoomed))) if self.tree else []
            self.tree, self._search, self._coloured_for = tree, "", None
            self.zoom_to(tree.find(names))
        self._find(tree, search)

    def zoom_to(self, node: int) -> None:
        if self.tree is not None:
            left = float(self.tree.left[node])
            self.view, self.zoomed = (left, left + max(float(self.tree.width[node]), 1.0)), node
            self._scroll_to = int(self.tree.depth[node])

    @property
    def is_zoomed(self) -> bool:
        return self.tree is not None and self.view[1] - self.view[0] < int(self.tree.width[0])

    def draw(self, tree: "FlameTree", search: str = "", by_category: bool = False) -> int | None:
        """Fills the rest of the panel. Returns the node that was right-clicked."""
        self.show(tree, search)
        if self._coloured_for != (wanted := (self.style.theme, by_category, search)):
            self._coloured_for, self._colours = wanted, {}
        hovered, self.opened = None, ""
        if imgui.begin_child("flames", window_flags=imgui.WindowFlags_.no_nav):
            imgui.push_font(None, SMALL_FONT_SIZE)
            hovered = self._draw_boxes(tree, by_category)
            imgui.pop_font()
            if hovered is not None:
                self._draw_tooltip(tree, hovered)
        imgui.end_child()
        return hovered if imgui.is_mouse_released(1) else None

    def _find(self, tree: "FlameTree", search: str) -> None:
        if search != self._search and search:
            self._matches = np.array([search.lower() in name.lower() for name in tree.names])[tree.name]
            self._matches[0] = False
            self.matched_weight = tree.weight_under(self._matches)
        self._search = search

    def _draw_boxes(self, tree: "FlameTree", by_category: bool) -> int | None:
        """Returns the node under the pointer."""
        level = round(_LEVEL_HEIGHT * self.style.scale)
        origin, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        width, (start, end) = max(room.x, 1.0), self.view
        left = ((tree.left - start) * (width / (end - start))).clip(0, width)
        right = ((tree.left + tree.width - start) * (width / (end - start))).clip(0, width)
        visible = np.flatnonzero(right - left >= _NARROWEST)
        levels = int(tree.depth[visible].max(initial=0)) + 1
        imgui.invisible_button("graph", (width, max(levels * level, imgui.get_window_height())))
        top, bottom = imgui.get_scroll_y(), imgui.get_scroll_y() + imgui.get_window_height()
        if self._scroll_to is not None:
            imgui.set_scroll_y(max(self._scroll_to - 2, 0) * level)
            self._scroll_to = None
        visible = visible[(tree.depth[visible] * level < bottom) & ((tree.depth[visible] + 1) * level > top)]
        if len(visible) > _MOST_BOXES:
            visible = visible[np.argsort((left - right)[visible])[:_MOST_BOXES]]

        def rounded(values: Array) -> list[float]:
            return np.rint(values).tolist()

        xs, ends = rounded(origin.x + left[visible]), rounded(origin.x + right[visible])
        places = zip(visible.tolist(), xs, ends, rounded(origin.y + tree.depth[visible] * level), strict=True)
        self.boxes = {node: Box(x, y, max(end - 1, x + 1), y + level - 1) for node, x, end, y in places}
        if tree.baseline is not None:
            changes = abs(tree.weight - tree.baseline)[right - left >= _NARROWEST]
            self._largest_change = int(changes[1:].max(initial=1))
        hovered = self._read_mouse(tree, origin.x, width)
        self._draw_slivers(tree, visible, origin.x + left, origin.x + right, level)
        draw, pad = imgui.get_window_draw_list(), round(4 * self.style.scale)
        for node, (x, y, end_x, end_y) in self.boxes.items():
            fill, ink = self._colours.get(node) or self._colour(tree, node, by_category)
            draw.add_rect_filled((x, y), (end_x, end_y), fill, 2.0 if end_x - x > 8 else 0.0)
            if tree.baseline is not None:
                self._draw_change(tree, node, int(tree.weight[node] - tree.baseline[node]))
            if end_x - x >= _NARROWEST_LABELLED * self.style.scale:
                caption = self._caption(tree, node, end_x - x - 2 * pad)
                draw.add_text((x + pad, y + (level - 1 - imgui.get_font_size()) // 2), ink, caption)
        if hovered is not None:
            x, y, end_x, end_y = self.boxes[hovered]
            draw.add_rect((x, y), (end_x, end_y), self.style.theme.text, 2.0)
        return hovered

    def _draw_change(self, tree: "FlameTree", node: int, change: int) -> None:
        """As wide as the change is on the graph's scale, and the stronger the larger it is among those in view."""
        theme, box = self.style.theme, self.boxes[node]
        length = round(box.width * abs(change) / max(int(tree.width[node]), 1))
        if length and (not self._search or self._matches[node]):
            share = min(abs(change) / self._largest_change, 1.0) ** 0.5
            strength = round(_FAINTEST_CHANGE + (_STRONGEST_CHANGE - _FAINTEST_CHANGE) * share, 2)
            colour = blend(theme.line, theme.error if change > 0 else theme.accent, strength)
            imgui.get_window_draw_list().add_rect_filled(box[:2], (box.left + length, box.bottom), colour)

    def _draw_slivers(self, tree: "FlameTree", drawn: Array, left: Array, right: Array, level: int) -> None:
        """Children too narrow to draw become one plain box, or their time would look like their parent's own."""
        is_drawn = np.zeros(len(tree), np.bool_)
        is_drawn[drawn] = True
        slivers = np.flatnonzero(is_drawn[tree.parent] & (right - left < _NARROWEST) & (right > left))
        parents, first, count = np.unique(tree.parent[slivers], return_index=True, return_counts=True)
        starts, ends = left[slivers[first]], right[slivers[first + count - 1]]
        draw, wide = imgui.get_window_draw_list(), ends - starts >= 2
        for parent, x, end in zip(parents[wide].tolist(), starts[wide].tolist(), ends[wide].tolist(), strict=True):
            y = self.boxes[parent][1] + level
            draw.add_rect_filled((round(x), y), (round(end) - 1, y + level - 1), self.style.theme.line)

    def _read_mouse(self, tree: "FlameTree", left: float, width: float) -> int | None:
        io, (start, end), whole = imgui.get_io(), self.view, max(float(tree.width[0]), 1.0)
        x, y, span = io.mouse_pos.x, io.mouse_pos.y, end - start
        if imgui.is_item_active() and imgui.is_mouse_dragging(0):
            start -= io.mouse_delta.x / width * span
        elif imgui.is_item_hovered() and io.mouse_wheel and (io.key_ctrl or io.key_super):
            narrower = min(max(span * _ZOOM_PER_NOTCH**io.mouse_wheel, 1.0), whole)
            start, span = start + (span - narrower) * (x - left) / width, narrower
        elif imgui.is_item_hovered():
            inside = (
                node for node, box in self.boxes.items() if box.left <= x <= box.right and box.top <= y <= box.bottom
            )
            node = next(inside, None)
            dragged = io.mouse_drag_max_distance_sqr[0] > io.mouse_drag_threshold**2
            if node is not None and imgui.is_item_deactivated() and not dragged:
                self._click(tree, node)
            return node
        else:
            return None
        start = min(max(start, 0.0), whole - span)
        self.view = start, start + span
        return None

    def _click(self, tree: "FlameTree", node: int) -> None:
        if not imgui.get_io().key_ctrl:
            self.zoom_to(node)
        elif (name := tree.name_of(node)) != ALL and not name.startswith("["):
            self.opened = name

    def _colour(self, tree: "FlameTree", node: int, by_category: bool) -> tuple[int, int]:
        theme = self.style.theme
        neutral = blend(theme.line, theme.muted, 0.15)
        if tree.baseline is not None:
            fill = theme.line
        elif tree.name_of(node) == ALL:
            fill = neutral
        elif by_category:
            fill = blend(theme.categories[tree.category[node]], theme.muted, 0.12)
        else:
            package = package_of(tree.name_of(node))
            fill = theme.named[zlib.crc32(package.encode(errors="replace")) % len(theme.named)]
        faded = bool(self._search) and not self._matches[node]
        fill = blend(fill, theme.surface, 0.8) if faded else fill
        self._colours[node] = fill, theme.muted if faded else ink_on(fill)
        return self._colours[node]

    def _caption(self, tree: "FlameTree", node: int, room: float) -> str:
        name = printable(tree.name_of(node))
        shorter = without_package_path(name) if name[:1] != "[" else name
        figure = self.style.duration(int(tree.weight[node])) if tree.baseline is None else self._change(tree, node)
        for caption in (
            f"{shorter}  {figure}",
            f"{short_function(name) if name[:1] != '[' else name}  {figure}",
            shorter,
        ):
            if text_width(caption) <= room:
                return caption
        caption = ellipsized(short_function(name) if name[:1] != "[" else name, room)
        return caption if caption.strip(".…") else ""

    def _change(self, tree: "FlameTree", node: int) -> str:
        change = int(2 * tree.weight[node] - tree.width[node])  # The width is the weight plus the baseline.
        return f"{'+' if change >= 0 else '−'}{self.style.duration(abs(change))}"

    def _draw_tooltip(self, tree: "FlameTree", node: int) -> None:
        weight = int(tree.weight[node])
        root = short_function(printable(tree.name_of(0)))
        lines = [("Total", f"{self.style.duration(weight)}, {weight / max(int(tree.weight[0]), 1):.1%} of {root}")]
        if tree.baseline is not None:
            before = int(tree.baseline[node])
            change = self._change(tree, node)
            lines = [("Before", self.style.duration(before)), ("After", self.style.duration(weight))]
            lines.append(("Change", f"{change}, {weight / before - 1:+.0%}" if before else f"{change}, new"))
        elif tree.own[node]:
            lines.append(("Self", self.style.duration(int(tree.own[node]))))
        name = ellipsized(printable(tree.name_of(node)), 700 * self.style.scale)
        footer = display_name("Click to zoom · Ctrl+click for the source · Ctrl+wheel zooms and a drag pans")
        tooltips.show_figures(self.style, name, lines, footer)
