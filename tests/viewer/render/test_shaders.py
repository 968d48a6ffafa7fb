"""The shaders of rectangles and strips, against the same picture in numpy."""

import numpy as np

from glviewer.viewer.render.layers import RECTANGLE, STRIP, Layer, instances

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


def painted(layer):
    """As 0xBBGGRR. A box covers the pixels whose centres it holds."""
    image = np.full((HEIGHT, WIDTH), BACKGROUND & 0xFFFFFF)
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5

    def covered(*boxes):
        return np.all([(left < x) & (x < right) & (top < y) & (y < bottom) for left, top, right, bottom in boxes], 0)

    for box, colour in layer.rectangles[0]:
        image[covered(box, layer.clip)] = colour & 0xFFFFFF
    runs, texels = layer.strips[0]
    for box, (column, line, at_bottom, at_top) in runs:
        inside = covered(box, layer.clip)
        bands = texels[int(line), (column + x[inside] - box[0]).astype(int)]
        height = np.interp(y[inside], box[1::2], (at_top, at_bottom)).astype(int)
        colours = np.select([height < band >> 24 for band in bands.T], bands.T & 0xFFFFFF)
        image[inside] = np.where(colours, colours, image[inside])
    return image


def test_rectangles_and_stacked_bands_cover_their_pixels(drive):
    canvas, random = drive(None, (WIDTH, HEIGHT)).window.canvas, np.random.default_rng(5)
    for _ in range(3):
        layer = random_layer(random)
        canvas.begin(BACKGROUND)
        canvas.draw(layer)
        differs = np.array(canvas.picture()) @ [1, 1 << 8, 1 << 16] != painted(layer)
        assert differs.mean() < 0.001  # where a band ends just at a pixel's centre
