"""Dialogs over the window, and the context menu that its panels share."""

import math
from collections.abc import Callable

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.widgets.keys import typed_characters
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.text import ellipsized, text, text_width


class Popups:
    """What is open over one window. While anything is, no shortcut fires."""

    def __init__(self, style: Style, redraw: Callable[[], None]) -> None:
        self.style, self.redraw = style, redraw
        self.dialog: Popup | None = None
        self._menu: Callable[[], None] | None = None
        self._menu_is_new = False
        self.confirmation: tuple[str, float, float] | None = None  # Its words, and where the pointer was.

    @property
    def keys_are_free(self) -> bool:
        """False while the user types in a field or has a dialog or menu open."""
        return not (imgui.get_io().want_text_input or self.dialog or is_any_menu_open())

    @property
    def has_menu(self) -> bool:
        return self._menu is not None

    def open_menu(self, entries: Callable[[], None]) -> None:
        """Show a context menu at the pointer. Call it when the right button is released."""
        self._menu, self._menu_is_new = entries, True
        self.redraw()

    def clear(self) -> None:
        """Forget the dialog and the menu, as the window goes."""
        self.dialog = self._menu = None

    def confirm(self, words: str) -> None:
        """Say at the pointer, until that moves on, what a click did."""
        pointer = imgui.get_mouse_pos()
        self.confirmation = words, pointer.x, pointer.y
        self.redraw()

    def draw_confirmation(self) -> None:
        if self.confirmation:
            words, *place = self.confirmation
            if math.dist(place, tuple(imgui.get_mouse_pos())) > imgui.get_font_size() or self.has_menu:
                self.confirmation = None
            else:
                imgui.set_tooltip(words)  # It replaces any other.

    def draw_menu(self) -> None:
        if self._menu_is_new:
            self._menu_is_new = False
            imgui.open_popup("menu")
        if self._menu and imgui.begin_popup("menu"):
            self._menu()
            imgui.end_popup()
        else:
            self._menu = None


def is_any_menu_open() -> bool:
    return imgui.is_popup_open("", imgui.PopupFlags_.any_popup)


class Popup:
    """A dialog. Escape or a click outside closes it, and so does opening another."""

    name = ""  # for `ctl state`
    width = 560

    def __init__(self, popups: Popups) -> None:
        self.style, self._popups = popups.style, popups
        self.text = ""  # the content of `text_field`
        self._frames = 0
        self._wants_caret = True

    def draw(self) -> None:
        raise NotImplementedError

    def open(self) -> None:
        self._popups.dialog = self
        self._popups.redraw()

    def close(self) -> None:
        if self._popups.dialog is self:
            self._popups.dialog = None
            self._popups.redraw()

    def frame(self) -> None:
        viewport, scale = imgui.get_main_viewport(), self.style.scale
        size, bottom = viewport.size, viewport.work_pos.y + viewport.work_size.y
        width, top = min(self.width * scale, size.x - 16), min(80 * scale, size.y * 0.08)
        imgui.set_next_window_pos((round((size.x - width) / 2), round(top)))
        imgui.set_next_window_size_constraints((width, 0), (width, max(bottom - top - 4, 1)))
        if self._frames == 0:
            imgui.set_next_window_focus()
        imgui.push_style_var(imgui.StyleVar_.window_padding, (14 * scale, 12 * scale))
        imgui.push_style_color(imgui.Col_.window_bg, imgui.get_color_u32(imgui.Col_.popup_bg))
        flags = imgui.WindowFlags_
        imgui.begin(
            f"popup {self.name}", None, flags.no_title_bar | flags.always_auto_resize | flags.no_move | flags.no_docking
        )
        imgui.pop_style_color()
        imgui.pop_style_var()
        inside = imgui.HoveredFlags_.root_and_child_windows | imgui.HoveredFlags_.allow_when_blocked_by_active_item
        nested = is_any_menu_open()
        dismissed = imgui.is_key_pressed(imgui.Key.escape) or (
            imgui.is_mouse_clicked(0) and not imgui.is_window_hovered(inside)
        )
        self.draw()
        imgui.end()
        if dismissed and self._frames and not nested:
            self.close()
        self._frames += 1

    def set_text(self, content: str) -> None:
        self.text, self._wants_caret = content, True

    def text_field(self, hint: str) -> bool:
        """A field for `self.text` that keeps the keyboard. Returns whether Enter was pressed."""
        replacement = self.text if self._wants_caret else None

        def place_caret(field: imgui.InputTextCallbackData) -> int:
            if replacement is not None:
                field.delete_chars(0, field.buf_text_len)
                field.insert_chars(0, replacement + typed)
                field.clear_selection()
                self._wants_caret = False
            return 0

        # A field takes a frame or two to get the keyboard; what a quick typist sends meanwhile is kept too.
        typed = typed_characters() if self._wants_caret and self._frames else ""
        imgui.set_next_item_width(-1)
        if not imgui.is_any_item_active() and not imgui.is_mouse_down(0) and not imgui.is_mouse_released(0):
            imgui.set_keyboard_focus_here()
            self._wants_caret = True
            self._popups.redraw()
        flags = imgui.InputTextFlags_.callback_always
        content = imgui.input_text_with_hint("##text", hint, self.text, flags, place_caret)[1]
        self.text = self.text + typed if self._wants_caret else content
        return self.is_entered()

    def is_entered(self) -> bool:
        """Whether Enter was pressed, other than to open this dialog."""
        keys = imgui.Key.enter, imgui.Key.keypad_enter
        return self._frames > 0 and any(imgui.is_key_pressed(key, False) for key in keys)


