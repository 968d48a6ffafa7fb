"""An eventlog in which a thread holds an MVar while it allocates, and workers queue behind it."""

from tests.core.formats.ghc.logs import FINISHED, MVAR, block, create, event, label, log, run, say, stop, wake

MS = 1_000_000
MAIN, HOG, WORKERS = 1, 2, (3, 4, 5)
HEAP_OVERFLOW, GC_START, GC_END, REQUEST_PARALLEL_GC = 1, 9, 10, 12


def hog_log(rounds=30):
    """Capability 1 idles throughout, and `main` waits for its children for longer than any worker waits."""
    events, now = [], 0

    def then(make, *arguments, after=1000):
        nonlocal now
        now += after
        events.append(make(now, *arguments))

    def collector(time, kind):
        return event(kind, time)

    then(create, MAIN)
    then(label, MAIN, "main")
    then(run, MAIN)
    for thread in (HOG, *WORKERS):
        then(create, thread)
        then(label, thread, "hog" if thread == HOG else f"worker-{thread}")
    then(stop, MAIN, MVAR)
    for number in range(rounds):
        for worker in WORKERS:
            then(run, worker)
            then(say, "START request")
            then(say, "START cache", after=20_000)
            then(stop, worker, MVAR)
        then(run, HOG)
        if number % 10 == 5:
            then(stop, HOG, HEAP_OVERFLOW, after=MS)
            then(collector, REQUEST_PARALLEL_GC)
            then(collector, GC_START)
            then(collector, GC_END, after=30 * MS)
            then(run, HOG)
        for holder, waiter in zip((HOG, *WORKERS), WORKERS, strict=False):
            then(wake, waiter)
            then(stop, holder)
            then(run, waiter)
            then(say, "STOP cache")
            then(say, "STOP request")
        then(wake, MAIN) if number == rounds - 1 else then(stop, WORKERS[-1])
    then(stop, WORKERS[-1], FINISHED)
    then(run, MAIN)
    then(stop, MAIN, FINISHED)
    return log(block(0, 0, now, *events), block(1, 0, now))
