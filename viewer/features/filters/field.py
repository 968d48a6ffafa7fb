"""The text field of the filter bar, with its completions and its pointer at a mistake."""

from glviewer.core.base.text import printable
from glviewer.core.filters import FilterError
from glviewer.core.filters.completion import Completion, Suggestion
from glviewer.viewer.features.filters.advice import Advice, Lead, advise, completion_of
from glviewer.viewer.features.filters.filtering import Filtering
from glviewer.viewer.platform import internals
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.keys import typed_characters
from glviewer.viewer.widgets.layout import item_box
from glviewer.viewer.widgets.text import ellipsized, text, text_width
from glviewer.viewer.widgets.theme import with_opacity

_HINTS = (
    'Search for any name, or filter:  state = "running" and duration > 1ms',
    "Search, or filter:  duration > 1ms",
    "Search",
)
_TITLE_WIDTH = 104
_LINES_SHOWN = 12
_PATIENCE = 10  # frames
_FIELD = imgui.InputTextFlags_
_FLAGS = _FIELD.callback_always | _FIELD.callback_completion | _FIELD.callback_history | _FIELD.enter_returns_true
_LIST = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.always_auto_resize
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_nav
)


class FilterField:
    def __init__(self, context: Context) -> None:
        self.context, self.text, self.is_editing = context, "", False
        self.box = Box(0, 0, 0, 0)
        self.lines: list[tuple[Suggestion, Box]] = []  # The suggestions on screen.
        self.leads: list[tuple[Lead, Box]] = []
        self._filtering = context.extension(Filtering)
        self._shown_source, self._cursor, self._scroll = "", 0, 0.0
        self._advice: Background[Advice] = context.background()
        self._refused: FilterError | None = None
        self._choice: int | None = None  # Once the arrow keys have picked a suggestion, Enter takes it.
        self._wants_keyboard = self._list_hovered = False
        self._frames_waited = 0

    @property
    def problem(self) -> FilterError | None:
        live = self._advice.latest.problem if self.is_editing and self._advice.latest else None
        problems = (self._refused, self._filtering.problem, live)
        return next((problem for problem in problems if problem and problem.source == self.text), None)

    @property
    def is_in_use(self) -> bool:
        """Whether it has or wants the keyboard, or holds text that is not in force."""
        return self.is_editing or self._wants_keyboard or self.text.strip() != self._shown_source

    def edit(self, content: str | None = None, cursor: int | None = None) -> None:
        """Take the keyboard."""
        self.text = self.text if content is None else content
        self._cursor = len(self.text) if cursor is None else cursor
        self._wants_keyboard, self._frames_waited, self._choice = True, 0, None

    def reset(self) -> None:
        self.text = self._shown_source = self._filtering.source

    def draw(self, width: float) -> None:
        if self._shown_source != self._filtering.source:
            self.reset()
            if self.is_editing:
                self.edit()
        if self._wants_keyboard:
            self._ask_for_keyboard()
        before = self.text
        imgui.set_next_item_width(width)
        room = width - 2 * imgui.get_style().frame_padding.x
        hint = next((each for each in _HINTS if text_width(each) <= room), "")
        entered, content = imgui.input_text_with_hint("##filter", hint, self.text, _FLAGS, self._on_edit)
        self.box, active = item_box(), imgui.is_item_active()
        self._scroll = self._scroll if active else 0.0
        if self.is_editing and imgui.is_key_pressed(imgui.Key.escape):
            self.reset()
        elif entered:
            self._enter(content)
        elif self.text != before:
            self._choice = None
        self.is_editing = active or self._wants_keyboard or (self.is_editing and self._list_hovered and not entered)
        self._mark_problem()

    def _ask_for_keyboard(self) -> None:
        # The field takes a frame or two to get it; what a quick typist sends meanwhile is kept too.
        typed = typed_characters() if self._frames_waited else ""
        self.text = self.text[: self._cursor] + typed + self.text[self._cursor :]
        self._cursor, self._frames_waited = self._cursor + len(typed), self._frames_waited + 1
        if self._frames_waited > _PATIENCE:  # Another widget keeps the keyboard.
            self._wants_keyboard = False
        internals.give_keyboard_to("##filter")
        self.context.redraw(2)

    def _on_edit(self, field: imgui.InputTextCallbackData) -> int:
        """ImGui counts the cursor in bytes."""
        if not self._wants_keyboard:
            self.text = str(field.buf)
            self._cursor = len(self.text.encode()[: field.cursor_pos].decode(errors="ignore"))
        if field.event_flag == _FIELD.callback_history:
            self._move_choice(1 if field.event_key == imgui.Key.down_arrow else -1)
        elif field.event_flag == _FIELD.callback_completion:
            self._complete()
        if self._wants_keyboard:
            field.delete_chars(0, field.buf_text_len)
            field.insert_chars(0, self.text)
            field.cursor_pos = field.selection_start = field.selection_end = len(self.text[: self._cursor].encode())
            self._wants_keyboard = False
        self._scroll = internals.scroll_of_active_field()
        return 0

    def _completion(self) -> Completion:
        """For exactly the present text, even if the job has not caught up."""
        return completion_of(self._filtering.language, self.text, self._cursor)

    @property
    def _leads(self) -> tuple[Lead, ...]:
        """They are listed, and counted in `_choice`, before the suggestions."""
        advice = self._advice.latest
        return advice.leads if advice and advice.source == self.text else ()

    def _move_choice(self, step: int) -> None:
        if count := len(self._leads) + len(self._completion().suggestions):
            self._choice = (min(step, 0) if self._choice is None else self._choice + step) % count

    def _complete(self) -> None:
        """Tab prefers the name of a field."""
        first = len(self._leads) if self._completion().suggestions else 0
        choice = first if self._choice is None else self._choice
        if choice < len(self._leads):
            self.edit(self._leads[choice].filter)
        else:
            self._accept(choice)

    def _accept(self, choice: int) -> None:
        completion, leads = self._completion(), self._leads
        if choice < len(leads):
            self._choice, self._list_hovered = None, False
            self._enter(leads[choice].filter)
            self.is_editing = False
        elif choice - len(leads) < len(completion.suggestions):
            self.edit(*completion.applied(self.text, completion.suggestions[choice - len(leads)]))

    def _enter(self, content: str) -> None:
        if self._choice is not None:
            self._accept(self._choice)
            return
        try:
            self._filtering.enter(content)
            self.reset()
        except FilterError as error:
            self._refused = error
            self.edit(content, error.end)

    def _mark_problem(self) -> None:
        if not (problem := self.problem):
            return
        box, draw, colour = self.box, imgui.get_window_draw_list(), self.context.theme.error
        origin = box.left + imgui.get_style().frame_padding.x - self._scroll
        left = origin + text_width(self.text[: problem.start])
        right = max(origin + text_width(self.text[: problem.end]), left + 7 * self.context.scale)
        draw.add_rect((box.left, box.top), (box.right, box.bottom), colour, imgui.get_style().frame_rounding)
        draw.push_clip_rect((box.left, box.top), (box.right, box.bottom), True)
        draw.add_rect_filled((left, box.top + 3), (right, box.bottom - 3), with_opacity(colour, 0.25))
        draw.add_rect_filled((left, box.bottom - 3 - 2 * self.context.scale), (right, box.bottom - 3), colour)
        draw.pop_clip_rect()

    def draw_list(self) -> None:
        """Under the field, and outside the menu bar."""
        self.lines, self.leads, self._list_hovered = [], [], False
        if not self.is_editing:
            return
        language, source, cursor = self._filtering.language, self.text, self._cursor
        self._advice.get((language, source, cursor), lambda _: advise(language, source, cursor))
        advice = self._advice.latest
        suggestions, leads = (advice.completion.suggestions, advice.leads) if advice else ([], ())
        size, scale, theme = imgui.get_main_viewport().size, self.context.scale, self.context.theme
        width = min(max(self.box.width, 420 * scale), 620 * scale, size.x - 8)
        imgui.set_next_window_pos((min(self.box.left, size.x - width - 4), self.box.bottom + 4 * scale))
        imgui.set_next_window_size_constraints((width, 0), (width, size.y))
        imgui.push_style_color(imgui.Col_.window_bg, imgui.get_color_u32(imgui.Col_.popup_bg))
        imgui.begin("filter suggestions", None, _LIST)
        imgui.pop_style_color()
        internals.bring_window_to_front()
        self._list_hovered = imgui.is_window_hovered(imgui.HoveredFlags_.allow_when_blocked_by_active_item)
        if problem := self.problem:
            text(problem.problem, theme.error, wrap=True)
        elif advice and advice.finds_nothing:
            text("No name in this trace has that in it.", theme.warning, wrap=True)
        for choice, lead in enumerate(leads):
            self._draw_lead(choice, lead)
        if leads and suggestions:
            imgui.separator()
        room = max(_LINES_SHOWN - len(leads), 1)
        first = max(0, (self._choice or 0) - len(leads) + 1 - room)
        for choice, suggestion in list(enumerate(suggestions, len(leads)))[first : first + room]:
            self._draw_suggestion(choice, suggestion)
        if suggestions or leads or problem:
            imgui.separator()
        more = len(suggestions) - first - room
        keys = "Tab completes  ·  Enter applies  ·  Esc cancels"
        if advice and advice.is_span_id:
            keys = "Enter shows its critical path"
        elif leads and not (advice and advice.finds_nothing):
            keys = "Enter shows all of these, and N steps through them  ·  Pick a line for one kind"
        text(f"More below  ·  {keys}" if more > 0 else keys, theme.muted, wrap=True)
        imgui.end()

    def _draw_lead(self, choice: int, lead: Lead) -> None:
        place = imgui.get_cursor_screen_pos()
        self.leads.append((lead, self._draw_line(choice, lead.names, lead.count_words, _TITLE_WIDTH)))
        if lead.count_words or not choice:
            imgui.get_window_draw_list().add_text(place, self.context.theme.muted, lead.title)

    def _draw_suggestion(self, choice: int, suggestion: Suggestion) -> None:
        self.lines.append((suggestion, self._draw_line(choice, suggestion.text, suggestion.help)))

    def _draw_line(self, choice: int, content: str, note: str, indent: float = 0) -> Box:
        place, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        draw, theme, scale = imgui.get_window_draw_list(), self.context.theme, self.context.scale
        imgui.selectable(f"##{choice}", choice == self._choice)
        box = Box(place.x, place.y - 2, place.x + width, imgui.get_item_rect_max().y)
        note = ellipsized(printable(note), width * 0.7)
        room = width - text_width(note) - (12 + indent) * scale
        draw.add_text(
            (place.x + round(indent * scale), place.y), theme.text, ellipsized(printable(content[:300]), room)
        )
        draw.add_text((box.right - text_width(note), place.y), theme.muted, note)
        if self._list_hovered and imgui.is_mouse_released(0) and box.holds(*imgui.get_mouse_pos()):
            self._accept(choice)
        return box
