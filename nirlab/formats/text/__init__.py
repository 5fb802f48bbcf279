"""The reader for NIR text."""

from nirlab.formats.text.reader import parse, read_snapshot

__all__ = ["parse", "read_snapshot"]
