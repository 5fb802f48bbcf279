"""Testing passes: random shaders, `check`, and shrinking what fails."""

from nirlab.checking.random_shaders import random_shader

__all__ = ["random_shader"]
