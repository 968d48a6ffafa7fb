"""The source pane, and what makes it follow the selection."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glviewer.core.analysis.availability import has_samples
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable, without_package_path
from glviewer.core.base.units import format_duration
from glviewer.core.draw import flames
from glviewer.core.index.requests import requests_of
from glviewer.core.index.user_code import call_site
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, WOKEN, Activity, Category
from glviewer.core.source.colours import Piece, coloured_lines
from glviewer.core.source.files import SourceFile
from glviewer.core.source.finder import SourceMissing
from glviewer.viewer.features.source.places import SourcePlaces
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.platform.system_fonts import FontFile, fonts_for
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.session.source_folders import SourceFolders
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Extension, Panel
from glviewer.viewer.toolkit.menus import copy_item
from glviewer.viewer.toolkit.source_links import source_item
from glviewer.viewer.widgets import icons, tooltips
from glviewer.viewer.widgets.cards import paragraph, small_print, wrapped_heading
from glviewer.viewer.widgets.layout import align_right, button_width, fitted_text
from glviewer.viewer.widgets.listing import Figure, Listing
from glviewer.viewer.widgets.text import ellipsized_path, heading, text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.lines import LineTime

_NARROWEST_WITH_MARGIN = 380
_STATES_SHOWN = 6


class Found(NamedTuple):
    frame: Frame
    file: SourceFile
    lines: list[list[Piece]]
    mismatch: str
    fonts: list[FontFile]  # that its characters need


def frame_at(trace: Trace, hit: Hit) -> Frame | None:
    """The line that best tells what happened there. For a request it is only a function, with no line."""
    if hit.flame is not None and hit.flame["kind"] in (flames.TRACED, flames.SAMPLED):
        return trace.frame(int(hit.flame["frame"]))
    if hit.request is not None:
        return Frame(trace.strings[requests_of(trace).name[hit.request]], "", 0)
    if hit.instant is not None:
        return call_site(trace, int(trace.instants.stack[hit.instant]))
    if (span := hit.span) is None:
        return None if len(hit.spans) else call_site(trace, int(trace.rows.stack[hit.row]))
    if (region := trace.region_of(span)) is not None:
        return call_site(trace, int(trace.regions.stack[region]))
    # A span that was woken has its waker's stack, and a running one has none: take where it had or will have stopped.
    step = -1 if trace.spans.flags[span] & WOKEN else 1 if trace.state_of(span).activity == Activity.RUNNING else 0
    own = 0 if step < 0 else trace.spans.stack[span]
    return call_site(trace, int(own or trace.spans.stack[max(span + step, 0)]))


class SourcePanel(Panel):
    name, title = "source", "Source"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.frame: Frame | None = None
        self.shown: Found | None = None  # It stays until the next one is there.
        self.folders, self.listing = SourceFolders(context.may_store), Listing(context.style)
        self.times: Background[tuple[str, dict[int, LineTime]]] = context.background()
        self._found: Background[Found | SourceMissing] = context.background()
        self._requests = 0
        self._margin: tuple[object, dict[int, tuple[Figure | None, Figure | None]]] = None, {}

    def go_to(self, frame: Frame | None) -> None:
        """Also for the same frame, it reads the file anew and scrolls to the line."""
        self.frame, self._requests = frame, self._requests + 1
        self.context.redraw()

    def look_up(self) -> Found | SourceMissing | None:
        wanted, before, path = self.frame, self.shown, self.context.document.path
        trace, scope = self.context.trace, self.context.timeline.scope
        if wanted is None:
            return None
        places = self.context.extension(SourcePlaces)

        def work(progress: Progress) -> Found | SourceMissing:
            from glviewer.core.analysis.profiles import lines

            frame = wanted
            if not frame.line:  # Only its function is known.
                frame = lines.heaviest_frame(trace, frame.function, lines.all_time(trace, scope)) or frame
            try:
                file = self.folders.finder(path, dict(places.folders)).read(frame)
            except SourceMissing as missing:
                return missing.with_traceback(None)  # Its frames would hold the panel in a cycle.
            if before and before.file.lines == file.lines:
                return before._replace(frame=frame, file=file, mismatch=file.mismatch(frame))
            fonts = fonts_for(np.frombuffer("".join(file.lines).encode(), np.uint8))
            return Found(frame, file, coloured_lines(file, progress), file.mismatch(frame), fonts)

        found = self._found.get(self._requests, work)
        if found is not self.shown and (found or self._found.error):
            self.shown = found if isinstance(found, Found) else None
            if self.shown:
                self.context.style.fonts.wanted += self.shown.fonts
                places.note(self.shown.frame.file, self.shown.file.path)
            if self._requests:  # Else only the trace is new, and the user may have scrolled.
                self.listing.centre()
        return found or self.shown

    def saved_state(self) -> Any:
        return self.frame and self.frame._asdict()

    def restore_state(self, state: Any) -> None:
        self.go_to(Frame(str(state["function"]), str(state["file"]), int(state["line"])))

    def draw(self) -> None:
        context, found = self.context, self.look_up()
        if self.frame is None:
            paragraph("Click a span, a cause, a finding or a file's name to see its code.", context.theme.muted)
        elif found is None:
            pending(context, self._found)
        elif isinstance(found, SourceMissing):
            self._draw_missing(found)
        else:
            self._draw_title(found)
            self._draw_listing(found)

    def _draw_missing(self, missing: SourceMissing) -> None:
        context, frame = self.context, self.frame
        wrapped_heading(context.style, missing.headline)
        if not missing.places or frame is None:
            return
        if imgui.button(f"{icons.FOLDER}  Locate the file…"):
            context.attempt("source locate")
        imgui.same_line()
        imgui.align_text_to_frame_padding()
        fitted_text("The others of its project are then found too, also in later traces.", context.theme.muted)
        paragraph(f"Wanted for line {frame.line} of {without_package_path(frame.function)}. Looked for:")
        for place in missing.places:
            small_print(context.style, place)

    def _draw_title(self, found: Found) -> None:
        context, frame, theme = self.context, found.frame, self.context.theme
        is_wide = imgui.get_content_region_avail().x > 520 * context.scale
        title = f"{icons.EDIT}  Open in editor" if is_wide else icons.EDIT
        reserve = button_width(title) + 16 * context.scale
        imgui.align_text_to_frame_padding()
        name = printable(f"{found.file.path.name}:{frame.line}")
        imgui.push_font(context.style.fonts.bold, 0.0)
        name = ellipsized_path(name, imgui.get_content_region_avail().x - reserve)
        imgui.pop_font()
        heading(context.style, name)
        tooltips.hint(f"{found.file.path}. Click to scroll back to the line.")
        if imgui.is_item_clicked():
            self.listing.centre()
        for words, colour in (without_package_path(frame.function), None), (str(found.file.path.parent), theme.muted):
            imgui.same_line(0, 14 * context.scale)
            if text_width(printable(words)) < imgui.get_content_region_avail().x - reserve or colour is None:
                fitted_text(words, colour, reserve)
            else:
                text("")
        align_right(button_width(title))
        if imgui.button(title):
            context.attempt("source edit")
        tooltips.hint("" if is_wide else "Open in editor")
        if found.mismatch:
            paragraph(f"{found.mismatch}, so this may be another version than was traced.", theme.warning)

    def _draw_listing(self, found: Found) -> None:
        context, times = self.context, self._line_times(found.frame.file)
        has_room = imgui.get_content_region_avail().x >= _NARROWEST_WITH_MARGIN * context.scale
        if self._margin[0] != (key := (id(times), context.theme, context.style.numbers)):
            self._margin = key, self._figures(times)
        headings, margin = (("running", "blocked"), self._margin[1]) if has_room else ((), {})
        self.listing.draw(found.lines, found.frame.line, headings, margin)
        if (line := self.listing.hovered) is None:
            return
        if line in times and (self.listing.is_margin_hovered or not has_room):
            self._draw_tooltip(line, times[line])
        if imgui.is_mouse_double_clicked(imgui.MouseButton_.left):
            context.attempt(f"source edit {line}")
        if imgui.is_mouse_released(imgui.MouseButton_.right):
            context.popups.open_menu(lambda: self._menu_entries(found, line))

    def _line_times(self, file: str) -> "dict[int, LineTime]":
        trace, scope = self.context.trace, self.context.timeline.scope

        def work(_: Progress) -> "tuple[str, dict[int, LineTime]]":
            from glviewer.core.analysis.profiles import lines

            return file, lines.line_times(trace, lines.all_time(trace, scope), file)

        self.times.get((trace, scope, file), work)
        latest = self.times.latest
        return latest[1] if latest and latest[0] == file else _NO_TIMES

    def _figures(self, times: "dict[int, LineTime]") -> dict[int, tuple[Figure | None, Figure | None]]:
        trace, style = self.context.trace, self.context.style
        most_running = max((each.running for each in times.values()), default=0)
        most_blocked = max((each.blocked for each in times.values()), default=0)

        def figure(time: int, most: int, category: int) -> Figure | None:
            return Figure(format_duration(time), time / most, style.theme.as_cause(category)) if time else None

        return {
            line: (
                figure(each.running, most_running, Category.RUNNING),
                figure(each.blocked, most_blocked, trace.category_of_state[each.blocked_in]),
            )
            for line, each in times.items()
        }

    def _draw_tooltip(self, line: int, time: "LineTime") -> None:
        context, trace = self.context, self.context.trace
        names = {state: "running" if state == GAP else trace.states[state].name for state in time.by_state}
        figures = [(printable(names[state]), context.style.duration(each)) for state, each in time.by_state.items()]
        note = "Running time is shared out by CPU samples."
        if not trace.derived(has_samples):
            note = "With no CPU samples, running time has no line."
        title = f"Line {line} and what it calls, over {scope_words(context)}"
        tooltips.show_figures(context.style, title, figures[:_STATES_SHOWN], note)

    def _menu_entries(self, found: Found, line: int) -> None:
        if imgui.menu_item_simple(f"Open line {line} in the editor", "Double click"):
            self.context.attempt(f"source edit {line}")
        if imgui.menu_item_simple("Locate another copy…"):
            self.context.attempt("source locate")
        imgui.separator()
        copy_item(self.context, "Copy the line", printable(found.file.lines[line - 1].strip().replace("\t", " ")))
        copy_item(self.context, "Copy its path and number", printable(f"{found.file.path}:{line}"))


_NO_TIMES: "dict[int, LineTime]" = {}


class FollowSelection(Extension):
    """The pane shows what was chosen last: a place in the timeline, or a frame that another feature chose."""

    of_the_trace = ("_selection",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._selection: Hit | None = None
        self._selected_frame: Frame | None = None

    def catch_up(self) -> None:
        if (hit := self.context.timeline.selection) is not self._selection:
            before, self._selection = self._selected_frame, hit
            self._selected_frame = frame_at(self.context.trace, hit) if hit else None
            if self._selected_frame not in (None, before):
                self.context.panels.get(SourcePanel).go_to(self._selected_frame)
        if frame := self.context.chosen_frame:
            self.context.chosen_frame = None
            self.context.panels.get(SourcePanel).go_to(frame)

    def selected(self, hit: Hit) -> None:
        self._selection = self._selected_frame = None

    def frame(self) -> None:
        self.catch_up()
        if SourcePanel.name in self.context.panels.shown:
            self.context.panels.get(SourcePanel).look_up()  # Also behind another tab, for `report`.

    def context_menu(self, hit: Hit) -> None:
        source_item(self.context, frame_at(self.context.trace, hit))

    def report(self) -> dict[str, Any]:
        panels = self.context.panels
        shown = panels.get(SourcePanel).shown if SourcePanel.name in panels.shown else None
        return {"source": shown and {"file": str(shown.file.path), "line": shown.frame.line}}
