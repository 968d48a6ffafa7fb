"""Finds what the user names, by any form in which glviewer prints it."""

from collections.abc import Collection
from difflib import get_close_matches
from itertools import islice

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable, short_function, without_package_path, without_receiver

_FORMS_OF_ANY_TEXT = (str, printable)
_FORMS = (*_FORMS_OF_ANY_TEXT, without_package_path, without_receiver, short_function)  # the fullest first
_MOST_COMPARED = 10_000
_MOST_OFFERED = 5


def full_name(name: str, known: Collection[str], are_functions: bool = True) -> str | None:
    """The one of `known` that is printed as `name`. Raises `TraceError` if several are."""
    for form in _FORMS if are_functions else _FORMS_OF_ANY_TEXT:
        fitting = [each for each in known if form(each) == name]
        if len(fitting) > 1:
            raise TraceError(f"{name!r} may mean any of: {', '.join(map(printable, fitting[:_MOST_OFFERED]))}.")
        if fitting:
            return fitting[0]
    return None


def nearest_names(name: str, known: Collection[str]) -> str:
    """A list to offer in a message."""
    nearest = get_close_matches(name, list(islice(known, _MOST_COMPARED)), _MOST_OFFERED, cutoff=0)
    return ", ".join(map(printable, nearest)) or "none"
