"""Everything that a run takes from outside: what the user gave, and what is made up."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nirlab.interpreter.generated import PLAIN, Source, Taste
from nirlab.interpreter.lanes import Dispatch, has_workgroups, workgroup_size
from nirlab.interpreter.layout import convert, find_leaf, has_members
from nirlab.interpreter.pointers import without_arrays
from nirlab.interpreter.values import RunError
from nirlab.ir import Shader, Variable
from nirlab.ir.intrinsics import intrinsic_info
from nirlab.ir.semantics import Array

PUSH_CONSTANTS = "push constants"
_SLOT_NAME = re.compile(r"VARYING_SLOT_|VERT_ATTRIB_|slot \d")
_MADE_UP_INVOCATIONS = 16


@dataclass
class Inputs:
    """Runs that share one of these see the same data. See `run` for the fields."""

    buffers: Mapping[Any, Any] = field(default_factory=dict)
    inputs: Mapping[Any, Any] = field(default_factory=dict)
    textures: Mapping[Any, Any] = field(default_factory=dict)
    images: Mapping[Any, Any] = field(default_factory=dict)
    push_constants: Any = None
    workgroups: int | Sequence[int] | None = None
    invocations: int | None = None
    seed: int | None = None
    taste: Taste = PLAIN
    sources: dict[str, Source] = field(default_factory=dict, repr=False)
    kinds: dict[tuple[str, int], tuple[bool, ...]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for name in ("buffers", "inputs", "textures", "images"):
            if not isinstance(getattr(self, name), Mapping):
                raise RunError(f"{name} must be a dict, such as {{0: data}}")
        counts, stated = self._workgroup_counts, self.invocations
        is_valid = 1 <= len(counts) <= 3 and all(
            isinstance(n, (int, np.integer)) and n > 0 for n in counts
        )
        if self.workgroups is not None and not is_valid:
            raise RunError(f"workgroups takes one to three counts above 0, not {counts}")
        if stated is not None and not (isinstance(stated, (int, np.integer)) and stated > 0):
            raise RunError(f"invocations takes a count above 0, not {stated!r}")

    @property
    def _workgroup_counts(self) -> list[int]:
        return list(np.atleast_1d(np.array(self.workgroups, object)).tolist())

    @property
    def is_all_made_up(self) -> bool:
        sized = (self.push_constants, self.workgroups, self.invocations)
        given = self.buffers or self.inputs or self.textures or self.images
        return not given and all(part is None for part in sized)

    def source(self, name: str, dispatches: Array, how: str) -> Source:
        """Made-up contents for `name`. `how` is the argument that would have given them."""
        self.require_seed(name, how)
        if name not in self.sources:
            self.sources[name] = Source(f"{self.seed} {name}", dispatches, self.taste)
        return self.sources[name]

    def require_seed(self, name: str, how: str) -> None:
        if self.seed is None:
            raise RunError(f"{name} was not given. Pass {how}, or a seed to have it made up")

    def dispatch(self, shader: Shader) -> Dispatch:
        """How many invocations to run: as stated, or one for each row of the inputs."""
        size, rows = math.prod(workgroup_size(shader)), self._rows_given(shader)
        if self.workgroups is not None:
            x, y, z, *_ = *map(int, self._workgroup_counts), 1, 1
            return Dispatch((x, y, z), x * y * z * size)
        count = self.invocations or rows
        if not count and not has_workgroups(shader) and self.seed is not None:
            count = _MADE_UP_INVOCATIONS
        count = int(count or size)
        return Dispatch((-(-count // size), 1, 1), count)

    def refuse_unknown_names(self, shader: Shader) -> None:
        """A misspelt input would otherwise be made up, or be reported as missing."""
        modes = ("shader_in", "system", "uniform", "constant")
        variables = [var for var in shader.variables if var.mode in modes]
        names = [var.name for var in variables] + [p.name for p in shader.entrypoint.params]
        known = {*names, *map(stable_name, variables)}
        for name in self.inputs:
            is_lowered = _SLOT_NAME.match(str(name)) or intrinsic_info(f"load_{name}")
            if isinstance(name, str) and name not in known and not is_lowered:
                listed = ", ".join(filter(None, names)) or "none"
                raise RunError(f"the shader has no input called {name}; it has {listed}")

    def _rows_given(self, shader: Shader) -> int:
        ranks: dict[Any, int] = {}
        for position, param in enumerate(shader.entrypoint.params):
            ranks[position] = ranks[param.name] = int(param.num_components > 1)
        for var in shader.variables:
            if without_arrays(var.type).base:
                ranks[var.name] = len(find_leaf(var.type, (), {}).shape)
        counts = [0]
        for name, data in self.inputs.items():
            if not has_members(data):
                shape = convert(data, np.dtype(float), f"the input {name}").shape
                if len(shape) > ranks.get(name, 1):
                    if not shape[0]:
                        raise RunError(f"the input {name} is empty")
                    counts.append(shape[0])
        return max(counts)


def buffer_name(key: Any) -> str:
    """For a binding, (set, binding), (set, binding, index) or a name."""
    if isinstance(key, str):
        return key
    numbers = key if isinstance(key, tuple) else (0, key)
    if len(numbers) not in (2, 3) or not all(isinstance(n, (int, np.integer)) for n in numbers):
        raise RunError(f"a buffer's key is a binding, (set, binding) or a name, not {key!r}")
    set, binding, index, *_ = *numbers, 0
    return f"{f'set {set} ' if set else ''}binding {binding}{f'[{index}]' if index else ''}"


def stable_name(var: Variable) -> str:
    """Mesa tells namesakes apart by a number, which changes from dump to dump."""
    return var.name.partition("#")[0].partition("@")[0] or var.type.name


def per_lane(
    data: Any, shape: tuple[int, ...], dtype: np.dtype[Any], count: int, what: str
) -> Array:
    """An input with one row for all lanes, or a row for each."""
    array = convert(data, dtype, what)
    if array.shape not in (shape, (1, *shape), (count, *shape)):
        raise RunError(
            f"{what} has the shape {array.shape}; it needs {shape} for one value, "
            f"or {(count, *shape)} for a value in each invocation"
        )
    return np.ascontiguousarray(array).reshape(-1, math.prod(shape))
