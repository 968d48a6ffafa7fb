"""glviewer compile"""

import argparse
import sys
import time

from glviewer.core.base.errors import TraceError
from glviewer.core.base.jit.building import all_kernels, build
from glviewer.core.base.jit.folders import cache_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", metavar="N", type=int, help="processes; by default one for each core, up to 8")


def run(arguments: argparse.Namespace) -> None:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise TraceError("--jobs must be at least 1.")
    began, kernels = time.monotonic(), all_kernels()
    missing = [each for each in kernels if not each.is_built()]
    if not missing:
        print(f"All {len(kernels)} kernels are already built.")
        return
    for done, _ in enumerate(build(missing, arguments.jobs), 1):
        if sys.stderr.isatty():
            print(f"Compiling: {done} of {len(missing)}", end="\r", file=sys.stderr, flush=True)
    print(f"Built {len(missing)} of {len(kernels)} kernels in {time.monotonic() - began:.0f} s, into {cache_root()}.")
