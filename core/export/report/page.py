"""Fills the report's template. Every value is made printable, and then escaped."""

from collections.abc import Sequence

import jinja2
from markupsafe import Markup

from glviewer.core.analysis.wording import percent, source_line
from glviewer.core.base.text import printable, without_package_path
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.export.report.content import content_of
from glviewer.core.export.report.pictures import WIDTH
from glviewer.core.formats.catz.notes import Note
from glviewer.core.model.trace import Trace
from glviewer.core.source.finder import SourceFinder


def _shown(value: object) -> object:
    """Markup is what the template's own macros made."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def report(
    trace: Trace, title: str, notes: Sequence[Note], finder: SourceFinder | None, slowest: str | None = None
) -> bytes:
    """Without a `finder` it quotes no source. `slowest` names the task, region or request to explain."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "duration": format_duration,
        "percent": percent,
        "short": without_package_path,
        "source_line": source_line,
        "state": lambda category: category.name.lower().replace("_", " ").replace("gc", "GC"),
        "time": format_time,
    }
    content = content_of(trace, notes, finder, slowest)
    return environment.get_template("page.html").render(content, title=title, width=WIDTH).encode()
