"""Gets traces from running programs: over HTTP, through a pipe, or from a file that is being written."""
