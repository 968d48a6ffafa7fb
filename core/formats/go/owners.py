"""Whose code a Go function is. No list of packages is needed, as import paths and the paths of the files tell."""

from collections.abc import Sequence

from glviewer.core.base.text import package_of
from glviewer.core.formats.go.pattern_table import PLUMBING
from glviewer.core.model.vocabulary import Owner


def owners_of(functions: Sequence[str], files: Sequence[str]) -> list[Owner]:
    """An import path with no domain is the standard library's, unless its module holds the main package."""
    places = list(zip(functions, files, strict=True))
    mains = (file for function, file in places if function.startswith("main.") or file.endswith("_test.go"))
    main_files = {file for file in mains if "/" in file.removeprefix("./")}
    of_runtime = (file for function, file in places if function.startswith("runtime.") and "runtime/" in file)
    goroot = next(of_runtime, "").rpartition("runtime/")[0]  # It is empty with -trimpath.
    return [_owner(function, file, main_files, goroot) for function, file in places]


def _owner(function: str, file: str, main_files: set[str], goroot: str) -> Owner:
    is_assembly = "." not in function and file.endswith(".s")
    is_cgo_stub = "._Cfunc_" in function or "._C2func_" in function
    if not function or is_assembly or is_cgo_stub or f"{function}\n".startswith(PLUMBING):
        return Owner.PLUMBING
    if function.startswith("main.") or file.endswith("_test.go"):
        return Owner.OWN
    module, *folders = package_of(function).split("/")
    if "." not in module and "@v" not in file:
        root = file.rsplit("/", len(folders) + 1)[0] + "/"
        is_own = any(main.startswith(root) for main in main_files) if main_files else not file.startswith(goroot)
        if not is_own:
            return Owner.LIBRARY
    return Owner.DEPENDENCY if "@v" in file or "vendor/" in file else Owner.OWN
