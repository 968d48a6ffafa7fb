"""The kernels that stand in for a software renderer's shaders, against those shaders."""

import numpy as np

from glviewer.viewer.render.layers import RECTANGLE, STRIP, Layer, instances
from glviewer.viewer.render.raster import paint

WIDTH, HEIGHT, BACKGROUND = 480, 320, 0xFF302010


def random_layer(random):
    clip = 20, 30, WIDTH - 7, HEIGHT - 11
    left, top = random.uniform(-50, WIDTH, 60).round() + 0.25, random.integers(-20, HEIGHT, 60)
    right, bottom = left + random.integers(0, 200, 60), top + random.choice([1, 3, 17, 31], 60)
    rectangles = instances(RECTANGLE, left, top, right, bottom, colour=random.integers(0, 1 << 24, 60) | 255 << 24)
    tops = np.sort(random.integers(0, 256, (9, WIDTH, 4)), axis=2)
    texels = tops << 24 | random.integers(0, 1 << 24, tops.shape) * (random.random(tops.shape) < 0.8)
    first, top = random.integers(0, WIDTH // 2, 9), random.integers(0, HEIGHT, 9)
    runs = instances(STRIP, first + 20, top, first + random.integers(20, WIDTH // 2, 9), top + 17, texel=(0, 0, 0, 255))
    runs["texel"][:, 0], runs["texel"][:, 1] = first, np.arange(9)
    runs["texel"][::2, 2:] = 30.1, 200.1
    return Layer(clip, 1.0, [rectangles], [(runs, texels.astype(np.uint32))])


def test_the_kernels_paint_what_the_shaders_do(drive):
    canvas, random = drive(None, (WIDTH, HEIGHT)).window.canvas, np.random.default_rng(5)
    for _ in range(10):
        layer = random_layer(random)
        canvas.begin(BACKGROUND)
        canvas.draw(layer)
        left, top, right, bottom = layer.clip
        image = np.full((bottom - top, right - left), 0x102030, np.uint32)
        for y in range(0, len(image), 50):
            paint(image[y : y + 50], left, top + y, layer)
        painted = image.view(np.uint8).reshape(*image.shape, 4)[..., 2::-1]
        differs = (painted != np.array(canvas.picture())[top:bottom, left:right]).any(axis=2)
        assert differs.mean() < 0.001  # where a band ends just at a pixel's centre
