"""One folder for each capability. shell/features.py lists them; none imports another."""
