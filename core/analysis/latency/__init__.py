"""Durations of tasks and regions, and the time of groups of actors."""
