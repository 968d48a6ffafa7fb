"""Profiles as flame graphs."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.availability import has_regions, has_tasks, offered_profiles
from glviewer.core.analysis.options import KINDS, Focus
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable, without_package_path
from glviewer.core.base.units import counted
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role
from glviewer.core.tables.columns import Table
from glviewer.viewer.extensions import Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.theme import CATEGORY_NAMES
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui.captions import duration, pending, scope_words
from glviewer.viewer.ui.controls import option, option_width, search_field, segments, segments_width
from glviewer.viewer.ui.flame_graph import FlameGraph
from glviewer.viewer.ui.layout import button_width, flow, folded, folded_width
from glviewer.viewer.ui.table import TableView
from glviewer.viewer.ui.tooltips import hint
from glviewer.viewer.ui.widgets import command_item, ellipsized, label, swatch, text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.flame import FlameTree
    from glviewer.core.analysis.profiles.stack_times import Profile
    from glviewer.viewer.window import Window

SHORT_TITLES = {
    "sched": "Scheduler",
    "sync": "Sync",
    "net": "Network",
    "syscall": "Syscalls",
    "cpu": "CPU",
    "wall": "On + off CPU",
}
OPTIONS = {
    "inverted": ("Inverted", "Start from the innermost frames, to see who calls what takes the time."),
    "table": ("Table", "List the functions instead."),
    "all-waits": (
        "All waits",
        "Also count what go tool trace leaves out: waits before a goroutine first runs, and those that never end.",
    ),
}
HINTS = {name: kind.about for name, kind in KINDS.items()}


class Request(NamedTuple):
    kind: str
    focus: Focus | None
    scope: Scope
    all_waits: bool

    def profile(self, trace: Trace) -> "Profile":
        from glviewer.core.analysis.profiles import focus, stack_times

        within = focus.intervals_of(trace, self.focus) if self.focus else None
        return stack_times.profile(trace, self.scope, self.kind, within, all_waits=self.all_waits)


class Found(NamedTuple):
    profile: "Profile"
    tree: "FlameTree"
    functions: Table
    time_by_category: dict[Category, int]
    why_empty: str


def _work_out(trace: Trace, request: Request, inverted: bool, progress: Progress) -> Found:
    from glviewer.core.analysis.profiles import flame, stack_times
    from glviewer.core.catalog.analyses import hot_function_table

    profile = request.profile(trace)
    progress.report(0.6)
    stacks = flame.named_stacks(trace, profile)
    times = {Category(each): int(stacks.weight[stacks.category == each].sum()) for each in np.unique(stacks.category)}
    tree, why_empty = flame.flame_tree(stacks, inverted=inverted), stack_times.why_empty(trace, request.kind)
    return Found(profile, tree, hot_function_table(trace, stacks), times, why_empty)


def focuses_of(trace: Trace, hit: Hit) -> Iterator[Focus]:
    """What a profile could cover, of what is at a place in the timeline."""
    row = hit.row if hit.span is None else trace.owner_of(hit.span)
    role, name = trace.kind_of(row).role, trace.strings[trace.rows.name[row]]
    if hit.span is not None and (region := trace.region_of(hit.span)) is not None:
        yield Focus("region", trace.strings[trace.regions.name[region]])
    if role in (Role.ACTOR, Role.TASK):
        yield Focus("row", trace.row_name(row))
        yield Focus("function" if role == Role.ACTOR else "task", name)


def describe(window: "Window", focus: Focus | None) -> str:
    if focus is None:
        return "Everything"
    if focus.by == "row":
        return printable(window.trace.row_title(window.trace.find_row(focus.name)))
    name = printable(without_package_path(focus.name) if focus.by == "function" else focus.name)[:200] or "unnamed"
    words = f"All {name}" if focus.by == "function" else f"{focus.by.capitalize()}s “{name}”"
    if focus.longest is None:
        return words
    return f"{words} of {duration(window, focus.shortest)} to {duration(window, focus.longest)}"


def show_profile(window: "Window", kind: str, focus: Focus | None) -> None:
    panel = window.panels.show(ProfilePanel)
    panel.kind, panel.focus = kind, focus
    panel.graph.zoom_to(0)


def short_titles(trace: Trace, chosen: str = "") -> dict[str, str]:
    return {kind: title for kind, title in SHORT_TITLES.items() if kind == chosen or kind in offered_profiles(trace)}


def draw_kind_entries(window: "Window", focus: Focus | None) -> None:
    """For an open menu."""
    for name in offered_profiles(window.trace):
        if imgui.menu_item_simple(KINDS[name].title):
            show_profile(window, name, focus)


class ProfilePanel(Panel):
    name, title = "profile", "Flame graph"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.kind, self.search = "sync", ""
        self.focus: Focus | None = None
        self.options = dict.fromkeys(OPTIONS, False)
        self.graph, self.table = FlameGraph(window), TableView(window, sort="self")
        self.found: Background[Found] = Background(window.app.jobs, "Making the profile")
        self._matching: Background[Table] = Background(window.app.jobs)

    @property
    def request(self) -> Request:
        return Request(self.kind, self.focus, self.window.timeline.scope, self.options["all-waits"])

    def save(self, path: Path) -> None:
        window, trace, request = self.window, self.window.trace, self.request
        refuse_overwriting(window.document.path, path)

        def work(_: Progress) -> None:
            from glviewer.core.export.pprof import encode

            encoded = encode(trace, request.profile(trace), request.scope.end - request.scope.start)
            with atomic_write(path) as file:
                file.write(encoded)

        window.app.jobs.start("Saving the profile", work, lambda _: None, window.report_error)

    def draw(self) -> None:
        window, trace = self.window, self.window.trace
        self._draw_toolbar()
        request, inverted = self.request, self.options["inverted"]
        fresh = self.found.get((request, inverted), lambda progress: _work_out(trace, request, inverted, progress))
        found = fresh or self.found.latest
        if found is None or (fresh is None and not found.profile.total):
            pending(window, self.found)
        elif not found.profile.total:
            text(found.why_empty, window.theme.muted, wrap=True)
        else:
            self._draw_summary(found)
            if self.options["table"]:
                self._draw_table(found.functions)
            else:
                self.graph.draw(found.tree, self.search, found.profile.kind == "wall", self._function_entries)

    def _draw_toolbar(self) -> None:
        window, scale = self.window, self.window.scale
        folded(SHORT_TITLES[self.kind], segments_width(window, short_titles(window.trace, self.kind)), self._draw_kinds)
        focus = describe(window, self.focus)
        width = min(max(folded_width(focus), 110 * scale), 230 * scale)
        flow(width, 12 * scale)
        imgui.set_next_item_width(width)
        if imgui.begin_combo("##focus", label(ellipsized(focus, 190 * scale))):
            self._draw_focus_choices()
            imgui.end_combo()
        flow(150 * scale)
        self.search = search_field("find", self.search, 150 * scale, "Find a function")
        flow(folded_width("Options"), 12 * scale)
        width = sum(option_width(title) for title, _ in OPTIONS.values()) + button_width("Save…")
        folded("Options", width, self._draw_options)

    def _draw_kinds(self, listed: bool) -> None:
        if listed:
            draw_kind_entries(self.window, self.focus)
        elif kind := segments(self.window, short_titles(self.window.trace, self.kind), self.kind, HINTS):
            show_profile(self.window, kind, self.focus)

    def _draw_options(self, listed: bool) -> None:
        window = self.window
        for number, (name, (title, explanation)) in enumerate(OPTIONS.items()):
            if name != "all-waits" or self.kind not in ("cpu", "wall"):
                beside = number > 0 and not listed
                option(window, title, self.options[name], f"profile option {name}", explanation, beside)
        if not listed:
            imgui.same_line(0, 16 * window.scale)
        if imgui.button("Save…"):
            window.attempt("profile save")
        hint("Write a file that go tool pprof opens.")

    def _draw_focus_choices(self) -> None:
        window, selection = self.window, self.window.timeline.selection
        offered = dict.fromkeys([None, self.focus, *(focuses_of(window.trace, selection) if selection else ())])
        for number, focus in enumerate(offered):
            if imgui.selectable(f"{label(describe(window, focus))}##{number}", focus == self.focus)[0]:
                show_profile(window, self.kind, focus)
        imgui.separator()
        command_item(window, "Choose a function…", "panel functions")
        command_item(window, "Choose a task…", "panel task-names", has_tasks(window.trace))
        command_item(window, "Choose a region…", "panel region-names", has_regions(window.trace))

    def _draw_summary(self, found: Found) -> None:
        window, profile = self.window, found.profile
        events = "" if profile.kind == "wall" else f" in {counted(int(profile.count.sum()), KINDS[profile.kind].event)}"
        text(f"{duration(window, profile.total)}{events}, over {scope_words(window)}", window.theme.muted)
        if self.options["table"]:
            return
        self.graph.show(found.tree, self.search)
        if self.search:
            matched = self.graph.matched_weight
            note = f"Found in {duration(window, matched)}, {matched / profile.total:.1%}"
            flow(text_width(note), 12 * window.scale)
            text(note)
        if profile.kind == "wall":
            self._draw_legend(found)
        if self.graph.is_zoomed:
            flow(text_width("Show all"), 12 * window.scale)
            if imgui.text_link("Show all"):
                window.attempt("profile zoom")

    def _draw_legend(self, found: Found) -> None:
        window = self.window
        for category, time in found.time_by_category.items():
            if (share := time / found.profile.total) >= 0.005:
                caption = f"{CATEGORY_NAMES[category]} {share:.0%}"
                flow(text_width(caption) + imgui.get_text_line_height(), 12 * window.scale)
                swatch(window.theme.categories[category])
                text(caption, window.theme.muted)

    def _draw_table(self, functions: Table) -> None:
        search = self.search.lower()

        def matching(_: Progress) -> Table:
            names = functions.column("function").cells(np.arange(len(functions.column("function").values)))
            return functions.keeping(np.array([search in str(name).lower() for name in names]))

        self._matching.get((functions, search), matching)
        if self._matching.latest is not None:
            self.table.draw(self._matching.latest, empty="No function has that in its name.")

    def _function_entries(self, function: str) -> None:
        if imgui.menu_item_simple("Find it everywhere"):
            self.search = function
        if not function.startswith("["):
            command_item(self.window, "Open the function", f"open function {printable(function)}")
