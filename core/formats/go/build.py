"""From a decoder to a trace, with previews on the way."""

from glviewer.core.base.progress import Progress
from glviewer.core.formats.go.builder import Builder, EventSource
from glviewer.core.formats.go.naming import with_better_names
from glviewer.core.formats.go.patterns import refine
from glviewer.core.formats.go.samples import weigh_samples
from glviewer.core.formats.go.span_ids import with_decimal_span_ids
from glviewer.core.formats.previews import Preview, Show, due_fractions
from glviewer.core.model.assemble import Description, assemble
from glviewer.core.model.draft import Draft
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.trace import Damage, Trace


def build_trace(
    decoder: EventSource,
    version: str,
    warnings: list[Damage],
    progress: Progress,
    store: Store,
    show: Show | None,
    shown: float,
) -> Trace:
    """`warnings` is read last, so the decoder may still add to it. `shown` is the share that `show` has had."""
    builder = Builder(decoder, store)
    for loaded in builder.read(decoder, due_fractions(decoder.size, shown) if show else [], progress):
        if show:
            about = builder.describe(decoder.rows, decoder.symbols, version, warnings)
            show(Preview(_finished(builder.draft, about, IN_MEMORY), loaded, decoder.end))
    rows, symbols = decoder.rows, decoder.symbols
    decoder.close()
    draft, about = builder.draft, builder.describe(rows, symbols, version, warnings)
    del builder, rows, symbols
    return _finished(draft, about, store)


def build_first_stretch(decoder: EventSource, version: str, share: float, progress: Progress) -> Trace:
    builder = Builder(decoder, IN_MEMORY)
    next(builder.read(decoder, [share], progress.aside()), None)
    about = builder.describe(decoder.rows, decoder.symbols, version, [])
    return _finished(builder.draft, about, IN_MEMORY)


def _finished(draft: Draft, about: Description, store: Store) -> Trace:
    return with_decimal_span_ids(weigh_samples(refine(with_better_names(assemble(draft, about, store)))))
