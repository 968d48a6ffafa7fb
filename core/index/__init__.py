"""Searches and sums over spans, wake-ups and stacks."""
