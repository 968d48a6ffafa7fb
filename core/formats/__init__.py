"""The readers and writers. Each folder describes itself with one `Format`.

A file may hold anything, so no length or ID in it may size an allocation unchecked. `tests/fuzz.py` tries that.
"""
