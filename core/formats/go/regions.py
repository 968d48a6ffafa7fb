"""Tells the end of a region that began before the trace from one that the program should not have written."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted, format_time
from glviewer.core.formats.mistakes import quoted
from glviewer.core.model.draft import MAX_TIME, Draft
from glviewer.core.model.symbols import Frames, Stacks, Strings
from glviewer.core.model.trace import Damage
from glviewer.core.model.vocabulary import CUT_END, CUT_START


def without_stray_ends(
    draft: Draft, symbols: tuple[Strings, Frames, Stacks], warnings: list[Damage]
) -> tuple[Array, list[Damage]]:
    """The draft's regions but those that are only a second or misplaced end, and what to say about those."""
    (strings, frames, stacks), regions = symbols, draft.regions
    intact_until = min((each.start for each in warnings if each.start != each.end), default=MAX_TIME)
    suspects = (regions["flags"] == CUT_START) & (regions["end"] < intact_until)  # After damage, its start may be lost.
    if not suspects.any():
        return regions, []
    ends = np.flatnonzero(suspects)
    row, outer = regions["row"][ends], regions["outer"][ends]
    is_stray = (draft.sink.rows["creator"][row] > 0) | (outer > 0) & (regions["flags"][outer - 1] == 0)
    is_stray |= np.isin(ends, _repeated(regions, ends, stacks)) | _handed_over(regions, ends, frames, stacks)
    if not len(strays := ends[is_stray]):
        return regions, []
    first = regions[strays[0]]
    text = (
        f"Left out {counted(len(strays), 'region end')} with no region to end, the first of "
        f"{quoted(strings[first['name']])} at {format_time(int(first['end']))}. "
        "End each region once, on the goroutine that began it."
    )
    return np.delete(regions, strays), [Damage(text, is_harmless=True)]


def _pairs(high: Array, low: Array) -> Array:
    return high.astype(np.int64) << 32 | low.astype(np.uint32)


def _repeated(regions: Array, ends: Array, stacks: Stacks) -> Array:
    """Those that follow the end of a namesake on their goroutine, unless that lay deeper, as in a recursion."""
    place = _pairs(regions["row"], regions["name"])
    found = np.flatnonzero(np.isin(place, place[ends]) & (regions["flags"] != CUT_END))
    found = found[np.lexsort((regions["end"][found], regions["task"][found], place[found]))]
    place, task, stack = place[found], regions["task"][found], regions["stack"][found]
    depth = np.diff(stacks.offsets)[stack]
    was_deeper = (depth[:-1] > depth[1:]) | stacks.incomplete[stack[:-1]] | (depth[1:] == 0)
    return found[1:][(place[:-1] == place[1:]) & (task[:-1] == task[1:]) & ~was_deeper]


def _handed_over(regions: Array, ends: Array, frames: Frames, stacks: Stacks) -> Array:
    """Whether a namesake is open that never ends, while none is begun by the function that holds this end."""
    unended = regions[regions["flags"] == CUT_END]
    unended = unended[np.argsort(unended["start"], kind="stable")]
    names, earliest = np.unique(_pairs(unended["name"], unended["task"]), return_index=True)
    wanted = _pairs(regions["name"][ends], regions["task"][ends])
    is_open = np.isin(wanted, names)
    opened = unended["start"][earliest[np.searchsorted(names, wanted[is_open])]]
    is_open[is_open] = opened <= regions["end"][ends[is_open]]
    if not is_open.any():
        return is_open
    function = np.zeros(len(stacks), np.int32)
    function[1:] = frames.function[stacks.frames[stacks.offsets[1:-1]]]
    site = _pairs(regions["name"], function[regions["stack"]])
    return is_open & ~np.isin(site[ends], site[regions["flags"] != CUT_START])
