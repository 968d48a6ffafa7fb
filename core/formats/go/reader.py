"""Reads a Go trace of any version."""

from glviewer.core.errors import TraceError
from glviewer.core.formats.go.batches import scan
from glviewer.core.formats.go.build import build_trace, counter_resolution
from glviewer.core.formats.go.flaws import NO_EVENTS
from glviewer.core.formats.go.generations import Generation, covering, find_generations
from glviewer.core.formats.go.header import Header, read_header
from glviewer.core.formats.memory import require_memory
from glviewer.core.formats.source import Source
from glviewer.core.model.trace import Damage, Trace
from glviewer.core.progress import Progress

_LEAST_MEMORY_PER_BYTE = 4
_RELEASE_STEP = 32 << 20


def read(source: Source, start: int | None, end: int | None, progress: Progress) -> Trace:
    header = read_header(source.head)
    warnings = [Damage(text) for text in header.warnings]
    if not start and end is None:
        cure = "Load a part of it with --from and --to." if header.is_legacy else ""
        require_memory(_LEAST_MEMORY_PER_BYTE * len(source.data), cure)
    # Each decoder is imported only for its own format.
    if header.is_legacy:
        from glviewer.core.formats.go.legacy.decode import LegacyDecoder

        decoder = LegacyDecoder(source, header, max(start or 0, 0), end, warnings, progress)
        require_memory(_LEAST_MEMORY_PER_BYTE * decoder.size, "Load a shorter part with --from and --to.")
        resolution = counter_resolution(decoder.size, decoder.end - decoder.start)
        return build_trace(decoder, f"Go 1.{header.minor}", decoder.start, resolution, warnings, progress)
    from glviewer.core.formats.go.decode import Decoder

    generations = _generations_to_load(source, header, start, end, warnings, progress)
    start = generations[0].start
    resolution = counter_resolution(sum(each.size for each in generations), generations[-1].end - start)
    return build_trace(
        Decoder(source, generations, warnings), f"Go 1.{header.minor}", start, resolution, warnings, progress
    )


def _generations_to_load(
    source: Source, header: Header, start: int | None, end: int | None, warnings: list[Damage], progress: Progress
) -> list[Generation]:
    whole, released = memoryview(source.data.data), 0

    def look(at: int, size: int) -> memoryview:
        nonlocal released
        progress.report(at / len(whole), "Finding generations")
        if at > released + _RELEASE_STEP:
            source.release(released := at)
        return whole[at : at + size]

    found = find_generations(scan(look, header.end), warnings, lambda raw: None)
    generations: list[Generation] = []
    size = 0
    for generation, _ in covering(((each, None) for each in found), start, end):
        if generation.has_events or not generation.by_runtime:
            generations.append(generation)
            size += generation.size
            if start or end is not None:
                require_memory(_LEAST_MEMORY_PER_BYTE * size, "Load a shorter part with --from and --to.")
        else:  # A trace that was never stopped ends with the opening of a generation. That alone is no flaw.
            warnings += (Damage(f"Generation {generation.number} has no events: {text}.") for text in generation.flaws)
    if not any(each.has_events or not each.flaws for each in generations):
        raise TraceError(NO_EVENTS)
    return generations
