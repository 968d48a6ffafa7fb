"""Indexed queries, quick enough to run in every frame."""
