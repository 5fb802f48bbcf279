"""Compiles source text as a notebook cell would."""

import itertools
import linecache
import math
import textwrap

import nirlab

_cells = itertools.count()


def run_cell(source, **names):
    source, name = textwrap.dedent(source).lstrip("\n"), f"<cell {next(_cells)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    namespace = {"nirlab": nirlab, "math": math, "shader": nirlab.shader, **names}
    exec(compile(source, name, "exec"), namespace)
    return namespace


def both(source):
    """The function `f`, as a shader and as plain Python."""
    return run_cell(source)["f"], run_cell(source, shader=lambda function: function)["f"]
