"""Libraries that only an extra installs."""

from importlib import import_module
from typing import Any

from glviewer.core.base.errors import TraceError


def require(module: str, purpose: str, extra: str) -> Any:
    """The package of `module`, with that module imported. Without it, the error has the line that installs it."""
    package = module.partition(".")[0]
    try:
        found = import_module(package)
        import_module(module)
    except ImportError:
        raise TraceError(f"{purpose} needs {package}. Install it with: pip install 'glviewer[{extra}]'") from None
    return found
