"""What bounds a program: the latency of its requests, or the wall time of its run."""
