"""Gives bytes to a reader, or to a follower, as a test chooses to split them."""

from itertools import pairwise

from glviewer.core.base.progress import Progress
from glviewer.core.capture.pictures import Pictures
from glviewer.core.formats.loading import format_of
from glviewer.core.formats.reading import Request, read_all


def split_at(data, cuts):
    return [data[first:stop] for first, stop in pairwise([0, *sorted(cuts), len(data)])]


def pushed(data, cuts, start=None, end=None):
    head = data[:4096]
    return read_all(format_of(head).reader(head, Request(start, end)), split_at(data, cuts))


def picture_of(follower, pictures=None, noted=()):
    return (pictures or Pictures(follower.keep)).of(follower.latest, Progress(), noted)
