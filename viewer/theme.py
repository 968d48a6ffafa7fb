"""Colours, fonts and spacing. A colour is ImGui's packed integer, with red in the low byte."""

import functools
from dataclasses import dataclass
from pathlib import Path

import imgui_bundle
import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.gui import ImVec2, imgui

FONT_SIZE, SMALL_FONT_SIZE = 15.0, 13.0
_FONTS = Path(imgui_bundle.__file__).parent / "assets" / "fonts"
_CJK_FONTS = (
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/noto-cjk/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/google-noto-sans-cjk-fonts/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc",
    "/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf",
    "/System/Library/Fonts/Hiragino Sans GB.ttc",
    "C:/Windows/Fonts/msyh.ttc",
    "C:/Windows/Fonts/msgothic.ttc",
)

CATEGORY_NAMES = {
    Category.RUNNING: "running",
    Category.RUNNABLE: "runnable",
    Category.GC: "GC",
    Category.STOP_THE_WORLD: "stop the world",
    Category.FLUSH: "log flush",
    Category.SYSCALL: "syscall",
    Category.LOCK: "lock",
    Category.CHANNEL: "channel",
    Category.NETWORK: "network",
    Category.WAIT: "other wait",
    Category.SLEEP: "sleep",
    Category.IDLE: "idle",
    Category.REGION: "region",
    Category.SCHEDULER: "scheduler",
}


def rgb(code: str, opacity: float = 1.0) -> int:
    return with_opacity(int.from_bytes(bytes.fromhex(code), "little"), opacity)


def with_opacity(colour: int, opacity: float) -> int:
    return colour & 0xFFFFFF | round(opacity * 255) << 24


@functools.lru_cache(1024)
def blend(colour: int, towards: int, share: float) -> int:
    pairs = zip(colour.to_bytes(4, "little"), towards.to_bytes(4, "little"), strict=True)
    return int.from_bytes(bytes(round(own + (other - own) * share) for own, other in pairs), "little")


@functools.lru_cache(1024)
def ink_on(colour: int) -> int:
    """The text colour that reads best on `colour`."""
    brightness = 0.299 * (colour & 255) + 0.587 * (colour >> 8 & 255) + 0.114 * (colour >> 16 & 255)
    return 0xFF1A1410 if brightness > 128 else 0xFFF4EEEA


def _colours(codes: str) -> tuple[int, ...]:
    return tuple(map(rgb, codes.split()))


@dataclass(frozen=True, eq=False)
class Theme:
    background: int  # the timeline
    surface: int  # bars and panels
    raised: int  # popups, fields and headers
    line: int
    text: int
    muted: int
    accent: int
    warning: int
    error: int
    categories: tuple[int, ...]  # by Category; the hues also differ in lightness, for colour-blind eyes
    named: tuple[int, ...]  # for things told apart by name: regions, tasks and stack frames
    flame_fades: tuple[float, float]  # how far traced and sampled stack frames fade into the background

    @property
    def marks(self) -> tuple[int, int, int]:
        """Of logs, samples and markers."""
        return self.warning, self.text, self.accent

    @functools.cached_property
    def palette(self) -> Array:
        """`categories` as the drawing kernels take them, with the top byte clear."""
        return np.array(self.categories, np.uint32) & 0xFFFFFF

    @functools.cached_property
    def named_palette(self) -> Array:
        return np.array(self.named, np.uint32)


THEMES = {
    "dark": Theme(
        background=rgb("14161b"),
        surface=rgb("1b1e25"),
        raised=rgb("262a33"),
        line=rgb("313641"),
        text=rgb("dde1e8"),
        muted=rgb("8b93a3"),
        accent=rgb("6ea8fe"),
        warning=rgb("f0b84f"),
        error=rgb("ff7b7b"),
        categories=_colours(
            "14161b 5ecb7a a97cf0 f2495c f28fd0 e8d964 2596a3 e8803a "
            "38599c 7d5f44 596172 363e50 22262e 7f8fb8 4d6a58 262a33"
        ),
        named=_colours("8fa3d9 c4a1d6 d6a58f 8fc4c9 c9c08f d68fa9 9fc79a a7a3e0"),
        flame_fades=(0.62, 0.1),
    ),
    "light": Theme(
        background=rgb("fcfcfd"),
        surface=rgb("f1f3f6"),
        raised=rgb("ffffff"),
        line=rgb("d3d8e0"),
        text=rgb("1d222b"),
        muted=rgb("626b7a"),
        accent=rgb("1f6feb"),
        warning=rgb("9a6700"),
        error=rgb("c62828"),
        categories=_colours(
            "fcfcfd 23984a 8a4fe0 dc2237 d957ac d4b516 4fc0cc ee8a3c "
            "9db9ee d3b999 b2b9c6 d5dbe7 ebedf1 8d9bc0 a3c2ad e4e7ec"
        ),
        named=_colours("b6c5ee dcc2ea eec6b2 b2dde1 e3dbab eeb7ca bfe0ba c7c4f2"),
        flame_fades=(0.15, 0.65),
    ),
}


class Fonts:
    """The current ImGui context's fonts. Font Awesome's icons are merged into the regular one."""

    def __init__(self) -> None:
        atlas = imgui.get_io().fonts
        self.bold = atlas.add_font_from_file_ttf(str(_FONTS / "Roboto" / "Roboto-Bold.ttf"), FONT_SIZE)
        self.regular = atlas.add_font_from_file_ttf(str(_FONTS / "Roboto" / "Roboto-Regular.ttf"), FONT_SIZE)
        self._merge(str(_FONTS / "Font_Awesome_6_Free-Solid-900.otf"), FONT_SIZE * 0.8)
        imgui.get_io().font_default = self.regular

    def add_cjk(self) -> None:
        """These fonts are large, so one is only loaded for a trace that needs it. Call between frames."""
        if path := next((path for path in _CJK_FONTS if Path(path).is_file()), None):
            self._merge(path, FONT_SIZE)

    @staticmethod
    def _merge(path: str, size: float) -> None:
        config = imgui.ImFontConfig()
        config.merge_mode = True
        imgui.get_io().fonts.add_font_from_file_ttf(path, size, config)


def apply_style(theme: Theme, scale: float) -> None:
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
    style.frame_border_size, style.separator_text_border_size = float(theme is THEMES["light"]), 1.0
    style.window_menu_button_position = imgui.Dir.none

    tint, strong = blend(theme.raised, theme.accent, 0.18), blend(theme.raised, theme.accent, 0.36)
    uses = {
        theme.text: "text input_text_cursor",
        theme.muted: "text_disabled scrollbar_grab_active",
        theme.surface: "window_bg menu_bar_bg title_bg title_bg_active title_bg_collapsed tab tab_dimmed",
        theme.raised: "frame_bg button tab_selected tab_dimmed_selected table_header_bg",
        blend(theme.surface, theme.raised, 0.4): "popup_bg",
        theme.line: "border separator scrollbar_grab table_border_strong table_border_light resize_grip",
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
