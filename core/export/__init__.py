"""Writes what the analyses found in the formats of other tools."""
