"""Writes go_figures.json: what the pages of `go tool trace` say about our Go traces. Needs Go 1.26 on PATH.

Run it from the repository's root, as `python -m tests.traces.go_figures`, after recording the traces again.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.parse
import urllib.request

from tests.pprof_reader import read_profile
from tests.support import DEMO, ROOT, TRACES

FILES = (DEMO, *(TRACES / f"{name}.trace" for name in ("generations", "procs", "swarm")))
PAGES = {"net": "io", "sync": "block", "syscall": "syscall", "sched": "sched"}
FUNCTIONS = ("net/http.(*conn).serve", "main.(*shop).database")
REGIONS = ("reserve", "render")
FLAGS = ("stw", "stw|assist|sweep", "perProc|stw|assist|sweep", "stw|background|assist", "perProc|background|assist")


@contextlib.contextmanager
def serving(path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(page, **query):
        return opener.open(f"http://{address}/{page}?{urllib.parse.urlencode(query)}").read()

    command = ["go", "tool", "trace", f"-http={address}", path]
    server = subprocess.Popen(command, env=os.environ | {"BROWSER": "true"}, start_new_session=True)
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError):
                get("mmu")
                break
            time.sleep(0.2)
        yield get
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def figures(path):
    def totals(prefix="", **query):
        profiles = {kind: read_profile(get(prefix + page, raw=1, **query)) for kind, page in PAGES.items()}
        return {kind: sum(sample.values[1] for sample in found.samples) for kind, found in profiles.items()}

    def curve(flags):
        points = json.loads(get("mmu", mode="plot", flags=flags))["curve"][9::10]
        return {int(window): round(utilization, 5) for window, utilization in points if window >= 1000}

    with serving(path) as get:
        found = {"profiles": totals(), "mmu": {flags: curve(flags) for flags in FLAGS}}
        if path == DEMO:
            found["function"] = {name: totals(name=name) for name in FUNCTIONS}
            found["region"] = {name: totals("region", type=name) for name in REGIONS}
            by_leaf = found["sync_by_leaf"] = {}
            for sample in read_profile(get("block", raw=1)).samples:
                by_leaf[sample.stack[0][0]] = by_leaf.get(sample.stack[0][0], 0) + sample.values[1]
    return found


if __name__ == "__main__":
    found = {path.relative_to(ROOT).as_posix(): figures(path) for path in FILES}
    (TRACES / "go_figures.json").write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")
