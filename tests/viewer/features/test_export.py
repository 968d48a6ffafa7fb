import pytest

from glviewer.core import TraceError
from tests.support import DEMO, glviewer


def test_a_report_has_unsaved_notes_and_perfetto_gets_the_range(app, tmp_path):
    page, ours, theirs = tmp_path / "a page.html", tmp_path / "window.pftrace", tmp_path / "convert.pftrace"
    app.do("annotate 5ms look <here>", f'export report "{page}"', "range 20ms 24ms", f"export perfetto {ours}")
    assert "look &lt;here&gt;" in page.read_text(encoding="utf-8")
    glviewer("convert", DEMO, theirs, "--from", "20ms", "--to", "24ms")
    assert ours.read_bytes() == theirs.read_bytes()
    with pytest.raises(TraceError, match="the trace being read"):
        app.do(f"export report {DEMO}")
