"""Copies a log through the block reader and writer."""

from typing import BinaryIO

from glviewer.core.formats.ghc.blocks import BlockReader, Writer


def convert(stream: BinaryIO, out: BinaryIO) -> list[str]:
    """A whole log comes out byte for byte, and a damaged one as a whole log of what was saved. Returns warnings."""
    reader = BlockReader(stream)
    with Writer(out, reader.header) as writer:
        for block in reader:
            writer.write(block)
    return reader.warnings
