"""Finds sparks that come to nothing. Any program wastes some, so it counts only if cores idle or sparks are tiny."""

from collections.abc import Iterator

from glviewer.core.analysis.availability import not_logged
from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.rts.figures import program_extent, spark_fates
from glviewer.core.analysis.wording import percent
from glviewer.core.base.units import counted, format_duration
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.processors import MOMENTS, occupancy_of
from glviewer.core.index.marks import has, row_marks
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, Role

_FEWEST = 8  # With fewer, the share that is wasted is chance.
_WASTED_SHARE = 0.75  # A sound divide and conquer lets half fizzle.
_IDLE_SHARE = 0.25  # of the capabilities' time
_TINY = 5000  # nanoseconds of running for each spark
_FATES = {
    "fizzled": (
        "fizzled: another thread evaluated them first",
        "Do other work between sparking a value and needing it, as in par a (pseq b (a + b)), and make each spark "
        "larger, with a depth threshold or parListChunk.",
    ),
    "overflowed": (
        "overflowed: the pool was full",
        "Make fewer and larger sparks with parListChunk, or a few at a time with parBuffer.",
    ),
    "collected": (
        "were garbage collected: nothing needed them any more",
        "Use the very value that was sparked, or the result that the strategy returns. If the sparks are tiny, stop "
        "making them below a threshold.",
    ),
    "dud": ("were duds: already evaluated", "Spark a value before anything forces it: look for a bang or a seq."),
}


def wasted(trace: Trace) -> Iterator[Finding]:
    sparks = spark_fates(trace, trace.start, trace.end)
    if not sparks or sparks["created"] < _FEWEST or not trace.rows_of(Role.PROCESSOR):
        return
    created = sparks["created"]
    lost = sum(sparks[fate] for fate in _FATES)
    fate = max(_FATES, key=sparks.__getitem__)
    if lost < _WASTED_SHARE * created and sparks["overflowed"] < created / 2:
        return
    occupancy = occupancy_of(trace)
    start, end = program_extent(trace)
    knows_idle = "scheduler events" not in not_logged(trace)
    is_alone = occupancy.existing.max() < 2
    running = (occupancy.span != NO_SPAN) & (
        trace.category_of_state[trace.spans.state[occupancy.span]] == Category.RUNNING
    )
    runs_spark = (running & has(row_marks(trace, trace.spans.link[occupancy.span]), Mark.SPARK)).any(axis=0)
    in_program = (occupancy.moments >= start) & (occupancy.moments < end)
    # To idle beside a spark that runs is imbalance.
    idle = float(occupancy.idle[in_program & ~runs_spark].sum() / max(occupancy.existing[in_program].sum(), 1))
    each = (running.sum(axis=0) if knows_idle else occupancy.existing).mean() * trace.duration / created
    starves = is_alone or idle >= _IDLE_SHARE or (not knows_idle and sparks["converted"] == 0)
    if not starves and each >= _TINY:
        return
    what, advice = _FATES[fate]
    evidence = [
        f"Of {counted(created, 'spark')}, {sparks['converted']:,} ran in parallel, and {sparks[fate]:,} {what}."
    ]
    if is_alone:
        advice = f"With one capability no spark can run: build with -threaded and run with +RTS -N. {advice}"
    elif idle >= _IDLE_SHARE:
        evidence.append(f"The capabilities were idle for {percent(idle, 1)} of their time.")
    if each < _TINY:
        evidence.append(f"There is one for every {format_duration(each)} of work, too little to be worth sharing.")
    yield Finding(
        kind="wasted-sparks",
        category=Category.RUNNABLE,
        title=f"{percent(min(lost, created), created)} of the sparks were wasted",
        evidence=evidence,
        count=lost,
        span=max(int(occupancy.span[:, MOMENTS // 2].max()), 0),
        is_problem=True,
        cause="wasted-sparks",
        share=idle if idle >= _IDLE_SHARE else None,
        weight=max(idle, _IDLE_SHARE),
        advice=advice,
        context=Role.PROCESSOR,
    )
