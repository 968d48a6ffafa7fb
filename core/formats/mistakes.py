"""Says what a file that is no trace is instead, and how to get the trace."""

import re

from glviewer.core.base.text import printable

_LONGEST_QUOTE = 200
_RECORD = "Record one with `go test -trace`, runtime/trace or /debug/pprof/trace"
_PACKED = {
    b"\x04\x22\x4d\x18": "compressed with lz4",
    b"7z\xbc\xaf\x27\x1c": "a 7-Zip archive",
}
_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\0")
# A profile opens with its sample types, two small string numbers each. Go's CPU profiler writes the time first.
_PPROF = re.compile(rb"(\x48[\x80-\xff]{7,9}[\0-\x7f])?(\x0a|\x5a)\x04\x08[\x01-\x7f]\x10[\x01-\x7f]")


def diagnose(head: bytes) -> str:
    """The cause and the cure, from the file's first bytes."""
    if not head:
        return (
            "The file is empty. The program may have ended before it wrote anything, or the download failed. "
            "In Go, call trace.Stop before exiting."
        )
    encoding = "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = head.decode(encoding, errors="replace")
    if head.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")) and re.match(r"go 1\.\d+ trace|hdrb|\x1f", text):
        return (
            f"The trace was rewritten as {encoding.removesuffix('-sig').upper()} text, as PowerShell's `>` does, which "
            "cannot be undone. Fetch it again with `curl.exe -o FILE` or `Invoke-WebRequest -OutFile FILE`."
        )
    if _PPROF.match(head):
        return f"This is a pprof profile, not an execution trace. Open it with `go tool pprof`. {_RECORD}."
    packing = next((name for magic, name in _PACKED.items() if head.startswith(magic)), None)
    if packing or head[257:262] == b"ustar":
        return f"This is {packing or 'a tar archive'}. Unpack it first."
    if head.startswith(_PROGRAMS):
        return f"This is a program, not its trace. {_RECORD}, or run a Haskell program with +RTS -l."
    if len(re.findall("[\0-\x08\x0e-\x1a\ufffd]", text)) * 20 <= len(text) and text.strip():
        return _diagnose_text(text.strip())
    return f"This is not a Go trace, a GHC eventlog or a .catz file: it begins with the bytes {head[:8].hex(' ')}."


def _diagnose_text(text: str) -> str:
    if re.match(r"(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|!--|a href)", text, re.IGNORECASE):
        title = re.search(r"<title[^>]*>([^<]+)", text, re.IGNORECASE)
        return (
            f"This is an HTML page{f' titled {quoted(title[1])}' if title else ''}, not a trace. The server may want "
            "a login, or the address is wrong: Go serves traces at /debug/pprof/trace?seconds=5."
        )
    if '"traceEvents"' in text:
        return "This is a JSON trace in Chrome's format, which Perfetto opens. Give the original binary trace instead."
    return (
        f"This is text, not a trace: {quoted(text)}. "
        "If a server sent it in place of the trace, fix what it says and fetch the trace again."
    )


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{printable(text[:_LONGEST_QUOTE])}{"..." * (len(text) > _LONGEST_QUOTE)}"'
