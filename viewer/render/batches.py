"""Cuts ImGui's draw commands so that Mesa's software renderer fills glyphs in two thirds of the time.

It takes two triangles for a rectangle only in a batch with an even number of them, and its own cuts give odd ones.
"""

from itertools import pairwise

from glviewer.viewer.platform.gui import imgui

_QUAD = 6  # indices
_BATCH = 1020  # indices


def split_into_batches(drawn: imgui.ImDrawList) -> None:
    commands = drawn.cmd_buffer
    if all(each.elem_count <= _BATCH for each in commands):
        return
    parts = []
    for whole in commands:
        first, stop = whole.idx_offset, whole.idx_offset + whole.elem_count
        for start, end in pairwise(sorted({*range(first, stop, _BATCH), stop - whole.elem_count % _QUAD, stop})):
            part = imgui.ImDrawCmd()
            part.clip_rect, part.tex_ref, part.vtx_offset = whole.clip_rect, whole.tex_ref, whole.vtx_offset
            part.idx_offset, part.elem_count = start, end - start
            parts.append(part)
    commands.clear()
    for part in parts:
        commands.push_back(part)
