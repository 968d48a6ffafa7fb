"""Go runtime execution traces."""
