"""Draws a window's list of traces, and has the commands that open or compare them."""

from functools import partial

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.shell.trace_list import TraceList
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.cards import card, figure
from glviewer.viewer.widgets.controls import search_field
from glviewer.viewer.widgets.layout import bare_window, button_width, fitted_text, flow
from glviewer.viewer.widgets.style import FONT_SIZE
from glviewer.viewer.widgets.text import ellipsized_path, heading, label, text
from glviewer.viewer.widgets.tooltips import hint

commands = CommandTable(needs_trace=False)

_WIDEST = 1400
_MARGIN = 20
_MOST_CAUSES = 4
_HEIGHT_FOR_A_CAUSE = 170  # of the window, so that the table keeps most of a short one


def _list_in(window: Window) -> TraceList:
    if not window.trace_list:
        raise TraceError("This window has no list of traces. Open a folder or an archive that holds several.")
    return window.trace_list


@commands.add("traces open [NAME]")
def open_trace(window: Window, name: str = "") -> None:
    """Open one of the listed traces in a new window."""
    traces = _list_in(window)
    window.app.open(traces.path_of(traces.named(name)))


@commands.add("traces baseline [NAME]")
def choose_baseline(window: Window, name: str = "") -> None:
    """Choose the listed trace that others are compared with."""
    traces = _list_in(window)
    traces.chosen_baseline = traces.named(name)


@commands.add("traces compare [NAME]")
def compare_trace(window: Window, name: str = "") -> None:
    """Open one of the listed traces, and compare it with the baseline."""
    traces = _list_in(window)
    chosen = traces.named(name)
    if not (baseline := traces.baseline_for(chosen)):
        raise TraceError("No other trace has been judged, so there is none to compare it with.")
    _open_and_run(window, chosen, f'compare "{traces.path_of(baseline)}"')


@commands.add("traces find ID")
def find_span_id(window: Window, span_id: str) -> None:
    """Open the listed trace that logged a span ID, and explain that task."""
    traces = _list_in(window)

    def work(progress: Progress) -> str:
        from glviewer.core.analysis.triage.locating import best_holder, looking_for

        return traces.label_of(best_holder(looking_for(traces.found.places, span_id, progress), span_id))

    def found(name: str) -> None:
        traces.select(name)
        _open_and_run(window, name, f"explain span-id {span_id}")

    if traces.search:
        traces.search.cancel()
    window.error = None
    traces.search = window.app.jobs.start("Looking for the ID", work, found, window.report_error)


def _open_and_run(window: Window, name: str, command: str) -> None:
    window.app.run_once_loaded(window.app.open(_list_in(window).path_of(name)), command)


def draw(window: Window, traces: TraceList, area: Box) -> None:
    style = window.style
    margin = round(_MARGIN * style.scale)
    side = max(margin, round((area.width - _WIDEST * style.scale) / 2))
    with bare_window("traces", Box(area.left + side, area.top + margin * 0.7, area.right - side, area.bottom - margin)):
        heading(style, "Standard input" if str(traces.path) == "-" else traces.path.name, FONT_SIZE * 1.5)
        _draw_status(window, traces)
        if traces.is_ready:
            _draw_causes(window, traces, min(_MOST_CAUSES, int(area.height / style.scale / _HEIGHT_FOR_A_CAUSE)))
            _draw_toolbar(window, traces)
            _draw_table(window, traces)


def _draw_status(window: Window, traces: TraceList) -> None:
    theme, total = window.style.theme, len(traces.labels)
    if traces.is_judging or not traces.is_ready:
        text(f"Judging {counted(total, 'trace')}: {traces.done:,} done", theme.muted)
        imgui.progress_bar(traces.done / total, (-1, 3 * window.style.scale), "")
    else:
        from glviewer.core.analysis.triage.listing import headline_of

        unread = len(traces.errors) + len(traces.found.warnings)
        text(headline_of(traces.fleet), theme.muted)
        if unread:
            imgui.same_line()
            fitted_text(f"{icons.WARNING} {counted(unread, 'file')} could not be read.", theme.error)
            hint(" ".join([*traces.found.warnings, *(f"{name}: {why}" for name, why in traces.errors.items())]))
        imgui.dummy((0, 3 * window.style.scale))
    if window.error:
        text(window.error, theme.error, wrap=True)