class ChoicePopup(Popup):
    """A text field over a list that the arrow keys move through."""

    hint = ""
    visible_lines = 13

    def __init__(self, popups: Popups) -> None:
        super().__init__(popups)
        self._current, self._count, self._searched = 0, 0, "\n"

    def search(self, query: str) -> int:
        """Find the choices for `query`, and return how many there are."""
        raise NotImplementedError

    def describe(self, choice: int) -> tuple[str, str, set[int]]:
        """Its printable text, a note for the right side, and the positions of the text that matched."""
        raise NotImplementedError

    def choose(self, choice: int | None) -> None:
        """None if Enter was pressed on an empty list."""
        raise NotImplementedError

    def footer(self) -> str:
        return ""

    def draw(self) -> None:
        entered = self.text_field(self.hint)
        steps = {imgui.Key.down_arrow: 1, imgui.Key.up_arrow: -1, imgui.Key.page_down: 10, imgui.Key.page_up: -10}
        step = sum(size for key, size in steps.items() if imgui.is_key_pressed(key))
        moved = bool(step) or self.text != self._searched
        if self.text != self._searched:
            self._searched, self._current, self._count = self.text, 0, self.search(self.text)
        self._current = max(0, min(self._current + step, self._count - 1))
        clicked = self._draw_list(moved)
        text(self.footer(), self.style.theme.muted, wrap=True)
        if clicked is not None:
            self.choose(clicked)
        elif entered:
            self.choose(self._current if self._count else None)

    def _draw_list(self, moved: bool) -> int | None:
        line, clicked = round(imgui.get_text_line_height() + 9 * self.style.scale), None
        lines = max(1, min(self._count, self.visible_lines, int(imgui.get_main_viewport().size.y * 0.6 / line)))
        imgui.begin_child("choices", (0, lines * line), 0, imgui.WindowFlags_.no_nav)
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (0, 0))
        if moved:
            imgui.set_scroll_y(min(max(imgui.get_scroll_y(), (self._current + 1 - lines) * line), self._current * line))
        clipper = imgui.ListClipper()
        clipper.begin(self._count, line)
        while clipper.step():
            for choice in range(clipper.display_start, clipper.display_end):
                place, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
                if imgui.selectable(f"##{choice}", choice == self._current, 0, (0, line))[0]:
                    clicked = choice
                self._draw_choice(choice, place.x, place.y + (line - imgui.get_text_line_height()) // 2, width)
        imgui.pop_style_var()
        imgui.end_child()
        return clicked

    def _draw_choice(self, choice: int, left: float, top: float, width: float) -> None:
        title, note, matched = self.describe(choice)
        draw, theme, margin = imgui.get_window_draw_list(), self.style.theme, 8 * self.style.scale
        note = ellipsized(note, width / 2)
        draw.add_text((left + width - margin - text_width(note), top), theme.muted, note)
        title = ellipsized(title, width - 3 * margin - text_width(note))
        x, start = left + margin, 0
        for end in range(1, len(title) + 1):
            if end == len(title) or (end in matched) != (start in matched):
                draw.add_text((x, top), theme.warning if start in matched else theme.text, title[start:end])
                x, start = left + margin + text_width(title[:end]), end
