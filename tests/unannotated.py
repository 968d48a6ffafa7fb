"""Programs with no tasks or regions, and one planted cause or none."""

import json

from tests.support import TRACES, cached_load

FOLDER = TRACES / "unannotated"
TRUTHS = json.loads((FOLDER / "truths.json").read_text())
FAULTY = [name for name, truth in TRUTHS.items() if truth["kind"] != "healthy"]
HEALTHY = [name for name in TRUTHS if name not in FAULTY]


def path_of(name):
    return FOLDER / f"{name}.trace.zst"


def program(name):
    return cached_load(path_of(name))
