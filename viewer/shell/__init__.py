"""The windows, their bars and dialogs, and the list of features."""
