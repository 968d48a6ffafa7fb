"""Notes on the timeline: their marks, tooltip lines and context-menu entries."""

from collections.abc import Iterator

from glviewer.core.base.text import printable
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.extensions import Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.notes import Note, Notebook
from glviewer.viewer.theme import ink_on, rgb, with_opacity
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.ui.note_popup import NotePopup
from glviewer.viewer.ui.widgets import Box, command_item, ellipsized, text_width

_PAPER = rgb("ffd666")
_WIDEST_LABEL, _REACH = 260, 4  # in pixels
_TIERS = 3  # Labels that would overlap go below each other; beyond this many, only the mark is drawn.
_MOST_DRAWN, _MOST_LISTED = 400, 4


class NoteMarks(Feature):
    _labels: tuple[tuple[Box, Note], ...] = ()  # of the latest frame

    @property
    def _notes(self) -> tuple[Note, ...]:
        return self.window.document.shared(Notebook).notes

    def overlay(self, sheet: Sheet) -> None:
        start, end = sheet.view.start, sheet.view.end
        shown = [note for note in self._notes if note.start <= end and note.end >= start]
        shown = shown[:: 1 + len(shown) // _MOST_DRAWN]
        labels: list[tuple[Box, Note]] = []
        for note, top in [(note, self._draw_mark(sheet, note)) for note in shown]:
            if box := self._draw_label(sheet, note, top, [box for box, _ in labels]):
                labels.append((box, note))
        self._labels = tuple(labels)

    def _lane_of(self, sheet: Sheet, note: Note) -> Box | None:
        return None if note.row == NO_ROW else sheet.lane_box(note.row, self.window.trace.lanes_of(note.row)[note.lane])

    def _draw_mark(self, sheet: Sheet, note: Note) -> float:
        """Returns where the label would best go."""
        colour, scale, box = self.window.theme.warning, self.window.scale, sheet.box
        left, right, thickness = round(sheet.x_of(note.start)), round(sheet.x_of(note.end)), max(1, round(scale))
        if lane := self._lane_of(sheet, note):
            corners = (left - 1, lane.top - 1), (max(right, left + 2) + 1, lane.bottom + 1)
            sheet.draw.add_rect(*corners, _PAPER, rounding=2 * scale, thickness=2 * scale)
            return round((lane.top + lane.bottom - self._label_height) / 2)
        header = self.window.timeline.areas.focus  # A label stays above it, clear of its words.
        top = max(header.top - self._label_height * bool(header.height), box.top)
        if note.row == NO_ROW:
            sheet.draw.add_rect_filled((left, box.top), (right, box.bottom), with_opacity(_PAPER, 0.11))
            for x in {left, right}:
                sheet.draw.add_rect_filled((x, box.top), (x + thickness, box.bottom), colour)
        sheet.draw.add_rect_filled((left, top), (max(right, left + thickness), top + 3 * thickness), _PAPER)
        return top

    @property
    def _label_height(self) -> float:
        return round(imgui.get_font_size() + 6 * self.window.scale)

    def _draw_label(self, sheet: Sheet, note: Note, top: float, taken: list[Box]) -> Box | None:
        window, padding, height = self.window, round(6 * self.window.scale), self._label_height
        lane = self._lane_of(sheet, note)
        is_away = note.row != NO_ROW and not lane
        content = f"{window.trace.row_name(note.row)}: {note.text[:200]}" if is_away else note.text[:200]
        content = ellipsized(printable(content), _WIDEST_LABEL * window.scale)
        width = round(text_width(content)) + 2 * padding
        start, end = round(sheet.x_of(note.start)), round(sheet.x_of(note.end))
        # On its own row, it stands beside the span if there is room, and else on it.
        sides = (end + padding, start - padding - width) if lane else ()
        left = next((x for x in sides if sheet.box.left <= x <= sheet.box.right - width), start)
        left = round(max(sheet.box.left, min(left, sheet.box.right - width)))
        beside = [other for other in taken if other.left < left + width + 2 and left < other.right + 2]
        for tier in range(_TIERS):
            box = Box(left, top + tier * (height + 2), left + width, top + tier * (height + 2) + height)
            if not any(other.top < box.bottom and box.top < other.bottom for other in beside):
                sheet.draw.add_rect_filled(box[:2], box[2:], _PAPER, 3 * window.scale)
                sheet.draw.add_text((left + padding, box.top + round(3 * window.scale)), ink_on(_PAPER), content)
                return box
        return None

    def _notes_at(self, hit: Hit, x: float, y: float) -> Iterator[Note]:
        """The one whose label is there, or else those whose marks are."""
        if labelled := [note for box, note in self._labels if box.holds(x, y)]:
            yield from labelled
        elif sheet := self.window.timeline.sheet:
            reach = sheet.view.span * _REACH * self.window.scale / sheet.box.width
            near = (note for note in self._notes if note.start - reach <= hit.time <= note.end + reach)
            yield from (note for note in near if note.row in (NO_ROW, hit.row) and x >= sheet.box.left)

    def tooltip(self, hit: Hit) -> list[tuple[str, str]]:
        pointer = self.window.timeline.pointer
        return [("note", note.text) for note in self._notes_at(hit, *pointer)][:_MOST_LISTED] if pointer else []

    def frame(self) -> None:
        pointer = self.window.timeline.pointer
        if pointer and imgui.is_mouse_released(0) and not self.window.popup:
            dragged = imgui.get_mouse_drag_delta(0)
            for box, note in self._labels if dragged.x == dragged.y == 0 else ():
                if box.holds(*pointer):
                    self.window.popup = NotePopup(self.window, note)
                    self.window.redraw()

    def context_menu(self, hit: Hit) -> None:
        window, timeline = self.window, self.window.timeline
        choices = [("at this time", Note.on(window.trace, Hit(hit.row, hit.time)))]
        if len(hit.spans):
            choices.append(("on this span" if hit.span is not None else "on these spans", Note.on(window.trace, hit)))
        if timeline.range:
            choices.append(("on the selected range", Note(*timeline.range)))
        imgui.separator()
        for where, note in choices:
            if imgui.menu_item(f"Add a note {where}…", "", False)[0]:
                window.popup = NotePopup(window, note)
        opened_at = imgui.get_mouse_pos_on_opening_current_popup()
        for note in list(self._notes_at(hit, opened_at.x, opened_at.y))[:_MOST_LISTED]:
            if note in self._notes:
                title = ellipsized(note.text[:200], 200 * window.scale)
                command_item(window, f"Edit the note “{title}”…", f"note edit {self._notes.index(note) + 1}")
