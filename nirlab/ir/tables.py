"""The signature tables that lie beside this file."""

from pathlib import Path


def read_table(name: str) -> dict[str, str]:
    """Each row's first word, and the rest of the row."""
    rows = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return dict(row.split(" ", 1) for row in rows if not row.startswith("#"))
