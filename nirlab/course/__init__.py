"""For teaching: textbook graphs, algorithms step by step, exercises and cell magics."""

from nirlab.course.verdicts import Verdict

__all__ = ["Verdict"]
