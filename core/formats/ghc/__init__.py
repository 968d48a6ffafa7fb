"""GHC eventlogs."""
