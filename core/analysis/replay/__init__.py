"""Replays what a trace recorded with a change, to predict what that would save."""
