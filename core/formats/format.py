"""What a format's folder tells the rest of the program."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from glviewer.core.base.progress import Progress
from glviewer.core.formats.held import Held
from glviewer.core.formats.reading import Reader, Request
from glviewer.core.formats.source import Source
from glviewer.core.formats.streams import Stream
from glviewer.core.model.meanings import Meanings
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category


@dataclass(frozen=True)
class Format:
    """A range is a start and an end in nanoseconds, or None for the trace's own. Writers return their warnings."""

    name: str
    magic: bytes  # a regular expression for a file's first bytes
    reader: Callable[[bytes, Request], Reader]  # with the first bytes, which are then pushed too
    cut: Callable[[Stream, BinaryIO, int | None, int | None], list[str]] | None = None
    # Of sources with their names. True aligns by the wall clock.
    merge: Callable[[Sequence[tuple[str, Source]], BinaryIO, bool], list[str]] | None = None
    follow: Callable[[int, int], Held] | None = None  # with the most nanoseconds and bytes to hold
    why_late: str = ""  # What is followed may be slow to come.
    renew: Callable[[Trace, Progress], Trace] | None = None  # corrects a trace that an earlier release saved
    tables: Mapping[str, str] = field(default_factory=dict)  # by name in `list`: a key of `catalog.named.OWN_TABLES`
    meanings: Meanings = field(default_factory=Meanings)
    how_to_record: Mapping[str, str] = field(default_factory=dict)  # for what a trace may lack, such as "regions"
    column_names: Mapping[str, str] = field(default_factory=dict)  # its own, for columns that all formats share
    phrases: Mapping[Category, str] = field(default_factory=dict)  # its own, to complete "time ..."


def on_first_call(target: str) -> Callable[..., Any]:
    """The function `module:name`, imported when it is needed: a file loads only its own format's kernels."""
    return lambda *arguments: pkgutil.resolve_name(target)(*arguments)
