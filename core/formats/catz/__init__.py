"""The .catz format: a trace and the work done on it."""

from glviewer.core.formats.format import Format, on_first_call

FORMAT = Format(name="catz", magic=rb"PK\x03\x04", reader=on_first_call(f"{__name__}.reader:open_reader"))
