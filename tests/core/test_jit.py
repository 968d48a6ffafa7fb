"""The cache of compiled code."""

import os

from glviewer.core import jit


def folders_for(monkeypatch, tmp_path, **sources):
    """The cache folder of each module in a made-up core."""
    monkeypatch.setattr(jit, "_CORE", tmp_path / "core")
    monkeypatch.setattr(jit, "_read", jit._read.__wrapped__ if hasattr(jit._read, "cache_clear") else jit._read)
    monkeypatch.setenv("GLVIEWER_CACHE", str(tmp_path))
    paths = [tmp_path / "core" / f"{name.replace('_', '/')}.py" for name in sources]
    for path, text in zip(paths, sources.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return [jit._cache_folder.__wrapped__(path) for path in paths]


def test_an_edit_changes_the_folder_of_what_imports_it_and_no_other(monkeypatch, tmp_path):
    rest = {
        "user": "from glviewer.core.go import middle",
        "go_middle": "from glviewer.core.limit import N",
        "other": "",
    }
    before, after = (folders_for(monkeypatch, tmp_path, limit=f"N = {value}", **rest) for value in (1, 2))
    assert [one == other for one, other in zip(before, after, strict=True)] == [False, False, False, True]


def test_only_old_versions_of_the_same_module_are_dropped(monkeypatch, tmp_path):
    old = folders_for(monkeypatch, tmp_path, go_spans="1", ghc_spans="2")
    for folder in old:
        folder.mkdir(parents=True)
        os.utime(folder, (0, 0))
    folders_for(monkeypatch, tmp_path, go_spans="3")
    assert [folder.exists() for folder in old] == [False, True]
