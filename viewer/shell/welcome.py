"""What a window shows without a trace: a welcome, the progress of loading, or why loading failed."""

import functools
import itertools
import sys
import time
from pathlib import Path

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session import recovery
from glviewer.viewer.session.jobs import COMPILING, Job
from glviewer.viewer.session.recent import folder_label, recent_files
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.layout import bare_window, fitted_text
from glviewer.viewer.widgets.style import FONT_SIZE
from glviewer.viewer.widgets.text import ellipsized, heading, label, text

_RECENT_SHOWN = 5


def draw(window: Window, area: Box) -> None:
    width = min(520 * window.style.scale, area.width - 32)
    left, top = round(area.left + (area.width - width) / 2), round(area.top + area.height * 0.28)
    with bare_window("welcome", Box(left, top, left + width, area.bottom)):
        _draw_emblem(window)
        heading(window.style, "glviewer", FONT_SIZE * 2.2)
        if window.loading:
            _draw_progress(window, window.loading.job)
        else:
            _draw_choices(window)


def _draw_emblem(window: Window) -> None:
    place, unit, colours = imgui.get_cursor_screen_pos(), 4 * window.style.scale, window.style.theme.categories
    running, runnable = Category.RUNNING, Category.RUNNABLE
    lanes = (
        ((0, 5, running), (5, 7, runnable), (7, 13, running)),
        ((2, 5, Category.CHANNEL), (5, 11, Category.LOCK)),
        ((0, 3, Category.GC), (3, 9, running), (9, 13, Category.SYSCALL)),
    )
    for lane, spans in enumerate(lanes):
        for start, end, category in spans:
            top = place.y + lane * 3 * unit
            corners = (place.x + start * unit, top), (place.x + end * unit - 1, top + 2.4 * unit)
            imgui.get_window_draw_list().add_rect_filled(*corners, colours[category], unit / 2)
    imgui.dummy((14 * unit, 9 * unit))
    imgui.same_line()


def _draw_progress(window: Window, job: Job) -> None:
    text(job.title, wrap=True)
    is_compiling = getattr(sys.modules.get("glviewer.core.base.jit"), "is_compiling", None)
    compiling = is_compiling is not None and is_compiling()
    # How long compiling takes is unknown, and a negative fraction makes the bar roll.
    rolls = compiling or job.fraction < 0 or job.stage == COMPILING
    imgui.progress_bar(-imgui.get_time() if rolls else job.fraction, (-1, 6 * window.style.scale), "")
    text(COMPILING if compiling else job.stage, window.style.theme.muted, wrap=True)
    imgui.spacing()
    if window.loading and imgui.button(window.loading.way_out):
        window.attempt("cancel")


def _draw_choices(window: Window) -> None:
    if window.error:
        text(window.error, window.style.theme.error, wrap=True)
    else:
        text("See why your Go or Haskell program was slow.", window.style.theme.muted, wrap=True)
    imgui.dummy((0, 8 * window.style.scale))
    if imgui.button("Open a trace…"):
        window.attempt("file open")
    imgui.same_line()
    if imgui.button("Record from a server…"):
        window.attempt("file record")
    imgui.same_line()
    if imgui.button("Try the demo"):
        window.attempt("file demo")
    imgui.dummy((0, 8 * window.style.scale))
    _draw_unsaved_work(window)
    _draw_recent_files(window)
    text(f"Press {display_name('Ctrl+O')} or drop a file here. To record one:", window.style.theme.muted, wrap=True)
    text("go test -trace trace.out", wrap=True)
    text("glviewer http://localhost:6060", wrap=True)
    text("ghc -eventlog Main.hs && ./Main +RTS -l", wrap=True)


@functools.lru_cache(1)
def _recoverable(_version: object) -> list[tuple[recovery.Leftover, Path]]:
    found = ((each, each.trace_path) for each in recovery.leftovers() if each.note_count)
    return list(itertools.islice(((each, path) for each, path in found if path), _RECENT_SHOWN))


def _draw_unsaved_work(window: Window) -> None:
    if not (found := _recoverable(recovery.version())):
        return
    heading(window.style, "Unsaved work")
    for number, (leftover, path) in enumerate(found):
        name = ellipsized(printable(path.name), imgui.get_content_region_avail().x * 0.6)
        if imgui.text_link(f"{label(name)}##unsaved{number}"):
            window.attempt("file recover", leftover=leftover)
        imgui.same_line()
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(leftover.written))
        fitted_text(f"{counted(leftover.note_count, 'note')}, {when}", window.style.theme.muted)
    imgui.dummy((0, 8 * window.style.scale))


def _draw_recent_files(window: Window) -> None:
    if not (paths := [each for each in recent_files() if not recovery.is_copy(each)][:_RECENT_SHOWN]):
        return
    heading(window.style, "Recent")
    for number, path in enumerate(paths):
        name = ellipsized(printable(path.name), imgui.get_content_region_avail().x * 0.6)
        if imgui.text_link(f"{label(name)}##{number}"):
            window.attempt(f'file open "{path}"')
        imgui.same_line()
        fitted_text(folder_label(path), window.style.theme.muted)
    imgui.dummy((0, 8 * window.style.scale))
