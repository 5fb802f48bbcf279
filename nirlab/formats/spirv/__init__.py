"""The SPIR-V reader. `reader` gives the order of the work."""

from nirlab.formats.spirv.reader import read_spirv

__all__ = ["read_spirv"]
