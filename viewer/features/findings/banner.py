"""The verdict as one line under the menu bar, which leads to the top finding's place and its line."""

from typing import TYPE_CHECKING

from glviewer.viewer.features.findings.search import Findings
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Extension
from glviewer.viewer.toolkit.source_links import source_link, source_link_width
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import item_box
from glviewer.viewer.widgets.text import ellipsized, text, text_width, underline
from glviewer.viewer.widgets.tooltips import hint

if TYPE_CHECKING:
    from glviewer.core.analysis.findings.verdict import Verdict

_LINK_ROOM = 3  # The source link shows if the line is this many times as wide.


class Banner(Extension):
    is_shown = True

    def has_banner(self) -> bool:
        """From the first frame, so that the rows do not jump when the findings come."""
        return self.is_shown and self.context.extension(Findings).is_unasked

    def banner(self) -> None:
        context, theme, findings = self.context, self.context.theme, self.context.extension(Findings)
        found, right = findings.latest, imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x
        if found is None:
            text(findings.search.error or "Looking for what bounds this program…", theme.muted)
        elif (verdict := findings.verdict) and verdict.state != "problem":
            self._draw_no_problem(verdict)
        else:
            self._draw_top_problem(findings)
        imgui.same_line(right - text_width(icons.DISMISS))
        text(icons.DISMISS, theme.muted)
        hint("Hide this line")
        if imgui.is_item_clicked():
            context.attempt("findings banner off")

    def _room(self) -> float:
        return imgui.get_content_region_avail().x - 30 * self.context.scale

    def _draw_no_problem(self, verdict: "Verdict") -> None:
        theme = self.context.theme
        text(
            icons.CHECK if verdict.state == "well" else icons.INFO,
            theme.muted if verdict.state == "well" else theme.warning,
        )
        imgui.same_line()
        sentences = f"{verdict.headline} {verdict.detail}"
        text(ellipsized(sentences, self._room()), theme.muted if verdict.state == "well" else None)
        self._make_link(sentences, "explain run")

    def _make_link(self, tip: str, command: str) -> None:
        if imgui.is_item_hovered():
            box = item_box()
            underline(self.context.theme.accent, box.left, box.right, box.bottom)
            imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
            hint(tip)
            if imgui.is_item_clicked():
                self.context.attempt(command)

    def _draw_top_problem(self, findings: Findings) -> None:
        context, theme, top = self.context, self.context.theme, (findings.latest or [])[0]
        text(icons.WARNING, theme.warning)
        imgui.same_line()
        site = top.site if top.site and top.site.line else None
        link = source_link_width(site) + 16 * context.scale if site else 0
        link *= _LINK_ROOM * link < self._room()
        sentence = findings.verdict.headline if findings.verdict else top.title
        imgui.push_font(context.style.fonts.bold, 0.0)
        text(ellipsized(sentence, self._room() - link))
        imgui.pop_font()
        self._make_link(" ".join([*top.evidence, top.advice]), "findings 1")
        if site and link:
            imgui.same_line(0, 16 * context.scale)
            source_link(context, site)
