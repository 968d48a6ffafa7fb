"""Draws the timeline's state."""
