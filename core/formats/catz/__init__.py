"""The .catz format: a trace and the work done on it."""
