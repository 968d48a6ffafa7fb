"""Read and analyse traces without a window.

The names in `__all__` are the public API, which later releases keep working. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glviewer.core.analysis.summary import summary
    from glviewer.core.api import compare, explain, findings, predict, profile
    from glviewer.core.base.errors import TraceError
    from glviewer.core.catalog.named import table
    from glviewer.core.formats.loading import load
    from glviewer.core.model.trace import Trace

__all__ = [
    "Trace",
    "TraceError",
    "compare",
    "explain",
    "findings",
    "load",
    "predict",
    "profile",
    "summary",
    "table",
]

_HOMES = {
    "Trace": "model.trace",
    "TraceError": "base.errors",
    "compare": "api",
    "explain": "api",
    "findings": "api",
    "load": "formats.loading",
    "predict": "api",
    "profile": "api",
    "summary": "analysis.summary",
    "table": "catalog.named",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the window can appear before numba has loaded.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
