"""Critical paths as a profile: under the stack of each waiter lies the stack that it waited for."""

import numpy as np

from glviewer.core.analysis.account.samples import were_interrupted
from glviewer.core.analysis.profiles.stack_times import Profile
from glviewer.core.analysis.wording import shared_frames
from glviewer.core.base.arrays import Array, offsets_of
from glviewer.core.base.indexing import summed
from glviewer.core.model.symbols import Stacks
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, Category


def critical_profile(trace: Trace, entries: Array) -> Profile:
    """Of the entries of an account, so that it adds up to the same."""
    runs = entries["category"] == Category.RUNNING
    is_sampled = (entries["samples"] > 0) | were_interrupted(trace, entries)
    is_paused = entries["category"] == Category.STOP_THE_WORLD
    # A run that was not sampled is known only as far as its two ends agree.
    columns = {
        "waiter": entries["origin_stack"],
        "own": np.where(runs & is_sampled, 0, entries["stack"]),
        "before": np.where(runs & ~is_sampled, entries["before"], -1),
        "behind": np.where(is_sampled | is_paused, entries["run_stack"], 0),
        "name": entries["name"] * (entries["stack"] == 0) * (entries["origin_stack"] == 0) * ~is_sampled,
        "state": np.where(
            runs, GAP, np.where(is_paused & (entries["run_length"] == 0), entries["run_state"], entries["state"])
        ),
    }
    distinct, which = np.unique(np.column_stack(list(columns.values())), axis=0, return_inverse=True)
    paths = [np.zeros(0, np.int32)]
    for waiter, own, before, behind, *_ in distinct.tolist():
        frames = trace.stacks[own] if before < 0 else shared_frames(trace, before, own)
        paths.append(np.concatenate([trace.stacks[behind], frames, trace.stacks[waiter]]))
    lengths = np.array(list(map(len, paths)))
    stacks = Stacks(np.concatenate(paths), offsets_of(lengths, np.int64), np.zeros(len(paths), bool))
    count, time = (summed(which, np.rint(entries[name]).astype(np.int64), len(distinct)) for name in ("count", "time"))
    stack = np.arange(1, len(paths), dtype=np.int32) * (lengths[1:] > 0)
    return Profile(
        "critical", stack, distinct[:, 4].astype(np.int32), distinct[:, 5].astype(np.uint8), count, time, stacks
    )
