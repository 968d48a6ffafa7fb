"""Analyses of a whole trace. They may take a while, so the viewer runs them as jobs."""
