"""Turns the mouse into changes of the timeline's state, and into commands."""
