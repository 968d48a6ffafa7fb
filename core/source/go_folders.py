"""Where Go keeps source on this machine."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)


class Module(NamedTuple):
    name: str
    root: Path


class GoFolders(NamedTuple):
    root: Path
    module_cache: Path


def module_around(folder: Path) -> Module | None:
    for root in (folder, *folder.parents):
        try:
            if (file := root / "go.mod").is_file() and (name := _MODULE.search(file.read_text("utf-8-sig", "replace"))):
                return Module(name[1], root)
        except OSError:
            continue
    return None


def go_folders() -> GoFolders:
    """As the environment says, else as `go` does, else Go's defaults."""
    root, cache = os.environ.get("GOROOT"), os.environ.get("GOMODCACHE")
    if not (root and cache):
        told_root, told_cache = _ask_go()
        root, cache = root or told_root, cache or told_cache
    workspace = os.environ.get("GOPATH", "").split(os.pathsep)[0] or os.path.expanduser("~/go")
    return GoFolders(Path(root or "/usr/local/go"), Path(cache or Path(workspace, "pkg", "mod")))


def _ask_go() -> tuple[str, str]:
    local = os.environ | {"GOTOOLCHAIN": "local"}  # Or it may download the release that a go.mod asks for.
    try:
        done = subprocess.run(["go", "env", "GOROOT", "GOMODCACHE"], capture_output=True, env=local, timeout=5)
        root, cache = os.fsdecode(done.stdout).splitlines()
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return "", ""
    return root, cache
