"""Throws seeded random input and commands at windows on several traces, and watches for errors and growth.

python -m tests.soak [STEPS [SEED]]
"""

import ctypes
import faulthandler
import gc
import os
import random
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.settings import OPTIONS, Settings
from glviewer.viewer.shell.features import load_features
from tests.driver import Driver
from tests.support import DEMO, TRACES

FILES = (DEMO, TRACES / "workers.eventlog", TRACES / "second.trace", TRACES / "swarm.trace")
SIZE = 1100, 700
LONGEST_STEP = 120  # seconds; one may have to compile
# Ctrl is only held for the mouse: with keys it would quit, save over files or open dialogs on the user's folders.
KEYS = [*"acdefghimnoqstwxyz", "space", "escape", "enter", "home", "end", "page_down", "up_arrow", "down_arrow", "tab"]
KEYS += [*"j=[]", *(f"shift+{side}_arrow" for side in ("left", "right", "up", "down"))]
LEFT_OUT = (
    "quit",
    "file open",
    "file demo",
    "file record",
    "file live",
    "source edit",
    "index clear",
    "window new",
    "window close",
    "screenshot",
    "save",
    "save-as",
    "profile save",
    "compare",
)
PANELS = [panel.name for feature in load_features() for panel in feature.panels]
FILTERS = (
    'function ~ "main"',
    "state = running and duration > 20us",
    'name = "checkout"',
    "id < 30",
    "not (",
    "main",
    "",
)


class Usage(NamedTuple):
    megabytes: float
    python_objects: int
    gl_objects: int


class Soak:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.driver = Driver(DEMO, SIZE)
        self.faults = []
        self._recent = []

    def run(self, steps):
        for _ in range(steps):
            app = self.driver.app
            app.focus(self.random.choice(app.windows))
            self.random.choices((self._point, self._key, self._command, self._change_windows), (50, 18, 30, 2))[0]()
            if not app.open_windows:
                app.open(DEMO)
            app.settle()
            if self.random.random() < 0.1:
                app.focused.frame()
            for window in app.windows:
                for text in (window.error, *window.panels.failures.values()):
                    if text and text.startswith("Internal error"):
                        self.faults.append((text, self._recent[-3:]))
                window.error = None
                window.panels.failures.clear()

    def _point(self):
        chance, driver = self.random, self.driver
        start, end = ((chance.randrange(SIZE[0]), chance.randrange(30, SIZE[1])) for _ in range(2))
        modifier, button = chance.choice((None, None, "ctrl", "shift")), chance.choice((0, 0, 0, 1, 2))
        kind = chance.choice(("move", "wheel", "click", "drag"))
        self._recent.append((kind, start, end, modifier, button))
        if kind == "click":
            driver.click(*start, button, modifier, double=chance.random() < 0.2)
        elif kind == "drag":
            driver.drag(start, end, button, modifier)
        else:
            driver.move(*start)
            driver.wheel(chance.uniform(-9, 9) * (kind == "wheel"), modifier)

    def _key(self):
        self._recent.append(key := self.random.choice([*KEYS, "escape", "escape", "/", ",", "?", "李##%s"]))
        (self.driver.press if hasattr(imgui.Key, key.removeprefix("shift+")) else self.driver.type)(key)

    def _command(self):
        commands = self.driver.app.session.commands.by_name
        command = commands[self.random.choice(sorted(commands.keys() - LEFT_OUT))]
        words = [self._word(word) for word in command.usage.split() if "[" not in word or self.random.random() < 0.7]
        self._recent.append(line := " ".join([command.name, *words]))
        try:
            self.driver.window.run(line)
        except TraceError:
            pass
        except Exception as error:
            self.faults.append((repr(error), line))

    def _word(self, usage):
        chance, trace = self.random, self.driver.window.trace
        word = chance.choice(usage.strip("[].").split("|"))
        if chance.random() < 0.03:
            return chance.choice(("-1", "nan", "9" * 30, "g", "\0", "1e9", "\ud800"))
        choices = {
            "ROW": [trace.row_name(chance.randrange(len(trace.rows.id)))],
            "TIME": [str(chance.randint(trace.start, trace.end))],
            "NAME": [*PANELS, *OPTIONS, "checkout", "step", "order"],
            "VALUE": ["on", "off", "light", "dark", "exact", "1", "1.5", "roam"],
            "GROUP": [kind.title for kind in trace.row_kinds],
            "EXPR": FILTERS,
        }
        word = {"OTHER": "ROW", "FIRST_ROW": "ROW", "LAST_ROW": "ROW", "START": "TIME", "END": "TIME"}.get(word, word)
        return word if word.islower() else chance.choice(choices.get(word, ("0.5", "2", "-0.3", "300", "checkout")))

    def _change_windows(self):
        app = self.driver.app
        if len(app.windows) > self.random.choice((1, 2)):
            self.driver.window.close(force=True)
        elif self.random.random() < 0.5:
            self.driver.window.run("window new")
        else:
            app.open(self.random.choice(FILES))

    def usage(self):
        """Measured with one fresh window, so that only what leaked can differ."""
        app = self.driver.app
        app.session.settings_file.settings = Settings()
        app.open(DEMO)
        while len(app.windows) > 1:
            app.windows[0].close(force=True)
            app.step(paint=False)
        app.settle()
        while app.jobs.running:
            app.jobs.deliver(wait=0.1)
        app.focused.frame()
        self._recent.clear()
        gc.collect()
        objects = gc.get_objects()
        of_gl = sum(type(each).__module__ == "moderngl" for each in objects)
        if sys.platform == "linux":
            getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # glibc keeps freed memory until it is asked.
        statm = Path("/proc/self/statm")
        pages = int(statm.read_text().split()[1]) if statm.exists() else 0
        return Usage(pages * 4096 / 1e6, len(objects), of_gl)


def main(steps=10_000, seed=1):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GLVIEWER_HOME"] = folder
        os.chdir(folder)
        soak = Soak(seed)
        for part in range(1, 6):
            for _ in range(steps // 5):
                faulthandler.dump_traceback_later(LONGEST_STEP, exit=True)  # A window that never comes to rest.
                soak.run(1)
            print(f"after {part * steps // 5:,} steps: {soak.usage()}, {len(soak.faults)} faults", flush=True)
    print(*soak.faults[:20], sep="\n")
    return bool(soak.faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
