"""Analyses: they read a function and change nothing in it."""

from nirlab.analysis.metadata import require
from nirlab.analysis.validation import validate

__all__ = ["require", "validate"]
