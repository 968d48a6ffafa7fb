"""Font Awesome code points."""

OPEN, CLOSED = "\uf078", "\uf054"
PIN, WARNING, DISMISS, SEARCH, LINK = "\uf08d", "\uf071", "\uf00d", "\uf002", "\uf0c1"
FOLDER, FILE, UP, DOWN, ARROW_RIGHT = "\uf07b", "\uf15b", "\uf062", "\uf063", "\uf061"
ARROW_LEFT, UNFOLD_ALL, FOLD_ALL, EDIT, DELETE = "\uf060", "\uf103", "\uf102", "\uf304", "\uf1f8"
CHECK, INFO = "\uf00c", "\uf05a"
SQUARE, CODE, MAXIMISE, RESTORE = "\uf0c8", "\uf121", "\uf424", "\uf422"
LIVE, PAUSE = "\uf111", "\uf04c"
