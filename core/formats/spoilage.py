"""Recognizes a trace that was handled as text on its way here. Read anyway, it would give wrong figures."""

import codecs
import re

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import counted
from glviewer.core.formats.mistakes import quoted

# How a Go trace, an eventlog, a .catz file and a gzip or zstd stream begin, and the last two once re-encoded.
_BEGINNING = re.compile(
    rb"(?P<go>go 1\.\d{1,4} trace\0)|hdrbhetb|PK\x03\x04|\x1f\x8b\x08|\x28\xb5\x2f\xfd"
    rb"|\x1f(?:\xef\xbf\xbd|\xc2\x8b|\?)\x08|\x28(?:\xef\xbf\xbd|\xc2\xb5)\x2f(?:\xef\xbf\xbd|\xc3\xbd)"
)
_CHUNK_SIZE = re.compile(rb"(?:\A|\r\n\r\n)([0-9a-fA-F]{1,8})(?:;[^\r\n]{0,200})?\r\n\Z")
_FIRST_ZIP_ENTRY = 128  # bytes, with room for what re-encoding adds
_FEWEST_LINE_ENDS = 3  # Fewer may be chance.
_FEWEST_RECODED = 8  # the same


def refuse_spoiled(head: bytes, text_skipped: int) -> None:
    """`head` is as much of the beginning as is at hand. A Go reader skips text within the first `text_skipped`."""
    found = _BEGINNING.search(head)
    if not found or b"\0" in head[: found.start()]:
        return
    if head.startswith(b"PK") and b"catz-" not in head[:_FIRST_ZIP_ENTRY]:  # Other zip archives may hold text.
        return
    text = head[: found.start()]
    body = head[found.start() :]
    if (chunk := _CHUNK_SIZE.search(text)) and body[int(chunk[1], 16) :][:2] in (b"\r\n", b"\r", b""):
        raise TraceError(
            "The trace is still in HTTP's chunked encoding, as `curl --raw` or a capture of the connection leaves it. "
            "Fetch it again with plain `curl -o FILE`."
        )
    if body.count(b"\r\n") == body.count(b"\n") >= _FEWEST_LINE_ENDS:
        raise TraceError(
            "The trace's line endings were changed to CRLF, as by a terminal or a transfer in text mode. Copy it "
            "again as binary: leave -t out of `kubectl exec`, `docker exec` or `ssh`, or use `kubectl cp` or `scp`."
        )
    if encoding := _text_encoding(body):
        raise TraceError(
            f"The trace was re-encoded as {encoding} text, which cannot be undone. Something on the way read it as a "
            "string, such as PowerShell's `>`, a log collector or `response.text`. Fetch it again as bytes, such as "
            "with `curl -o FILE`."
        )
    if text and not (found["go"] and found.end() + 3 <= text_skipped):
        raise TraceError(
            f"The trace comes after {counted(len(text), 'byte')} of text: {quoted(text.decode(errors='replace'))}. "
            f"Fetch it again without that, or cut it off with `tail -c +{len(text) + 1}`."
        )


def _text_encoding(body: bytes) -> str:
    """No sound trace is valid text: each format has runs of 0x80 or 0xFF from its first bytes on."""
    if body.isascii():
        return "ASCII" if b"??????\0" in body or b"??\0\0\0" in body or body.startswith(b"\x1f?") else ""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(body)
    except UnicodeDecodeError:
        return ""
    return "UTF-8" if len(text) - len(text.encode("ascii", "ignore")) >= _FEWEST_RECODED else ""
