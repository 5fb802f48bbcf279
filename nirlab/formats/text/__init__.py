"""The reader for NIR text of every era."""

from nirlab.formats.text.reader import Dump, parse, read_dump

__all__ = ["Dump", "parse", "read_dump"]
