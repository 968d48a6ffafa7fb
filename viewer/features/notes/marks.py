"""Notes on the timeline: their marks, tooltip lines, context-menu entries and saved state."""

from collections.abc import Iterator
from typing import Any

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.core.formats.catz.notes import NOTES_KEY, Note
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.features.notes.notebook import Notebook, note_on
from glviewer.viewer.features.notes.popup import NotePopup
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.document import Document
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Extension
from glviewer.viewer.toolkit.menus import command_item
from glviewer.viewer.widgets.text import ellipsized, text_width
from glviewer.viewer.widgets.theme import ink_on, rgb, with_opacity

_PAPER = rgb("ffd666")
_WIDEST_LABEL = 260  # pixels
_REACH = 4  # pixels
_TIERS = 3  # Labels that would overlap go below each other; beyond this many, only the mark is drawn.
_MOST_DRAWN = 400
_MOST_LISTED = 4


class NoteMarks(Extension):
    state_key, is_per_document = NOTES_KEY, True
    _labels: tuple[tuple[Box, Note], ...] = ()  # of the latest frame

    @property
    def _notes(self) -> tuple[Note, ...]:
        return self.context.document.shared(Notebook).notes

    def saved_state(self) -> list[Any]:
        return self.context.document.shared(Notebook).to_json()

    def fingerprint(self) -> object:
        return self._notes

    def restore_state(self, state: Any) -> None:
        notebook = self.context.document.shared(Notebook)
        notebook.load(state)
        if count := len(notebook.unreadable):
            self.context.report_error(f"{counted(count, 'note')} in this file cannot be shown. Saving keeps them.")

    def trace_changed(self, earlier: Document) -> None:
        """Notes on what the trace no longer holds are kept, without complaint."""
        self.context.document.shared(Notebook).load(earlier.shared(Notebook).to_json())
        self._labels = ()

    def overlay(self, painter: Painter, viewport: Viewport) -> None:
        start, end = viewport.view.start, viewport.view.end
        shown = [note for note in self._notes if note.start <= end and note.end >= start]
        shown = shown[:: 1 + len(shown) // _MOST_DRAWN]
        labels: list[tuple[Box, Note]] = []
        for note, top in [(note, self._draw_mark(painter, viewport, note)) for note in shown]:
            if box := self._draw_label(painter, viewport, note, top, [box for box, _ in labels]):
                labels.append((box, note))
        self._labels = tuple(labels)

    def _lane_of(self, viewport: Viewport, note: Note) -> Box | None:
        return (
            None
            if note.row == NO_ROW
            else viewport.lane_box(note.row, self.context.trace.lanes_of(note.row)[note.lane])
        )

    def _draw_mark(self, painter: Painter, viewport: Viewport, note: Note) -> float:
        """Returns where the label would best go."""
        colour, scale, box = self.context.theme.warning, self.context.scale, viewport.box
        left, right, thickness = round(viewport.x_of(note.start)), round(viewport.x_of(note.end)), max(1, round(scale))
        if lane := self._lane_of(viewport, note):
            corners = (left - 1, lane.top - 1), (max(right, left + 2) + 1, lane.bottom + 1)
            painter.draw.add_rect(*corners, _PAPER, rounding=2 * scale, thickness=2 * scale)
            return round((lane.top + lane.bottom - self._label_height) / 2)
        header = self.context.timeline.areas.focus  # A label stays above it, clear of its words.
        top = max(header.top - self._label_height * bool(header.height), box.top)
        if note.row == NO_ROW:
            painter.draw.add_rect_filled((left, box.top), (right, box.bottom), with_opacity(_PAPER, 0.11))
            for x in {left, right}:
                painter.draw.add_rect_filled((x, box.top), (x + thickness, box.bottom), colour)
        painter.draw.add_rect_filled((left, top), (max(right, left + thickness), top + 3 * thickness), _PAPER)
        return top

    @property
    def _label_height(self) -> float:
        return round(imgui.get_font_size() + 6 * self.context.scale)

    def _draw_label(self, painter: Painter, viewport: Viewport, note: Note, top: float, taken: list[Box]) -> Box | None:
        context, padding, height = self.context, round(6 * self.context.scale), self._label_height
        lane = self._lane_of(viewport, note)
        is_away = note.row != NO_ROW and not lane
        content = f"{context.trace.row_name(note.row)}: {note.text[:200]}" if is_away else note.text[:200]
        content = ellipsized(printable(content), _WIDEST_LABEL * context.scale)
        width = round(text_width(content)) + 2 * padding
        start, end = round(viewport.x_of(note.start)), round(viewport.x_of(note.end))
        # On its own row, it stands beside the span if there is room, and else on it.
        sides = (end + padding, start - padding - width) if lane else ()
        left = next((x for x in sides if viewport.box.left <= x <= viewport.box.right - width), start)
        left = round(max(viewport.box.left, min(left, viewport.box.right - width)))
        beside = [other for other in taken if other.left < left + width + 2 and left < other.right + 2]
        for tier in range(_TIERS):
            box = Box(left, top + tier * (height + 2), left + width, top + tier * (height + 2) + height)
            if not any(other.top < box.bottom and box.top < other.bottom for other in beside):
                painter.draw.add_rect_filled(box[:2], box[2:], _PAPER, 3 * context.scale)
                painter.draw.add_text((left + padding, box.top + round(3 * context.scale)), ink_on(_PAPER), content)
                return box
        return None

    def _notes_at(self, hit: Hit, x: float, y: float) -> Iterator[Note]:
        """The one whose label is there, or else those whose marks are."""
        if labelled := [note for box, note in self._labels if box.holds(x, y)]:
            yield from labelled
        elif viewport := self.context.timeline.viewport:
            reach = viewport.view.span * _REACH * self.context.scale / viewport.box.width
            near = (note for note in self._notes if note.start - reach <= hit.time <= note.end + reach)
            yield from (note for note in near if note.row in (NO_ROW, hit.row) and x >= viewport.box.left)

    def tooltip(self, hit: Hit) -> list[tuple[str, str]]:
        pointer = self.context.timeline.pointer
        return [("note", note.text) for note in self._notes_at(hit, *pointer)][:_MOST_LISTED] if pointer else []

    def frame(self) -> None:
        pointer = self.context.timeline.pointer
        if pointer and imgui.is_mouse_released(0) and not self.context.popups.dialog:
            dragged = imgui.get_mouse_drag_delta(0)
            for box, note in self._labels if dragged.x == dragged.y == 0 else ():
                if box.holds(*pointer):
                    NotePopup(self.context, note).open()

    def context_menu(self, hit: Hit) -> None:
        context, timeline = self.context, self.context.timeline
        choices = [("at this time", note_on(context.trace, Hit(hit.row, hit.time)))]
        if len(hit.spans):
            choices.append(("on this span" if hit.span is not None else "on these spans", note_on(context.trace, hit)))
        if timeline.range:
            choices.append(("on the selected range", Note(*timeline.range)))
        imgui.separator()
        for where, note in choices:
            if imgui.menu_item(f"Add a note {where}…", "", False)[0]:
                NotePopup(context, note).open()
        opened_at = imgui.get_mouse_pos_on_opening_current_popup()
        for note in list(self._notes_at(hit, opened_at.x, opened_at.y))[:_MOST_LISTED]:
            if note in self._notes:
                title = ellipsized(note.text[:200], 200 * context.scale)
                command_item(context, f"Edit the note “{title}”…", f"note edit {self._notes.index(note) + 1}")
