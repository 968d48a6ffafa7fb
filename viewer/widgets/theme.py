"""Colours. Each is ImGui's packed integer, with red in the low byte."""

import functools
from dataclasses import dataclass

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.vocabulary import Category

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
    bands: tuple[int, ...]  # for areas that are stacked on each other
    distinct: tuple[int, ...]  # of processors; stronger, as they colour only thin lines
    flame_fades: tuple[float, float]  # how far traced and sampled stack frames fade into the background
    code: tuple[int, ...]  # keywords, types, strings, numbers and functions

    @functools.cached_property
    def syntax(self) -> dict[str, int]:
        named = zip(("keyword", "type", "string", "number", "function"), self.code, strict=True)
        return {"plain": self.text, "comment": self.muted, **dict(named)}

    @property
    def marks(self) -> tuple[int, int, int]:
        """Of logs, samples and markers."""
        return self.warning, self.text, self.accent

    def on_panel(self, category: int) -> int:
        """The timeline's colour, but for idle time, which would vanish on a panel."""
        return self.line if category == Category.IDLE else self.categories[category]

    def as_cause(self, category: int) -> int:
        """The timeline lets sleep and idle waits recede, but on a critical path they are causes."""
        recedes = category in (Category.NONE, Category.WAIT, Category.SLEEP, Category.IDLE)
        return blend(self.categories[category], self.text, 0.62) if recedes else self.categories[category]

    @functools.cached_property
    def palette(self) -> Array:
        """`categories` as the drawing kernels take them, with the top byte clear."""
        return np.array(self.categories, np.uint32) & 0xFFFFFF

    @functools.cached_property
    def band_palette(self) -> Array:
        """For a band of many rows, where waits for work fill large areas and so must recede further."""
        palette = self.palette.copy()
        for category in (Category.CHANNEL, Category.NETWORK, Category.WAIT):
            palette[category] = blend(self.categories[category], self.background, 0.3) & 0xFFFFFF
        return palette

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
        bands=_colours("5b8fd9 e0955a 62b88a c573b8 d6c45e 5fb8c9 d9707a 9a8fe0"),
        distinct=_colours("6ea8fe f28fb1 f0c96b 7fd6d0 c39bff e89a6b b8d977 aab2c0"),
        flame_fades=(0.62, 0.1),
        code=_colours("c79bf2 6fd0d6 9bd39a f0b27a 8fb8ff"),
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
        bands=_colours("4f86d6 ec9a52 4fae7c c668b6 d9bf3f 4bb2c6 dd6670 9488e2"),
        distinct=_colours("3b7de0 dd5c8f c99a1c 1fa39b 9468dd d9743a 86a832 7c8698"),
        flame_fades=(0.15, 0.65),
        code=_colours("8a2fc0 0b6e78 22702f a34e00 1a56c4"),
    ),
}
