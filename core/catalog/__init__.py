"""The named tables of `list` and the panels."""
