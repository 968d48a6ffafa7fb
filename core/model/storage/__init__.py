"""Where a trace's columns live: in memory, or above the memory budget in mapped files."""
