"""The readers and writers. Each folder describes itself with one `Format`."""
