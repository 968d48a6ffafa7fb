"""Finds a frame's file on this machine, though the trace comes from another or from a `-trimpath` build."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.model.symbols import Frame
from glviewer.core.source.definitions import definition_of
from glviewer.core.source.files import LANGUAGES, SourceFile, read_source
from glviewer.core.source.go_folders import GoFolders, Module, go_folders, module_around

_LONGEST_PATH = 4096
_MOST_FOLDERS = 40
_ROOTED = re.compile(r"/|\w:")  # on any system
_VERSION = re.compile(r"@v[^/]*")


class Place(NamedTuple):
    where: str  # for people: "the module cache"
    path: Path
    is_guess: bool = False  # Only the end of its path agrees, so the file has to hold the frame's function.


class SourceMissing(TraceError):
    def __init__(self, headline: str, places: Sequence[str] = ()) -> None:
        self.headline, self.places = printable(headline), list(map(printable, places))
        super().__init__(f"{self.headline} Looked for {'; '.join(self.places)}." if places else self.headline)


class SourceFinder:
    def __init__(self, near: Sequence[Path], mapped: Mapping[str, str] | None = None) -> None:
        """It looks `near` some folders, such as the trace's, and the current one. `mapped` replaces starts of paths."""
        self._near = list(dict.fromkeys(folder.absolute() for folder in (*near, Path())))
        self._mapped = dict(mapped or {})

    def read(self, frame: Frame) -> SourceFile:
        """Raises `SourceMissing`, which says where it looked. The file may have changed since: see `mismatch`."""
        name = _with_slashes(frame.file)
        if PurePosixPath(name).suffix not in LANGUAGES or len(name) > _LONGEST_PATH:
            what = f"{name[:200]}, which is not a source file" if name else "no file"
            raise SourceMissing(f"The trace names {what} for {frame.function[:200] or 'this frame'}.")
        tried: dict[Path, str] = {}
        other_version = None
        for where, path, is_guess in self._places(name):
            if path in tried:
                continue
            try:
                file = read_source(path)
                objection = file.mismatch(frame) if file else ""
                if file and is_guess and not objection and not definition_of(frame, file):
                    objection = f"It is not shown to hold {frame.function[:200]}"
            except TraceError as error:
                file, objection = None, str(error)
            if file and not objection:
                return file
            if file and not is_guess:
                other_version = other_version or file
            elif objection:
                tried[path] = f"{path} ({where}), but {objection[0].lower()}{objection[1:]}"
            elif not is_guess:
                tried[path] = f"{path} ({where})"
        if other_version:
            return other_version
        guesses = [f"any end of the path under {folder}" for folder in self._roots]
        raise SourceMissing(f"{name} was not found.", [*tried.values(), *guesses])

    @cached_property
    def _modules(self) -> list[Module]:
        return list(dict.fromkeys(filter(None, map(module_around, self._near))))

    @cached_property
    def _roots(self) -> list[Path]:
        return list(dict.fromkeys([*(module.root for module in self._modules), *self._near]))

    @cached_property
    def _go(self) -> GoFolders:
        return go_folders()

    def _places(self, name: str) -> Iterator[Place]:
        """The most certain first."""
        for start in sorted(self._mapped, key=len, reverse=True):
            if (rest := _after(_with_slashes(start), name)) is not None:
                yield Place("a mapped folder", Path(self._mapped[start]).expanduser() / rest)
        if Path(name).is_absolute() and not name.startswith("//"):  # That would reach out to a host on Windows.
            yield Place("as recorded", Path(name))
        versioned = name.rpartition("/pkg/mod/")[2] if _VERSION.search(name) else ""
        if versioned and not _ROOTED.match(versioned):
            escaped = re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", versioned.rpartition("@")[0])
            yield Place("the module cache", self._go.module_cache / f"{escaped}@{versioned.rpartition('@')[2]}")
        imported = re.sub("!([a-z])", lambda letter: letter[1].upper(), _VERSION.sub("", versioned or name, count=1))
        for module in self._modules:
            if (rest := _after(module.name, imported)) is not None:
                yield Place("the current module", module.root / rest)
            elif versioned and not _ROOTED.match(imported):
                yield Place("vendored", module.root / "vendor" / imported)
        if not _ROOTED.match(name) and not versioned:
            yield from (Place("nearby", folder / name) for folder in self._near)
        if not name.endswith(("hs", ".cmm")):
            library = name.rpartition("/src/")[2] if _ROOTED.match(name) else name.removeprefix("$GOROOT/src/")
            if re.match(r"\w+/", library):
                yield Place("GOROOT", self._go.root / "src" / library)
        # One name in common says little of a dependency's file: most packages have a server.go.
        endings = _endings(name)[: -1 if versioned else None]
        yield from (Place("nearby", root / ending, is_guess=True) for ending in endings for root in self._roots)


def mapping_for(recorded: str, chosen: Path) -> tuple[str, str]:
    """The start of a recorded path and the folder that replaces it, given the file or any folder above it."""
    name, chosen = _with_slashes(recorded), chosen.absolute()
    for ending in _endings(name):
        parts = PurePosixPath(ending).parts
        if chosen.is_dir() and (chosen / ending).is_file():
            folder = chosen
        elif chosen.is_file() and chosen.parts[-len(parts) :] == parts:
            folder = chosen.parents[len(parts) - 1]
        else:
            continue
        # Two spellings of one start, so that the standard library and a lone file can each have a folder.
        bare = "/" if name.startswith("/") else "" if "/" in name else "."
        return name.removesuffix(ending).rstrip("/") or bare, str(folder)
    wanted = printable(name.rpartition("/")[2])
    raise TraceError(f"{chosen} is neither {wanted} nor a folder in which an end of {printable(name)} exists.")


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


def _after(start: str, name: str) -> str | None:
    """The rest of a path that starts with these folders. Every relative path starts with `.`."""
    if start in (".", ""):
        return None if _ROOTED.match(name) else name
    start = start.rstrip("/") + "/"
    return name.removeprefix(start).lstrip("/") if name.startswith(start) else None


def _endings(name: str) -> list[str]:
    """`a/b/c.go`, `b/c.go` and `c.go`."""
    parts = [part for part in name.rpartition(":")[2].rpartition("../")[2].split("/") if part][-_MOST_FOLDERS:]
    return ["/".join(parts[first:]) for first in range(len(parts))]
