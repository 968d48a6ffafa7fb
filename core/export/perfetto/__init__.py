"""Writes a trace in Perfetto's protocol buffer format, as track events."""
