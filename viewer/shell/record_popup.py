"""Asks for a server to record from or to follow."""

from pathlib import Path
from typing import ClassVar

from glviewer.core.base.errors import TraceError
from glviewer.core.capture.server import DEFAULT_KEEP, DEFAULT_SECONDS, parse_seconds, server_at
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets.popups import Popup
from glviewer.viewer.widgets.text import heading, text

_LABEL_WIDTH = 80


class RecordPopup(Popup):
    name, width = "record", 520
    _last: ClassVar[dict[str, str]] = {"Server": "http://localhost:6060", "Seconds": f"{DEFAULT_SECONDS:g}"}

    def __init__(self, window: Window) -> None:
        super().__init__(window.popups)
        self._window, self._fields, self._problem = window, dict(self._last), ""
        self._is_new = True

    def draw(self) -> None:
        theme = self.style.theme
        heading(self.style, "Record from a Go server")
        text('It must import _ "net/http/pprof". A CPU profile runs beside the trace.', theme.muted, wrap=True)
        imgui.spacing()
        self._field("Server", "http://localhost:6060")
        self._field("Seconds", f"{DEFAULT_SECONDS:g}")
        self._field("Header", "optional, such as Authorization: Bearer …", imgui.InputTextFlags_.password)
        self._field("CA file", "optional, for HTTPS")
        if self._problem:
            text(self._problem, theme.error, wrap=True)
        imgui.spacing()
        if imgui.button("Record") or self.is_entered():
            self._begin(is_live=False)
        imgui.same_line()
        if imgui.button("Watch live"):
            self._begin(is_live=True)
        imgui.same_line()
        if imgui.button("Cancel"):
            self.close()

    def _field(self, title: str, hint: str, flags: int = 0) -> None:
        imgui.align_text_to_frame_padding()
        text(title)
        imgui.same_line(imgui.get_style().window_padding.x + _LABEL_WIDTH * self.style.scale)
        imgui.set_next_item_width(-1)
        if self._is_new:
            imgui.set_keyboard_focus_here()
            self._is_new = False
        self._fields[title] = imgui.input_text_with_hint(f"##{title}", hint, self._fields.get(title, ""), flags)[1]

    def _begin(self, is_live: bool) -> None:
        window, fields = self._window, {title: value.strip() for title, value in self._fields.items()}
        try:
            ca_file: Path | None = window.session.resolve(fields["CA file"]) if fields["CA file"] else None
            server = server_at(fields["Server"], [fields["Header"]] if fields["Header"] else [], ca_file)
            seconds = parse_seconds(fields["Seconds"]) if fields["Seconds"] else DEFAULT_SECONDS
        except TraceError as error:
            self._problem = str(error)
            return
        self._last.update(fields)  # Only in memory, so that a second try needs no typing.
        self.close()
        if is_live:
            window.app.follow(server, DEFAULT_KEEP, window)
        else:
            window.app.record(server, seconds, window)
