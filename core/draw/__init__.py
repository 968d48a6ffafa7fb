"""The work for one frame: level of detail, picking, flame lanes and row order."""
