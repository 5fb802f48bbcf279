"""The tables that ship as text, beside the modules that use them."""

import os


def read_rows(beside: str, name: str) -> list[str]:
    """The lines that are neither empty nor comments."""
    with open(os.path.join(os.path.dirname(beside), name), encoding="utf-8") as file:
        return [row for row in file.read().splitlines() if row and not row.startswith("#")]


def read_table(name: str) -> dict[str, str]:
    """Each row's first word, and the rest of the row."""
    return dict(row.split(" ", 1) for row in read_rows(__file__, name))
