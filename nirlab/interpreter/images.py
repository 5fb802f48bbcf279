"""Storage images. A texel is up to four 32-bit channels; formats are not applied."""

import math
import re
from functools import cache
from typing import Any

import numpy as np

from nirlab.interpreter import access
from nirlab.interpreter.access import Address, Target
from nirlab.interpreter.layout import Given, convert
from nirlab.interpreter.memory import Label, Memory
from nirlab.interpreter.pointers import Pointer, without_arrays
from nirlab.interpreter.state import Frame
from nirlab.interpreter.textures import MADE_UP_SIDE, four_channels, given_key, resources
from nirlab.interpreter.usage import stated_base
from nirlab.interpreter.values import (
    RunError,
    Value,
    as_signed,
    assemble,
    lane_doubt,
    numbers,
    rows,
)
from nirlab.ir import Intrinsic

_OPERATION = re.compile(r"(?:bindless_)?image_(?:deref_)?(load|store|size|atomic)(?:(?<=c)_\w+)?")
_AXES = {"1D": 1, "Buf": 1, "BUF": 1, "3D": 3, "Cube": 3, "CUBE": 3}


@cache
def image_operation(op: str) -> str | None:
    match = _OPERATION.fullmatch(op)
    return match[1] if match else None


def run_image(frame: Frame, instr: Intrinsic) -> Value | None:
    operation, named = image_operation(instr.op), frame.operand(instr, 0)
    axes = min(_AXES.get(str(instr.get("image_dim")), 2) + (instr.get("image_array") == "true"), 3)
    base = _base(instr, named)
    images = [(_open(frame, keys, axes, base), places) for keys, places in resources(frame, named)]
    if operation == "size":
        sizes = [(at, numbers([shape[-2::-1]], instr.bit_size)) for (_, shape), at in images]
        whole = assemble(sizes, len(frame.active))
        return frame.spread(whole.channels(slice(instr.num_components)))
    if (instr.bit_size or instr.srcs[3].bit_size) != 32:
        raise RunError("only images with 32-bit channels are modelled")
    coord = frame.source(instr, 1).channels(slice(axes))
    targets = []
    for (memory, shape), places in images:
        place = as_signed(coord.bits[places])[:, ::-1]
        is_inside = ((place >= 0) & (place < shape[:-1])).all(axis=1)
        texel = np.ravel_multi_index(tuple(place.T), shape[:-1], "clip")
        targets.append(Target(memory, places, np.where(is_inside, texel * 4 * shape[-1], -1)))
    address = Address(targets, lane_doubt(coord))
    channels = min(shape[-1] for (_, shape), _ in images)
    if operation == "atomic":
        operands = [frame.source(instr, position) for position in range(3, len(instr.srcs))]
        return access.atomic(frame, instr, address, operands)
    if operation == "store":
        # The APIs drop a store outside an image, and shaders count on it.
        kept = [Target(m, places[at >= 0], at[at >= 0]) for m, places, at in targets]
        texel_value = frame.source(instr, 3).channels(slice(channels))
        access.store(
            frame, instr, Address(kept, address.doubt), texel_value, range(texel_value.width)
        )
        return None
    loaded = access.load_vector(frame, address, 32, [base == "float"] * channels)
    filler = np.array([[0, 0, 0, 1]], f"{base[0]}4").view(np.uint32)[:, channels:]
    bits = np.hstack([loaded.bits, rows(filler, frame.state.lanes.all)])
    return Value(bits[:, : instr.num_components]).doubted(lane_doubt(loaded))


def _base(instr: Intrinsic, named: Pointer | Value) -> str:
    if isinstance(named, Pointer):
        stated = without_arrays(named.type).name.replace("image", "f", 1)
        return {"if": "int", "uf": "uint"}.get(stated[:2], "float")
    return stated_base(instr) or "uint"


def _open(
    frame: Frame, keys: tuple[Any, ...], axes: int, base: str
) -> tuple[Memory, tuple[int, ...]]:
    state, storage = frame.state, frame.state.storage
    key = given_key(state.inputs.images, keys)
    name = f"image {keys[0] if key is None else key}"
    if name not in storage.memories:
        label = Label(name, "", base)
        if key is None:
            state.inputs.require_seed(name, f"images={{{keys[0]!r}: ...}}")
            shape = (MADE_UP_SIDE if axes != 1 else MADE_UP_SIDE**2,) * axes + (4,)
            storage.open_buffer(label, name, None, None, 4 * math.prod(shape))
        else:
            texels = convert(state.inputs.images[key], np.dtype(f"{base[0]}4"), name)
            shape = texels.shape if texels.ndim > axes else (*texels.shape, 1)
            if len(shape) != axes + 1:
                raise RunError(
                    f"{name} needs {axes} axes and then its channels, not {texels.shape}"
                )
            four_channels(texels.reshape(shape), name)
            storage.given[name] = given = Given(texels, name)
            storage.open_buffer(label, name, given, given.data, None)
        state.cache["shape", name] = shape
    return storage.memories[name], state.cache["shape", name]
