"""What the flame graph's panel asks for, and works out in a job."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.options import Focus
from glviewer.core.base.progress import Progress
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Owner
from glviewer.core.tables.columns import Table

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.flame import FlameTree, NamedStacks
    from glviewer.core.analysis.profiles.stack_times import Profile


class Request(NamedTuple):
    kind: str
    focus: Focus | None
    scope: Scope
    all_waits: bool

    def profile(self, trace: Trace) -> "Profile":
        from glviewer.core.analysis.profiles.choice import chosen_profile

        return chosen_profile(trace, self.scope, self.kind, self.focus, self.all_waits)


class Found(NamedTuple):
    profile: "Profile"
    stacks: "NamedStacks"
    tree: "FlameTree"
    functions: Table
    time_by_category: dict[Category, int]
    why_empty: str


def work_out(trace: Trace, request: Request, inverted: bool, fold: Owner | None, progress: Progress) -> Found:
    from glviewer.core.analysis.profiles import flame, reshape, stack_times
    from glviewer.core.catalog.analyses import hot_function_table

    profile = request.profile(trace)
    progress.report(0.6)
    stacks = flame.named_stacks(trace, profile)
    stacks = stacks if fold is None else reshape.folded(trace, stacks, fold)
    times = {Category(each): int(stacks.weight[stacks.category == each].sum()) for each in np.unique(stacks.category)}
    tree, why_empty = flame.flame_tree(stacks, inverted=inverted), stack_times.why_empty(trace, request.kind)
    return Found(profile, stacks, tree, hot_function_table(trace, stacks), times, why_empty)
