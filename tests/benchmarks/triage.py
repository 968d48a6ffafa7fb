"""`findings` over 100 traces of 5 MB, against one."""

import shutil
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.measure import FOLDER, GLVIEWER, Result, cost_of, go_trace

COUNT = 100


def run():
    trace = go_trace("snapshot")
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        (folder := Path(scratch, "snapshots")).mkdir()
        for number in range(COUNT):
            shutil.copy(trace, folder / f"{number}.trace")
        for title, path in (("a folder", folder), ("a zip", shutil.make_archive(folder, "zip", folder))):
            alone = [cost_of(*GLVIEWER, "findings", trace) for _ in range(5)]
            seconds, megabytes = map(statistics.median, zip(*alone, strict=True))
            many = cost_of(*GLVIEWER, "findings", path)
            slower, larger = many.seconds / seconds, many.megabytes / megabytes
            figure = f"{many.seconds:.1f} s, {slower:.1f} times one trace's {seconds:.2f} s"
            yield Result(f"{COUNT} traces in {title}", figure, "at most 25 times", slower <= 25)
            figure = f"{many.megabytes:.0f} MB, {larger:.1f} times one trace's"
            yield Result("  their memory", figure, "at most 4 times", larger <= 4)
