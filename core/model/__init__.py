"""The columnar, format-neutral trace, and the parts that readers build it with."""
