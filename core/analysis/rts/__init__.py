"""What the runtime of GHC reports about itself: collections, heap censuses, sparks, and the figures of `+RTS -s`."""
