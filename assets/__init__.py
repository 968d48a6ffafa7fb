"""Data files: the demo trace and the icon."""
