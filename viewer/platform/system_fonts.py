"""Finds installed fonts for the characters that the bundled font lacks."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array

_BYTES_SEARCHED = 64 << 20
_BUNDLED = re.compile("[\0-\u017f\u0391-\u03c9\u0400-\u045f\u2010-\u2026\ufffd]+")
_MOST_FONTS = 6
# Where there is no fontconfig to ask: for alphabets, and for the scripts from the given code point on.
_USUAL = {
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf": 0,
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc": 0x3000,
    "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc": 0x3000,
    "/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf": 0x3000,
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf": 0,
    "/System/Library/Fonts/Hiragino Sans GB.ttc": 0x3000,
    "C:/Windows/Fonts/segoeui.ttf": 0,
    "C:/Windows/Fonts/Nirmala.ttf": 0x900,
    "C:/Windows/Fonts/msyh.ttc": 0x3000,
    "C:/Windows/Fonts/msgothic.ttc": 0x3000,
    "C:/Windows/Fonts/malgun.ttf": 0xAC00,
}


class FontFile(NamedTuple):
    path: str
    number: int = 0  # in a collection


def fonts_for(text: Array) -> list[FontFile]:
    """`text` is the bytes of UTF-8. It may start another program, so call it in a job."""
    text = text[:_BYTES_SEARCHED]
    missing = set(map(ord, set(_BUNDLED.sub("", text[text >= 0x80].tobytes().decode(errors="ignore")))))
    if not missing:
        return []
    if not (installed := _installed()):
        usual = (path for path, first in _USUAL.items() if max(missing) >= first)
        return [FontFile(path) for path in usual if Path(path).is_file()][:_MOST_FONTS]
    wanted, found = np.array(sorted(missing)), []
    for font, edges in installed:
        if (has := np.searchsorted(edges, wanted, "right") % 2 == 1).any():
            wanted = wanted[~has]
            found.append(font)
    return found[:_MOST_FONTS]


def _installed() -> list[tuple[FontFile, list[int]]]:
    """The desktop's favourites first, each with where its runs of characters begin and stop. No colour or bitmaps."""
    command = ["fc-match", "--sort", "--format=%{outline} %{color}\t%{index}\t%{charset}\t%{file}\n", "sans-serif"]
    try:
        listing = subprocess.run(command, capture_output=True, timeout=20, text=True, errors="replace").stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    fonts = []
    for number, charset, path in re.findall(r"(?m)^True False\t(\d+)\t([-0-9a-f ]*)\t(.*\.(?i:tt[fc]|otf))$", listing):
        runs = [run.split("-") for run in charset.split()]
        edges = [edge for run in runs for edge in (int(run[0], 16), int(run[-1], 16) + 1)]
        fonts.append((FontFile(path, int(number) & 0xFFFF), edges))
    return fonts
