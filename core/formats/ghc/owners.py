"""Whose code a cost centre is."""

from glviewer.core.model.vocabulary import Owner


def owner_of(function: str, file: str) -> Owner:
    """An eventlog names no packages, so a dependency counts as the user's."""
    if file == "<built-in>":
        return Owner.PLUMBING
    return Owner.LIBRARY if function.startswith("GHC.") or file.startswith("libraries/") else Owner.OWN
