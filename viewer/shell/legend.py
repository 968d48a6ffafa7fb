"""What the timeline's colours mean, in the words of the trace."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.base.text import printable
from glviewer.core.model.vocabulary import Category, InstantKind
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.text import text_width, underline
from glviewer.viewer.widgets.theme import CATEGORY_NAMES, Theme
from glviewer.viewer.widgets.tooltips import show_text

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace

_NAMED_BY_RUNTIME = (Category.SYSCALL, Category.CHANNEL)  # What runtimes call these differs too much for one word.
_MARKS = {
    InstantKind.LOG: ("\uf0d7", "log", 'log ~ ""'),
    InstantKind.SAMPLE: ("•", "CPU sample", 'sample ~ ""'),
    InstantKind.MARKER: ("\uf219", "marker", 'log ~ ""'),
}


class Entry(NamedTuple):
    name: str
    states: list[str]
    filter: str  # that finds it


def legend_of(trace: "Trace") -> dict[Category, Entry]:
    entries: dict[Category, Entry] = {}
    for category, name in CATEGORY_NAMES.items():
        states = list(dict.fromkeys(state.name for state in trace.states if state.category == category))
        if states and category not in (Category.REGION, Category.SCHEDULER):
            word = category.name.lower().replace("_", "-")
            has_own_name = len(states) == 1 and category in _NAMED_BY_RUNTIME
            entries[category] = Entry(printable(states[0][:24]) if has_own_name else name, states, f"category = {word}")
    return entries


def _kinds_of_mark(trace: "Trace") -> list[InstantKind]:
    return [kind for kind in _MARKS if (trace.instants.kind == kind).any()]


def _keys(theme: Theme, trace: "Trace") -> Iterator[tuple[str, int, Entry]]:
    for category, entry in trace.derived(legend_of).items():
        yield icons.SQUARE, theme.on_panel(category), entry
    for kind in trace.derived(_kinds_of_mark):
        symbol, name, finding = _MARKS[kind]
        yield symbol, theme.marks[kind], Entry(name, [], finding)


def draw_legend(style: Style, trace: "Trace", end: float) -> str | None:
    """Returns the filter for the entry that was clicked. It is text alone, which is much quicker than widgets."""
    (x, y), add_text = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list().add_text
    indent, gap, clicked = round(16 * style.scale), 12 * style.scale, None
    pointer = imgui.get_mouse_pos().x if imgui.is_window_hovered() else -1
    for symbol, colour, entry in _keys(style.theme, trace):
        if (after := round(x + indent + text_width(entry.name) + gap)) > end:
            break
        is_hovered = x <= pointer < after
        add_text((x, y), colour, symbol)
        add_text((x + indent, y), style.theme.text if is_hovered else style.theme.muted, entry.name)
        if is_hovered:
            underline(style.theme.text, x + indent, after - gap, y + imgui.get_text_line_height())
            show_text(f"Click to find: {', '.join(entry.states) or entry.name}")
            clicked = entry.filter if imgui.is_mouse_clicked(0) else None
        x = after
    return clicked
