"""Uploads layers and draws them with one instanced call for each kind of instance."""

from collections.abc import Sequence
from importlib import resources

import moderngl
import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.viewer.render.layers import Layer

_LAYOUTS = {
    "rectangle": ("4f 4f1/i", "box", "colour"),
    "strip": ("4f 4f/i", "box", "texel"),
    "shape": ("4f 4f1 i/i", "box", "colour", "shape"),
}


def _channels(colour: int) -> tuple[float, float, float]:
    return (colour & 255) / 255, (colour >> 8 & 255) / 255, (colour >> 16 & 255) / 255


def _clip(target: moderngl.Framebuffer, *box: int) -> None:
    target.scissor = box  # type: ignore[assignment]  # moderngl's stub has the wrong length.


def _clear(target: moderngl.Framebuffer, size: tuple[int, int], background: int) -> None:
    target.use()
    target.viewport = (0, 0, *size)
    _clip(target, 0, 0, *size)
    target.clear(*_channels(background), 1.0)


class _Batch:
    def __init__(self, context: moderngl.Context, name: str) -> None:
        shaders = resources.files("glviewer.shaders")
        files = "corner.glsl", f"{name}.vert", f"{name}.frag"
        corner, vertex, fragment = ((shaders / file).read_text("utf-8") for file in files)
        self.program = context.program(vertex_shader=corner + vertex, fragment_shader=fragment)
        self._buffer = context.buffer(reserve=1024, dynamic=True)
        self._array = context.vertex_array(self.program, [(self._buffer, *_LAYOUTS[name])])

    def release(self) -> None:
        for each in (self._array, self._buffer, self.program):
            each.release()

    def draw(self, parts: Sequence[Array]) -> None:
        if count := sum(map(len, parts)):
            data = b"".join(part.tobytes() for part in parts)
            self._buffer.orphan(len(data))
            self._buffer.write(data)
            self._array.render(moderngl.TRIANGLES, vertices=6, instances=count)


class Renderer:
    """Belongs to one GL context, which must be current."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._batches = {name: _Batch(context, name) for name in _LAYOUTS}
        # One texture for each upload of a frame, so that none waits for the draw before it.
        self._textures: list[moderngl.Texture] = []
        self._textures_used = 0
        self._lens: moderngl.Framebuffer | None = None

    def clear(self, target: moderngl.Framebuffer, size: tuple[int, int], background: int) -> None:
        """Begins a frame."""
        self._textures_used = 0
        _clear(target, size, background)

    def draw(
        self, target: moderngl.Framebuffer, size: tuple[int, int], background: int, layers: Sequence[Layer]
    ) -> None:
        self._draw(target, (0, 0), size, background, layers)

    def draw_lens(self, box: tuple[int, int, int, int], background: int, layers: Sequence[Layer]) -> int:
        """Draw a part of the window into a texture, for ImGui to lay over its own text. Returns the texture's name."""
        size = max(1, box[2] - box[0]), max(1, box[3] - box[1])
        if self._lens is None or self._lens.size != size:
            self._release_lens()
            texture = self.context.texture(size, 4)  # GL 3.3 need not draw to three channels.
            texture.swizzle = "RGB1"
            self._lens = self.context.framebuffer(texture)
        _clear(self._lens, size, background)
        self._draw(self._lens, box[:2], size, background, layers)
        return int(self._lens.color_attachments[0].glo)

    def release(self) -> None:
        for batch in self._batches.values():
            batch.release()
        for texture in self._textures:
            texture.release()
        self._release_lens()

    def _release_lens(self) -> None:
        if self._lens is not None:
            self._lens.color_attachments[0].release()
            self._lens.release()

    def _draw(
        self,
        target: moderngl.Framebuffer,
        origin: tuple[int, int],
        size: tuple[int, int],
        background: int,
        layers: Sequence[Layer],
    ) -> None:
        context, (rectangles, strips, shapes) = self.context, self._batches.values()
        target.use()
        context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE  # type: ignore[assignment]
        for batch in self._batches.values():
            batch.program["viewport"], batch.program["origin"] = size, origin
        shapes.program["rim"] = _channels(background)
        for layer in layers:
            left, top, right, bottom = layer.clip
            if right <= left or bottom <= top:
                continue
            _clip(target, left - origin[0], size[1] - (bottom - origin[1]), right - left, bottom - top)
            context.enable_only(moderngl.BLEND if layer.opacity < 1 else moderngl.NOTHING)
            rectangles.draw(layer.rectangles)
            for runs, texels in layer.strips:
                if len(runs):
                    self._upload(texels)
                    strips.program["opacity"] = layer.opacity
                    strips.draw([runs])
            context.enable_only(moderngl.BLEND)
            shapes.draw(layer.shapes)
        _clip(target, 0, 0, *size)

    def _upload(self, texels: Array) -> None:
        lines, columns = texels.shape[:2]
        if self._textures_used == len(self._textures):
            self._textures.append(self._new_texture(columns, lines))
        texture = self._textures[self._textures_used]
        if texture.width < columns or texture.height < lines:
            size = max(texture.width, columns), max(texture.height, lines)
            texture.release()
            texture = self._textures[self._textures_used] = self._new_texture(*size)
        self._textures_used += 1
        texture.write(np.ascontiguousarray(texels), viewport=(0, 0, columns, lines))
        texture.use(0)

    def _new_texture(self, columns: int, lines: int) -> moderngl.Texture:
        texture = self.context.texture((columns, -(-lines // 16) * 16), 4, dtype="u4")
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return texture