def _draw_causes(window: Window, traces: TraceList, most: int) -> None:
    """Only at the end, as they would push the table down while the user points at it."""
    if traces.is_judging:
        return
    style, fleet = window.style, traces.fleet
    for name, reason in list(fleet.differing.items())[: (most + 1) // 2]:
        with card(style, style.theme.accent, padding=3) as shown:
            figure(style, "differs", 90, bold=True)
            fitted_text(f"{ellipsized_path(name, imgui.get_content_region_avail().x / 3)}   {reason}")
        if shown.clicked:
            traces.select(name)
    for group in fleet.groups[:most]:
        with card(style, style.theme.error, group.cause == traces.cause, padding=3) as shown:
            figure(style, fleet.spread_of(group), 90, bold=True)
            fitted_text(group.problem.title + f"  ({group.problem.line})" * bool(group.problem.line))
        if shown.clicked:
            traces.cause, traces.view.first = None if group.cause == traces.cause else group.cause, 0
    if most > 1 and (rarer := len(fleet.groups[most:])):
        text(f"and {counted(rarer, 'rarer cause')}", style.theme.muted)
    imgui.dummy((0, 2 * style.scale))


def _draw_toolbar(window: Window, traces: TraceList) -> None:
    scale, selected = window.style.scale, traces.selected
    width = min(300 * scale, imgui.get_content_region_avail().x)
    traces.query = search_field("search", traces.query, width, "A name, a finding or a span ID", "Search")
    baseline = traces.baseline_for(selected) if traces.chosen_baseline or not traces.is_judging else None
    compare = f"Compare with {ellipsized_path(baseline, 240 * scale)}" if baseline else "Compare"
    buttons = (
        ("Open", "traces open", "Open the selected trace in a new window. So do Enter and a double click."),
        (compare, "traces compare", "Open the selected trace, and show what differs from the baseline."),
        ("Use as baseline", "traces baseline", "Compare others with the selected trace, in place of a typical one."),
    )
    imgui.begin_disabled(selected is None)
    for title, command, explanation in buttons:
        flow(button_width(title))
        if imgui.button(f"{label(title)}###{command}"):
            window.attempt(command)
        hint(explanation)
    imgui.end_disabled()


def _draw_table(window: Window, traces: TraceList) -> None:
    view, table = traces.view, traces.table
    view.optional = "length_ns", "time"
    if traces.search and traces.search in window.app.jobs.running:
        text(f"{traces.search.title}: {traces.search.fraction:.0%}", window.style.theme.muted)
        return
    view.decorators = {"worst finding": partial(_draw_mark, window, traces)}
    click = view.draw_sorted(
        table, empty="No name or finding matches. Enter looks in the traces for this as a span ID."
    )
    view.decorators = {}
    is_double = click and not click.is_right and imgui.is_mouse_double_clicked(imgui.MouseButton_.left)
    if window.popups.dialog:
        return
    if not (lines := table.lines.tolist()):
        if imgui.is_key_pressed(imgui.Key.enter, False):
            window.attempt("traces find", span_id=traces.query)
        return
    if step := imgui.is_key_pressed(imgui.Key.down_arrow) - imgui.is_key_pressed(imgui.Key.up_arrow):
        line = lines.index(view.selected) + step if view.selected in lines else 0
        traces.select(traces.labels[lines[min(max(line, 0), len(lines) - 1)]])
    if is_double or imgui.is_key_pressed(imgui.Key.enter, False):
        traces.select(traces.selected or traces.labels[lines[0]])
        window.attempt("traces open")


def _draw_mark(window: Window, traces: TraceList, position: int, cell: Box) -> float:
    """A sign of the verdict before its words. Returns its width."""
    theme, name, scale = window.style.theme, traces.labels[position], window.style.scale
    if judgement := traces.judged.get(name):
        signs = {"problem": (icons.WARNING, theme.error), "well": (icons.CHECK, theme.muted)}
        sign, colour = signs.get(judgement.verdict.state, (icons.INFO, theme.muted))
    else:
        sign, colour = icons.DISMISS * (name in traces.errors), theme.muted
    imgui.get_window_draw_list().add_text((cell.left + 6 * scale, cell.top + round(3 * scale)), colour, sign)
    return 22 * scale
