"""Which invocation each lane is, and the system values that follow from that."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nirlab.errors import LimitError
from nirlab.ir import Shader
from nirlab.ir.semantics import Array

MAX_INVOCATIONS = 1 << 20
_SUBGROUP_SIZE = 32  # where the header leaves it open
_QUADS_IN_A_ROW = 4

Triple = tuple[int, int, int]


class Dispatch(NamedTuple):
    workgroups: Triple
    invocations: int


class Lanes:
    """The invocations of one or more dispatches. Dispatches share no memory."""

    def __init__(self, shader: Shader, dispatches: Sequence[Dispatch]) -> None:
        sizes = [dispatch.invocations for dispatch in dispatches]
        self.count = sum(sizes)
        if self.count > MAX_INVOCATIONS:
            raise LimitError(
                f"{self.count:,} invocations are more than the limit of {MAX_INVOCATIONS:,}"
            )
        self.workgroup_size = workgroup_size(shader)
        self.subgroup_size = subgroup_size(shader)
        self.all = np.arange(self.count)
        self.dispatch = np.repeat(np.arange(len(sizes)), sizes)
        self.invocation = np.concatenate([np.arange(size) for size in sizes])
        self.workgroups = np.repeat([dispatch.workgroups for dispatch in dispatches], sizes, axis=0)
        has_groups = has_workgroups(shader)
        self.group_size = math.prod(self.workgroup_size) if has_groups else MAX_INVOCATIONS
        self.local = self.invocation % self.group_size
        self.in_subgroup = self.local % self.subgroup_size
        # These two count through all the dispatches.
        self.group = np.cumsum(self.local == 0) - 1
        self.subgroup = np.cumsum(self.in_subgroup == 0) - 1

    @property
    def local_id(self) -> Array:
        return _unflatten(self.local, np.array([self.workgroup_size]))

    @property
    def workgroup_id(self) -> Array:
        return _unflatten(self.invocation // self.group_size, self.workgroups)

    @property
    def global_id(self) -> Array:
        return np.asarray(self.workgroup_id * self.workgroup_size + self.local_id)

    @property
    def global_index(self) -> Array:
        (x, y, z), (width, height, _) = self.global_id.T, (self.workgroups * self.workgroup_size).T
        return np.asarray(x + width * (y + height * z))

    @property
    def pixel(self) -> Array:
        """Four lanes in a row make a quad of 2 by 2 pixels."""
        quad, corner = np.divmod(self.invocation, 4)
        row, column = np.divmod(quad, _QUADS_IN_A_ROW)
        return np.stack([2 * column + corner % 2, 2 * row + corner // 2], axis=1)

    @property
    def frag_coord(self) -> Array:
        return np.hstack([self.pixel + 0.5, np.tile([0.5, 1.0], (self.count, 1))])


def has_workgroups(shader: Shader) -> bool:
    return shader.stage in ("compute", "kernel", "task", "mesh")


def workgroup_size(shader: Shader) -> Triple:
    x, y, z = shader.workgroup_size  # 0 stands for a size that is chosen at the dispatch.
    return x or 1, y or 1, z or 1


def subgroup_size(shader: Shader) -> int:
    info = shader.info
    fixed = info.get("max_subgroup_size", "")
    stated = fixed if fixed == info.get("min_subgroup_size") else info.get("api_subgroup_size", "")
    return (
        int(stated) if stated in ("1", "2", "4", "8", "16", "32", "64", "128") else _SUBGROUP_SIZE
    )


def _unflatten(index: Array, sizes: Array) -> Array:
    width, height = sizes[:, 0], sizes[:, 1]
    return np.stack([index % width, index // width % height, index // (width * height)], axis=1)


# A driver may compute any of these from the others, and the result is the same.
DISPATCH_VALUES: dict[str, Callable[[Lanes], Any]] = {
    "local_invocation_id": lambda lanes: lanes.local_id,
    "local_invocation_index": lambda lanes: lanes.local,
    "workgroup_id": lambda lanes: lanes.workgroup_id,
    "workgroup_id_zero_base": lambda lanes: lanes.workgroup_id,
    "workgroup_index": lambda lanes: lanes.invocation // lanes.group_size,
    "workgroup_size": lambda lanes: [lanes.workgroup_size],
    "num_workgroups": lambda lanes: lanes.workgroups,
    "global_invocation_id": lambda lanes: lanes.global_id,
    "global_invocation_id_zero_base": lambda lanes: lanes.global_id,
    "global_invocation_index": lambda lanes: lanes.global_index,
    "base_workgroup_id": lambda _: [(0, 0, 0)],
    "base_global_invocation_id": lambda _: [(0, 0, 0)],
}
SYSTEM_VALUES: dict[str, Callable[[Lanes], Any]] = {
    **DISPATCH_VALUES,
    "subgroup_size": lambda lanes: [lanes.subgroup_size],
    "subgroup_invocation": lambda lanes: lanes.in_subgroup,
    "subgroup_id": lambda lanes: lanes.local // lanes.subgroup_size,
    "num_subgroups": lambda lanes: [-(-lanes.group_size // lanes.subgroup_size)],
    "vertex_id": lambda lanes: lanes.invocation,
    "vertex_id_zero_base": lambda lanes: lanes.invocation,
    "frag_coord": lambda lanes: lanes.frag_coord,
    "pixel_coord": lambda lanes: lanes.pixel,
    "front_face": lambda lanes: lanes.dispatch % 2 == 0,
    "instance_id": lambda lanes: lanes.dispatch,
    "instance_index": lambda lanes: lanes.dispatch,
    **{
        name: lambda _: [0]
        for name in ("first_vertex", "base_vertex", "base_instance", "draw_id", "view_index")
    },
}


def system_name(printed: str) -> str:
    """One name for the variable SYSTEM_VALUE_WORK_GROUP_ID and the intrinsic load_workgroup_id."""
    name = printed.lower().removeprefix("system_value_").removeprefix("load_")
    return name.replace("work_group", "workgroup").replace("local_group", "workgroup")
