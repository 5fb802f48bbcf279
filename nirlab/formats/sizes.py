"""The refusals that every reader gives for a shader that is too large."""

from nirlab.errors import LimitError
from nirlab.limits import MAX_INSTRUCTIONS, MAX_NESTING


def check_instructions(count: int) -> None:
    if count > MAX_INSTRUCTIONS:
        raise LimitError(f"the shader is past the limit of {MAX_INSTRUCTIONS:,} instructions")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise LimitError(f"control flow is nested deeper than the limit of {MAX_NESTING:,}")
