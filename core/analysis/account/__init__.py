"""The account: critical paths, summed so that every nanosecond is in one entry, and grouped by what bounds them."""
