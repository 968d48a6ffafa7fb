"""Time by stack, and flame trees of it."""
