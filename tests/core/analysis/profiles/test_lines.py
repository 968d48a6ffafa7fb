from collections import Counter

from glviewer.core.analysis.profiles.lines import all_time, heaviest_frame, line_times
from glviewer.core.analysis.profiles.stack_times import profile
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import GAP, Activity


def test_line_times_agree_with_a_plain_sum(demo):
    wall = all_time(demo, Scope(demo.start, demo.end // 2))
    file = heaviest_frame(demo, "main.main").file
    running, blocked = Counter(), Counter()
    for stack, state, time in zip(wall.stack, wall.state, wall.time.tolist(), strict=True):
        for line in {frame.line for frame in demo.stack(stack) if frame.file == file}:
            running[line] += time * (state == GAP)
            blocked[line] += time * (demo.states[state].activity in (Activity.WAITING, Activity.SYSCALL))
    found = line_times(demo, wall, file)
    assert running.total() and blocked.total()
    assert {line: each[:2] for line, each in found.items()} == {at: (running[at], blocked[at]) for at in running}
    assert line_times(demo, wall, "absent.go") == {}


def test_a_function_leads_to_its_line_with_the_most_time(demo):
    locks = profile(demo, Scope(demo.start, demo.end), "sync")
    assert heaviest_frame(demo, "main.(*shop).reserve", locks).line == 54
    assert heaviest_frame(demo, "main.absent", locks) is None
