"""Testing passes: random shaders, `check`, and shrinking what fails."""

from nirlab.checking.checker import check
from nirlab.checking.random_shaders import random_shader
from nirlab.checking.reducer import reduce
from nirlab.checking.report import Report
from nirlab.checking.trial import Kind

__all__ = ["Kind", "Report", "check", "random_shader", "reduce"]
