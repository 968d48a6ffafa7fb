"""The timeline: `state/`, then `paint/` and `input/`, which `timeline.py` wires together."""
