"""Reads a Go trace of any version."""

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.formats.go.batches import scan
from glviewer.core.formats.go.build import EventSource, build_trace
from glviewer.core.formats.go.flaws import NO_EVENTS
from glviewer.core.formats.go.generations import Generation, covering, find_generations
from glviewer.core.formats.go.header import Header, read_header
from glviewer.core.formats.memory import require_memory
from glviewer.core.formats.source import Source, Window
from glviewer.core.model.trace import Damage, Trace

_LEAST_MEMORY_PER_BYTE = 4
_LOAD_LESS = "Load a shorter part with --from and --to."


def read(source: Source, start: int | None, end: int | None, progress: Progress) -> Trace:
    header = read_header(source.head)
    warnings = [Damage(text) for text in header.warnings]
    if not start and end is None:
        cure = "Load a part of it with --from and --to." if header.is_legacy else ""
        require_memory(_LEAST_MEMORY_PER_BYTE * source.size, cure)
    # Each decoder is imported only for its own format.
    decoder: EventSource
    if header.is_legacy:
        from glviewer.core.formats.go.legacy.decode import LegacyDecoder

        decoder = LegacyDecoder(source, header, max(start or 0, 0), end, warnings, progress)
        require_memory(_LEAST_MEMORY_PER_BYTE * decoder.size, _LOAD_LESS)
    else:
        from glviewer.core.formats.go.decode import Decoder

        decoder = Decoder(source, _generations_to_load(source, header, start, end, warnings, progress), warnings)
    return build_trace(decoder, header.releases, warnings, progress)


def _generations_to_load(
    source: Source, header: Header, start: int | None, end: int | None, warnings: list[Damage], progress: Progress
) -> list[Generation]:
    window = Window(source)

    def look(at: int, size: int) -> memoryview:
        progress.report(at / source.size, "Finding generations")
        return window.look(at, size)

    found = find_generations(scan(look, header.end), warnings, lambda raw: None)
    generations: list[Generation] = []
    size = 0
    for generation, _ in covering(((each, None) for each in found), start, end):
        if not generation.is_stub:
            generations.append(generation)
            size += generation.size
            if start or end is not None:
                require_memory(_LEAST_MEMORY_PER_BYTE * size, _LOAD_LESS)
        else:  # That alone is no flaw.
            warnings += (Damage(f"Generation {generation.number} has no events: {text}.") for text in generation.flaws)
    if not any(each.has_events or not each.flaws for each in generations):
        raise TraceError(NO_EVENTS)
    return generations
