import numpy as np

from glviewer.core.formats.go.naming import with_better_names
from glviewer.core.index.actors import of_the_runtime
from glviewer.core.model.vocabulary import CUT_START, Role
from tests.staging import Stage
from tests.support import TRACES, cached_load
from tests.unannotated import program


def names(trace):
    return [trace.strings[trace.rows.name[row]] for row in trace.rows_of(Role.ACTOR)]


def test_no_goroutine_is_named_for_a_wrapper():
    assert not [name for name in names(program("backups")) if name.startswith(("sync.", "runtime.mcall"))]
    assert names(cached_load(TRACES / "faults" / "started-in-pprof-do.trace")).count("main.worker") == 8


def test_a_coroutine_that_shows_no_stack_is_still_the_programs_own():
    trace = cached_load(TRACES / "coroutines.trace")
    unnamed = np.array(trace.rows_of(Role.ACTOR))[["corostart" in name for name in names(trace)]]
    assert len(unnamed) and not of_the_runtime(trace, unnamed).any()


def test_a_stack_cut_short_by_preemption_does_not_name_a_goroutine():
    stage = Stage().at(0, "g1", "sleep", "time.Sleep main.serve", flags=CUT_START).wake(1, "g1", None)
    trace = stage.at(5, "g1", "runnable", "main.leaf").trace(10, named=True)
    assert names(trace) == ["main.leaf"]
    assert names(with_better_names(trace)) == ["main.serve"]
