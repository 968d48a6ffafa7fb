"""Profiles as flame graphs."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glviewer.core.analysis.availability import has_regions, has_tasks
from glviewer.core.analysis.options import KINDS, MIXED_KINDS, Focus
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable, without_package_path
from glviewer.core.base.units import counted
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Owner, Role
from glviewer.core.tables.columns import Table
from glviewer.viewer.features.profiles.callers import CallersView
from glviewer.viewer.features.profiles.working import Found, Request, work_out
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.menus import command_item, draw_flames, flame_source_item
from glviewer.viewer.toolkit.profile_menus import HINTS, SHORT_TITLES, draw_kind_entries, short_titles, show_profile
from glviewer.viewer.widgets.controls import option, option_width, search_field, segments, segments_width
from glviewer.viewer.widgets.flame_graph import FlameGraph
from glviewer.viewer.widgets.layout import button_width, flow, folded, folded_width
from glviewer.viewer.widgets.text import ellipsized, label, swatch, text, text_width
from glviewer.viewer.widgets.theme import CATEGORY_NAMES
from glviewer.viewer.widgets.tooltips import hint

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.flame import FlameTree

_NARROW_PANEL = 420  # Under this width or the next height, the toolbar folds to one line.
_LOW_PANEL = 160
OPTIONS = {
    "inverted": ("Inverted", "Start from the innermost frames, to see who calls what takes the time."),
    "table": ("Table", "List the functions instead."),
    "callers": ("Callers", "Show who calls one function, and what it calls."),
    "all-waits": (
        "All waits",
        "Also count what go tool trace leaves out: waits before a goroutine first runs, and those that never end.",
    ),
}
FOLDS = {
    "off": (None, "Fold nothing"),
    "runtime": (Owner.PLUMBING, "Fold the runtime"),
    "library": (Owner.LIBRARY, "Fold the standard library"),
    "dependencies": (Owner.DEPENDENCY, "Fold all libraries"),
}


def focuses_of(trace: Trace, hit: Hit) -> Iterator[Focus]:
    """What a profile could cover, of what is at a place in the timeline."""
    row = hit.row if hit.span is None else trace.owner_of(hit.span)
    role, name = trace.kind_of(row).role, trace.strings[trace.rows.name[row]]
    if hit.span is not None and (region := trace.region_of(hit.span)) is not None:
        yield Focus("region", trace.strings[trace.regions.name[region]])
    if role in (Role.ACTOR, Role.TASK):
        yield Focus("row", trace.row_name(row))
        yield Focus("function" if role == Role.ACTOR else "task", name)


def describe(context: Context, focus: Focus | None) -> str:
    if focus is None:
        return "Everything"
    if focus.title:
        return printable(focus.title)
    if focus.by == "row":
        return printable(context.trace.row_title(context.trace.find_row(focus.name)))
    name = printable(without_package_path(focus.name) if focus.by == "function" else focus.name)[:200] or "unnamed"
    words = f"All {name}" if focus.by == "function" else f"{focus.by.capitalize()}s “{name}”"
    if focus.longest is None:
        return words
    return f"{words} of {context.style.duration(focus.shortest)} to {context.style.duration(focus.longest)}"


class ProfilePanel(Panel):
    of_the_trace = ("focus",)
    name, title = "profile", "Flame graph"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.kind, self.search, self.fold = "sync", "", "off"
        self.callers = CallersView(context)
        self.focus: Focus | None = None
        self.options = dict.fromkeys(OPTIONS, False)
        self.graph, self.table = FlameGraph(context.style), LinkedTable(context, sort="self")
        self.found: Background[Found] = context.background("Making the profile")
        self._matching: Background[Table] = context.background()

    @property
    def request(self) -> Request:
        return Request(self.kind, self.focus, self.context.timeline.scope, self.options["all-waits"])

    def save(self, path: Path) -> None:
        context, trace, request = self.context, self.context.trace, self.request
        refuse_overwriting(context.document.path, path)

        def work(_: Progress) -> None:
            from glviewer.core.export.pprof import encode

            duration = request.scope.end - request.scope.start
            encoded = encode(trace, request.profile(trace), duration, [context.document.path.parent])
            with atomic_write(path) as file:
                file.write(encoded)

        context.jobs.start("Saving the profile", work, lambda _: None, context.report_error)

    def set_option(self, name: str, on: bool) -> None:
        self.options[name] = on
        if on and name in ("table", "callers"):  # Each takes the graph's place.
            self.options["callers" if name == "table" else "table"] = False

    def trace_changing(self) -> None:
        self.graph = FlameGraph(self.context.style)

    def saved_state(self) -> Any:
        return {"kind": self.kind, "fold": self.fold, "options": dict(self.options), "function": self.callers.function}

    def restore_state(self, state: Any) -> None:
        self.kind = state["kind"] if state["kind"] in KINDS else self.kind
        self.fold = state["fold"] if state["fold"] in FOLDS else self.fold
        self.options = {name: bool(state["options"].get(name)) for name in OPTIONS}
        self.callers.function = str(state["function"])

    def draw(self) -> None:
        context, trace = self.context, self.context.trace
        self._draw_toolbar()
        request, inverted = self.request, self.options["inverted"]
        fold = FOLDS[self.fold][0]
        fresh = self.found.get((request, inverted, fold), partial(work_out, trace, request, inverted, fold))
        found = fresh or self.found.latest
        if found is None or (fresh is None and not found.profile.total):
            pending(context, self.found)
        elif not found.profile.total:
            text(found.why_empty, context.theme.muted, wrap=True)
        else:
            self._draw_summary(found)
            self._draw_view(found)

    def _draw_view(self, found: Found) -> None:
        def draw_graph(graph: FlameGraph, tree: "FlameTree") -> None:
            draw_flames(self.context, graph, tree, self.search, found.profile, self._function_entries)

        def choice_entries(function: str) -> None:
            flame_source_item(self.context, function, found.profile)
            self._function_entries(function)

        if not (self.options["table"] or self.options["callers"]):
            draw_graph(self.graph, found.tree)
        elif (functions := self._matches(found.functions)) is None:
            return
        elif self.options["callers"]:
            self.callers.draw(found, functions, draw_graph, choice_entries)
        else:
            names, empty = found.stacks.names, "No function has that in its name."
            self.table.draw(functions, menu=lambda at: self._callers_entry(names[at]), empty=empty)

    def _draw_toolbar(self) -> None:
        context, scale = self.context, self.context.scale
        room, kinds = imgui.get_content_region_avail(), short_titles(context.trace, self.kind)
        is_cramped = room.x < _NARROW_PANEL * scale or room.y < _LOW_PANEL * scale
        width = segments_width(context.style, kinds) + is_cramped * (folded_width("Options") + 12 * scale)
        folded(SHORT_TITLES[self.kind], width, self._draw_kinds)
        if not is_cramped:
            self._draw_choices(listed=False)
        flow(folded_width("Options"), 12 * scale)
        width = sum(option_width(title) for title, _ in OPTIONS.values()) + button_width("Save…")

        def draw_rest(listed: bool) -> None:
            if is_cramped:
                self._draw_choices(listed)
            self._draw_options(listed)

        folded("Options", math.inf if is_cramped else width, draw_rest)

    def _draw_choices(self, listed: bool) -> None:
        scale, focus, fold = self.context.scale, describe(self.context, self.focus), FOLDS[self.fold][1]

        def place(width: float) -> None:
            if not listed:
                flow(width, 10 * scale)
            imgui.set_next_item_width(width)

        place(min(max(folded_width(focus), 110 * scale), 230 * scale))
        if imgui.begin_combo("##focus", label(ellipsized(focus, 190 * scale))):
            self._draw_focus_choices()
            imgui.end_combo()
        place(150 * scale)
        self.search = search_field("find", self.search, 150 * scale, "Find a function")
        place(folded_width(fold))
        if imgui.begin_combo("##fold", fold):
            for name, (_, choice) in FOLDS.items():
                command_item(self.context, choice, f"profile fold {name}", checked=name == self.fold)
            imgui.end_combo()
        else:
            hint("Show a call into such code as one frame.")

    def _draw_kinds(self, listed: bool) -> None:
        if listed:
            draw_kind_entries(self.context, self.focus)
        elif kind := segments(self.context.style, short_titles(self.context.trace, self.kind), self.kind, HINTS):
            show_profile(self.context, kind, self.focus)

    def _draw_options(self, listed: bool) -> None:
        context = self.context
        for number, (name, (title, explanation)) in enumerate(OPTIONS.items()):
            applies = name != "all-waits" or self.kind not in ("cpu", *MIXED_KINDS)
            if applies and option(title, self.options[name], explanation, number > 0 and not listed):
                context.attempt(f"profile option {name}")
        if not listed:
            imgui.same_line(0, 16 * context.scale)
        if imgui.button("Save…"):
            context.attempt("profile save")
        hint("Write a file that go tool pprof opens.")

    def _draw_focus_choices(self) -> None:
        context, selection = self.context, self.context.timeline.selection
        offered = dict.fromkeys([None, self.focus, *(focuses_of(context.trace, selection) if selection else ())])
        for number, focus in enumerate(offered):
            if imgui.selectable(f"{label(describe(context, focus))}##{number}", focus == self.focus)[0]:
                show_profile(context, self.kind, focus)
        imgui.separator()
        command_item(context, "Choose a function…", "panel functions")
        command_item(context, "Choose a task…", "panel task-names", has_tasks(context.trace))
        command_item(context, "Choose a region…", "panel region-names", has_regions(context.trace))

    def _draw_summary(self, found: Found) -> None:
        context, profile = self.context, found.profile
        events = (
            "" if profile.kind in MIXED_KINDS else f" in {counted(int(profile.count.sum()), KINDS[profile.kind].event)}"
        )
        events += " at an assumed 100 Hz" * (profile.kind == "cpu" and "assumed_cpu_sample_ns" in context.trace.facts)
        text(f"{context.style.duration(profile.total)}{events}, over {scope_words(context)}", context.theme.muted)
        if self.options["table"] or self.options["callers"]:
            return
        self.graph.show(found.tree, self.search)
        if self.search:
            matched = self.graph.matched_weight
            note = f"Found in {context.style.duration(matched)}, {matched / profile.total:.1%}"
            flow(text_width(note), 12 * context.scale)
            text(note)
        if profile.kind in MIXED_KINDS and imgui.get_content_region_avail().x >= _NARROW_PANEL * context.scale:
            self._draw_legend(found)
        if self.graph.is_zoomed:
            flow(text_width("Show all"), 12 * context.scale)
            if imgui.text_link("Show all"):
                context.attempt("profile zoom")

    def _draw_legend(self, found: Found) -> None:
        context = self.context
        for category, time in found.time_by_category.items():
            if (share := time / found.profile.total) >= 0.005:
                caption = f"{CATEGORY_NAMES[category]} {share:.0%}"
                flow(text_width(caption) + imgui.get_text_line_height(), 12 * context.scale)
                swatch(context.theme.categories[category])
                text(caption, context.theme.muted)

    def _matches(self, functions: Table) -> Table | None:
        search = self.search.lower()

        def matching(_: Progress) -> Table:
            names = functions.column("function").cells(np.arange(len(functions.column("function").values)))
            return functions.keeping(np.array([search in str(name).lower() for name in names]))

        self._matching.get((functions, search), matching)
        latest = self._matching.latest  # Its positions mean nothing in another profile.
        return latest if latest is not None and latest.columns is functions.columns else None

    def _callers_entry(self, function: str) -> None:
        if imgui.menu_item_simple("Show its callers and callees"):
            self.context.attempt("profile callers", function=function)

    def _function_entries(self, function: str) -> None:
        self._callers_entry(function)
        if imgui.menu_item_simple("Find it everywhere"):
            self.search = function
        if not function.startswith("["):
            command_item(self.context, "Open the function", f"open function {printable(function)}")
