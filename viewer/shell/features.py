"""The one list of features."""

import functools
import gc
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glviewer.viewer.toolkit.context import Feature

# Folders of viewer/features/, in the order of their entries in context menus, tooltips and the menu bar.
FEATURES = (
    "details",
    "navigation",
    "loading",
    "metadata",
    "mmu",
    "explain",
    "similar",
    "profiles",
    "source",
    "filters",
    "findings",
    "locks",
    "whatif",
    "rows",
    "display",
    "requests",
    "notes",
    "copying",
    "clock",
    "compare",
    "functions",
    "latency",
    "utilization",
    "rts",
    "heap",
    "sparks",
    "tables",
    "sql",
    "saving",
    "live",
    "trigger",
    "export",
    "warnings",
)

_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Collecting so many takes a small part of a frame.


def load_features() -> "list[Feature]":
    """By name, so that a window can appear before they and numba are imported."""
    features = [import_module(f"glviewer.viewer.features.{name}").FEATURE for name in FEATURES]
    _set_imports_aside()
    return features


@functools.cache
def _set_imports_aside() -> None:
    """They stay, and a collection over them would stop every thread for a tenth of a second."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
