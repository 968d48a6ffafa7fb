"""How a window looks: its theme, scale and fonts."""

import contextlib
from pathlib import Path

import imgui_bundle

from glviewer.core.base.units import NumberFormat, format_duration
from glviewer.viewer.platform.gui import ImVec2, imgui
from glviewer.viewer.platform.system_fonts import FontFile
from glviewer.viewer.widgets.theme import THEMES, Theme, blend, rgb, with_opacity

FONT_SIZE = 15.0
SMALL_FONT_SIZE = 13.0
_FONTS = Path(imgui_bundle.__file__).parent / "assets" / "fonts"


class Fonts:
    """The current ImGui context's fonts. Font Awesome's icons are merged into the regular one."""

    def __init__(self) -> None:
        atlas = imgui.get_io().fonts
        self.bold = atlas.add_font_from_file_ttf(str(_FONTS / "Roboto" / "Roboto-Bold.ttf"), FONT_SIZE)
        self.code = atlas.add_font_from_file_ttf(str(_FONTS / "Inconsolata-Medium.ttf"), FONT_SIZE)
        self._merge(self.code, FontFile(str(_FONTS / "Roboto" / "Roboto-Regular.ttf")), FONT_SIZE)  # Greek, Cyrillic
        self.regular = atlas.add_font_from_file_ttf(str(_FONTS / "Roboto" / "Roboto-Regular.ttf"), FONT_SIZE)
        self._merge(self.regular, FontFile(str(_FONTS / "Font_Awesome_6_Free-Solid-900.otf")), FONT_SIZE * 0.8)
        imgui.get_io().font_default = self.regular
        self.wanted: list[FontFile] = []  # Fallbacks that are added before the next frame.
        self._fallbacks: set[FontFile] = set()

    def add_wanted(self) -> None:
        while self.wanted:
            if (file := self.wanted.pop(0)) not in self._fallbacks:
                self._fallbacks.add(file)
                with contextlib.suppress(RuntimeError):  # ImGui cannot read every font.
                    for font in (self.regular, self.bold, self.code):
                        self._merge(font, file, FONT_SIZE)

    @staticmethod
    def _merge(font: imgui.ImFont, file: FontFile, size: float) -> None:
        config = imgui.ImFontConfig()
        config.merge_mode, config.dst_font, config.font_no = True, font, file.number
        imgui.get_io().fonts.add_font_from_file_ttf(file.path, size, config)


class Style:
    """One for each window. It changes in place, so a widget may keep it."""

    def __init__(self) -> None:
        self.fonts, self.theme = Fonts(), THEMES["dark"]
        self.scale = 0.0  # Multiply every size in pixels by this.
        self.density = 1.0  # framebuffer pixels for each of ImGui's
        self.numbers: NumberFormat = "si"

    def update(self, theme: Theme, scale: float, density: float, numbers: NumberFormat) -> None:
        """Between frames."""
        self.fonts.add_wanted()
        if (theme, scale) != (self.theme, self.scale):
            _apply(theme, scale)
        self.theme, self.scale, self.density, self.numbers = theme, scale, density, numbers

    def duration(self, nanoseconds: float) -> str:
        return format_duration(nanoseconds, self.numbers)


def _apply(theme: Theme, scale: float) -> None:
    style = imgui.get_style()
    style.font_size_base, style.font_scale_main = FONT_SIZE, scale
    pairs = {
        "window_padding": (10, 8),
        "frame_padding": (8, 4),
        "item_spacing": (8, 5),
        "item_inner_spacing": (6, 4),
        "cell_padding": (6, 2),
        "separator_text_padding": (20, 3),
    }
    for name, (x, y) in pairs.items():
        setattr(style, name, ImVec2(round(x * scale), round(y * scale)))
    sizes = {"scrollbar_size": 12, "grab_min_size": 14, "indent_spacing": 16, "window_rounding": 6, "popup_rounding": 6}
    sizes |= {"tab_min_width_shrink": 110, "docking_separator_size": 2}
    for name, size in (sizes | dict.fromkeys(("frame_rounding", "grab_rounding", "tab_rounding"), 4)).items():
        setattr(style, name, round(size * scale))
    style.frame_border_size, style.separator_text_border_size = 1.0, 1.0
    style.window_menu_button_position = imgui.Dir.none

    tint, strong = blend(theme.raised, theme.accent, 0.18), blend(theme.raised, theme.accent, 0.36)
    uses = {
        theme.text: "text input_text_cursor",
        theme.muted: "text_disabled scrollbar_grab_active",
        theme.surface: "window_bg menu_bar_bg title_bg title_bg_active title_bg_collapsed tab tab_dimmed",
        theme.raised: "frame_bg button tab_selected tab_dimmed_selected table_header_bg",
        blend(theme.surface, theme.raised, 0.4): "popup_bg",
        blend(theme.line, theme.muted, 0.35): "border",
        theme.line: "separator scrollbar_grab table_border_strong table_border_light resize_grip",
        tint: "frame_bg_hovered button_hovered header_hovered tab_hovered frame_bg_active checkbox_selected_bg",
        strong: "button_active header header_active separator_hovered scrollbar_grab_hovered resize_grip_hovered",
        theme.accent: "check_mark slider_grab slider_grab_active separator_active tab_selected_overline text_link "
        "plot_histogram nav_cursor resize_grip_active",
        with_opacity(theme.accent, 0.45): "text_selected_bg docking_preview",
        with_opacity(theme.text, 0.03): "table_row_bg_alt",
        rgb("000000", 0.4): "modal_window_dim_bg",
        0: "child_bg scrollbar_bg border_shadow",
    }
    for colour, names in uses.items():
        for name in names.split():
            style.set_color_(getattr(imgui.Col_, name), imgui.color_convert_u32_to_float4(colour))
