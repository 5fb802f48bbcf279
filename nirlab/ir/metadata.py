"""The analyses whose results a function keeps, and whether each is still valid."""

from enum import IntFlag


class Metadata(IntFlag):
    NONE = 0
    BLOCK_INDEX = 1
    DOMINANCE = 2
    LIVE_DEFS = 4
    # No analysis: the runner sets it before a pass and `preserve` clears it.
    NOT_PROPERLY_RESET = 8
    LOOP_ANALYSIS = 16
    INSTR_INDEX = 32

    CONTROL_FLOW = BLOCK_INDEX | DOMINANCE
    ALL = CONTROL_FLOW | LIVE_DEFS | LOOP_ANALYSIS | INSTR_INDEX

    def __str__(self) -> str:
        return ", ".join(str(flag.name).lower() for flag in self) or "none"
