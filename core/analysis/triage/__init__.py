"""Many traces at once: a judgement of each, the worst first, and what they share."""
