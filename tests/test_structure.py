"""The import direction, and the packaging."""

import re
import subprocess
import sys

from tests.support import DEMO, ROOT


def files_matching(folder, pattern):
    found = (path for path in (ROOT / folder).rglob("*.py") if re.search(pattern, path.read_text(), re.MULTILINE))
    return sorted(path.relative_to(ROOT).as_posix() for path in found)


def importers(folder, modules):
    return files_matching(folder, rf"^\s*(from|import) ({modules})\b")


def test_glfw_and_numba_are_each_set_up_in_one_place():
    assert importers("viewer", "glfw") == ["viewer/platform/gui.py"]
    assert {path.rpartition("/")[0] for path in importers("core", "numba")} == {"core/base/jit"}
    assert importers("core", r"numba\.core") + importers("viewer", "numba") == ["core/base/jit/__init__.py"]
    assert files_matching("core", r"_nrt\b") == ["core/base/jit/__init__.py"]


def test_imguis_private_interface_is_used_in_one_place():
    assert files_matching("viewer", r"imgui\.internal\b|get_current_context") == ["viewer/platform/internals.py"]


def test_a_feature_uses_only_what_its_context_offers():
    assert files_matching("viewer/features", r"(context|timeline)\._") == []


def test_the_window_never_asks_which_format_it_shows():
    asking = files_matching("viewer", r"\.format (==|!=|in) |formats\.(go|ghc)\b")
    assert [path for path in asking if not path.startswith("viewer/cli/")] == []


def test_nothing_is_unpickled_or_evaluated():
    for folder in ("core", "viewer"):
        assert (
            files_matching(folder, r"import pickle|allow_pickle=True|\b(eval|exec)\(|connection\.(recv|send)\(") == []
        )


def test_the_window_can_appear_before_numba_has_loaded():
    modules = ", ".join(f"glviewer.viewer.{name}" for name in ("platform.desktop", "shell.main_loop", "shell.remote"))
    code = f"import sys, {modules}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_script_needs_no_window_libraries():
    code = (
        "import sys, glviewer.core as core; trace = core.load(sys.argv[1]);"
        "[getattr(core, name) for name in core.__all__];"
        "print(core.summary(trace)['logs'], {'moderngl', 'imgui_bundle', 'glfw'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code, DEMO], capture_output=True, text=True).stdout == "600 set()\n"
