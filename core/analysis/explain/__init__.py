"""Why an interval took as long as it did: its critical path and the causes along it."""
