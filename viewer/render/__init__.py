"""Uploads and draws; the only user of moderngl."""
