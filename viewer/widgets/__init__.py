"""Pieces of interface that take a `Style` and plain data, and know no window."""
