"""The window's chrome and the widgets that panels share."""
