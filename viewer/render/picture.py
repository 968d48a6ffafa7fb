"""Saves a frame as a PNG."""

from pathlib import Path

from glviewer.core.base.files import atomic_write


def save_png(path: Path, pixels: bytes, size: tuple[int, int]) -> None:
    """`pixels` are RGBA, bottom line first."""
    from PIL import Image

    picture = Image.frombytes("RGB", size, pixels, "raw", "RGBX", 0, -1)
    with atomic_write(path) as file:
        picture.save(file, "PNG", compress_level=1)
