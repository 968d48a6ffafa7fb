from collections import Counter
from itertools import pairwise

import pytest

from glviewer.core.analysis.profiles import flame
from glviewer.core.analysis.profiles.reshape import callers_and_callees, folded, owners
from glviewer.core.analysis.profiles.stack_times import profile
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Owner


@pytest.fixture
def stacks(demo):
    return flame.named_stacks(demo, profile(demo, Scope.whole(demo), "wall"))


def spelled(stacks):
    return [tuple(stacks.names[at] for at in stacks.frames[first:stop]) for first, stop in pairwise(stacks.offsets)]


def leaves(tree):
    return {tuple(map(tree.name_of, tree.path(at))): own for at, own in enumerate(tree.own.tolist()) if own}


@pytest.mark.parametrize("nearest", [Owner.PLUMBING, Owner.LIBRARY])
def test_folding_keeps_the_users_frames_and_what_they_call(demo, stacks, nearest):
    known = owners(demo)
    assert (known["main.main"], known["net/http.(*conn).serve"]) == (Owner.OWN, Owner.LIBRARY)
    folds = {name for name, owner in known.items() if owner >= nearest}
    wanted = [
        tuple(name for caller, name in pairwise((None, *stack)) if not {caller, name} <= folds)
        for stack in spelled(stacks)
    ]
    assert spelled(folded(demo, stacks, nearest)) == wanted != spelled(stacks)


@pytest.mark.parametrize("function", ["runtime.gopark", "main.(*shop).reserve", "main.main", "absent"])
def test_callers_and_callees_agree_with_a_plain_split(stacks, function):
    callers, callees = Counter(), Counter()
    for stack, weight in zip(spelled(stacks), stacks.weight.tolist(), strict=True):
        if function in stack:
            callers[stack[: stack.index(function)][::-1]] += weight
            callees[stack[stack.index(function) + 1 :]] += weight
    trees = callers_and_callees(stacks, function)
    assert [leaves(tree) for tree in trees] == [callers, callees] and trees[0].name_of(0) == function
    assert bool(callers) == (function != "absent")
