"""Reads a Go trace of any version."""

from dataclasses import replace

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.formats import previews
from glviewer.core.formats.go.batches import latest_ticks, scan
from glviewer.core.formats.go.build import build_first_stretch, build_trace
from glviewer.core.formats.go.builder import EventSource
from glviewer.core.formats.go.flaws import NO_EVENTS
from glviewer.core.formats.go.generations import Generation, covering, find_generations
from glviewer.core.formats.go.header import Header, read_header
from glviewer.core.formats.go.wall_clock import wall_origin
from glviewer.core.formats.previews import Preview, Show
from glviewer.core.formats.source import Source, Window
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.storage.store import Store
from glviewer.core.model.trace import Damage, Trace

_MEMORY_PER_BYTE = 4
_TAIL_BYTES = 1 << 18
_LOAD_LESS = "Load a shorter part with --from and --to."


def read(
    source: Source, start: int | None, end: int | None, progress: Progress, store: Store, show: Show | None
) -> Trace:
    header = read_header(source.head)
    warnings = [Damage(text, is_harmless=True) for text in header.warnings]
    is_whole, shown = not start and end is None, 0.0
    if is_whole:
        cure = "Load a part of it with --from and --to." if header.is_legacy else ""
        store.expect(_MEMORY_PER_BYTE * source.size, cure)
    # Each decoder is imported only for its own format.
    decoder: EventSource
    origin = None
    if header.is_legacy:
        from glviewer.core.formats.go.legacy.decode import LegacyDecoder

        decoder = LegacyDecoder(source, header, max(start or 0, 0), end, warnings, progress)
    else:
        from glviewer.core.formats.go.decode import Decoder

        if show and is_whole and source.size > previews.SLOW_TO_SURVEY:
            shown = _show_first_stretch(source, header, progress, show)
        generations = _generations_to_load(source, header, start, end, warnings, progress)
        decoder, origin = Decoder(source, generations, warnings), wall_origin(source, generations)
    if not is_whole:
        store.expect(_MEMORY_PER_BYTE * decoder.size, _LOAD_LESS)
    show = previews.with_clock(show, origin)
    trace = build_trace(decoder, header.releases, warnings, progress, store, show, shown)
    return replace(trace, wall_origin=origin)


def _show_first_stretch(source: Source, header: Header, progress: Progress, show: Show) -> float:
    """Returns the share of the file that it showed."""
    from glviewer.core.formats.go.decode import Decoder

    try:
        first = _generations_to_load(source, header, None, 1, [], progress)[0]
    except TraceError:
        return 0.0  # Later generations may be sound.
    share = min(1.0, previews.FIRST_BYTES / first.size)
    trace = build_first_stretch(Decoder(source, [first], []), header.releases, share, progress)
    loaded = share * first.size / source.size
    last_tick = latest_ticks(source.read(max(0, source.size - _TAIL_BYTES), _TAIL_BYTES))
    trace = replace(trace, wall_origin=wall_origin(source, [first]))
    show(Preview(trace, loaded, max(min(first.time_of(last_tick), MAX_TIME), first.end)))
    return loaded


def _generations_to_load(
    source: Source, header: Header, start: int | None, end: int | None, warnings: list[Damage], progress: Progress
) -> list[Generation]:
    window = Window(source)

    def look(at: int, size: int) -> memoryview:
        progress.report(at / source.size, "Finding generations")
        return window.look(at, size)

    found = find_generations(scan(look, header.end), warnings, lambda raw: None)
    generations: list[Generation] = []
    for generation, _ in covering(((each, None) for each in found), start, end):
        if not generation.is_stub:
            generations.append(generation)
        else:  # That alone is no flaw.
            warnings += (Damage(f"Generation {generation.number} has no events: {text}.") for text in generation.flaws)
    if not any(each.has_events or not each.flaws for each in generations):
        raise TraceError(NO_EVENTS)
    return generations
