"""Where the viewer keeps the user's things. GLVIEWER_HOME moves them all into one folder."""

import os
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return Path(os.environ.get("GLVIEWER_HOME") or platformdirs.user_config_dir("glviewer", appauthor=False))


def state_folder() -> Path:
    return Path(os.environ.get("GLVIEWER_HOME") or platformdirs.user_state_dir("glviewer", appauthor=False))
