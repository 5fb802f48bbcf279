"""Texture operations: on the user's texels, or on a made-up smooth pattern."""

import itertools
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from nirlab.interpreter.generated import fraction, scramble
from nirlab.interpreter.inputs import buffer_name
from nirlab.interpreter.layout import convert
from nirlab.interpreter.pointers import Pointer
from nirlab.interpreter.state import Frame
from nirlab.interpreter.values import (
    INEXACT,
    UNDEFINED,
    RunError,
    Value,
    as_floats,
    as_signed,
    assemble,
    groups,
    lane_doubt,
    numbers,
    rows,
)
from nirlab.ir import Tex
from nirlab.ir.semantics import Array, bits_dtype

MADE_UP_SIDE = 16
_SAMPLES = ("tex", "txl", "txb", "txd")
_FETCHES = ("txf", "txf_ms")
_FLOAT_ROLES = ("coord", "lod", "bias", "ddx", "ddy", "comparator", "projector", "min_lod")


def resources(frame: Frame, operand: Pointer | Value) -> list[tuple[tuple[Any, ...], Array]]:
    """The keys that a texture or image goes by, its own first, for each group of active lanes."""
    handle = operand.handle if isinstance(operand, Pointer) else operand
    if handle is not None:
        found = groups(rows(handle.bits, frame.active))
        behind = frame.state.storage.buffer_behind
        return [((behind(key, "handle"), *key[:1]), places) for key, places in found]
    assert isinstance(operand, Pointer)
    root, binding = operand.root, operand.root.var and operand.root.var.binding
    name = ".".join((root.name, *operand.path))
    found = groups(rows(np.atleast_1d(operand.position), frame.active)[:, None])
    if root.type.kind != "array":
        return [((name, binding), places) for _, places in found]
    return [((f"{name}[{index}]", (0, binding, index)), places) for (index,), places in found]


def given_key(given: Mapping[Any, Any], keys: tuple[Any, ...]) -> Any:
    """The user's key for a resource, or None."""
    return next((key for key in given if key in keys or buffer_name(key) in keys), None)


def run_texture(frame: Frame, instr: Tex) -> Value:
    state = frame.state
    operands = {str(src.tag): frame.values[src.value.id] for src in instr.srcs}
    named = operands.get("texture_deref") or operands.get("texture_handle")
    arguments = {
        role: value.take(frame.active)
        for role, value in operands.items()
        if not role.startswith(("texture_", "sampler_"))
    }
    if named is None:
        match = re.search(r"(\d+) \(texture\)", " ".join(instr.attrs.details))
        offset = operands.get("texture_offset", numbers([0], 32))
        named = Value(offset.bits + int(match[1] if match else 0), offset.doubt)
    parts = []
    for keys, places in resources(frame, named):
        own = {role: value.take(places) for role, value in arguments.items()}
        key = given_key(state.inputs.textures, keys)
        if key is None:
            state.inputs.require_seed(f"the texture {keys[0]}", f"textures={{{keys[0]!r}: ...}}")
            dispatch = state.lanes.dispatch[frame.active[places]]
            value = _made_up(instr, f"{state.inputs.seed} {keys[0]}", own, dispatch)
        else:
            state.notices["textures are filtered linearly, clamped, and have one level"] = None
            value = _given(instr, _texels(frame, instr, key), own, len(places))
        parts.append((places, value))
    result = assemble(parts, len(frame.active)).doubted(lane_doubt(*arguments.values()))
    if state.rules.leeway and instr.op in _SAMPLES:
        result = result.doubted(np.full((1, 1), INEXACT))
    return frame.spread(result).doubted(named.doubt)


def _as_result(instr: Tex, content: Array) -> Value:
    if instr.attrs.dest_type.startswith("float"):
        return Value(content.astype(f"f{instr.bit_size // 8}").view(bits_dtype(instr.bit_size)))
    return numbers(content.astype(np.int64), instr.bit_size)


def _made_up(instr: Tex, name: str, arguments: dict[str, Value], dispatch: Array) -> Value:
    """Smooth, so that a coordinate that is rounded differently changes little.

    An argument of 0 counts as none, and an offset as part of the coordinate.
    """
    count, channels = len(dispatch), instr.num_components
    if instr.op in ("txs", "query_levels", "texture_samples"):
        level = as_signed(arguments["lod"].bits).clip(0, 31) if "lod" in arguments else 0
        size = np.maximum((MADE_UP_SIDE if instr.op == "txs" else 4) >> level, 1)
        return _as_result(instr, np.broadcast_to(size, (count, channels)))
    phase = 6.3 * _fractions(name, int(dispatch[-1]) + 1, channels)[dispatch]
    for role, value in arguments.items():
        is_float = role in _FLOAT_ROLES and instr.op not in _FETCHES
        amounts = as_floats(value.bits).astype(np.float64) if is_float else as_signed(value.bits)
        if role == "offset":
            role, amounts = "coord", amounts / (1 if instr.op in _FETCHES else MADE_UP_SIDE)
        phase = phase + amounts @ (0.5 + 2 * _fractions(name + role, value.width, channels))
    wave = 0.5 + 0.5 * np.sin(phase)
    return _as_result(instr, wave if instr.attrs.dest_type.startswith("float") else 16 * wave)


@lru_cache(maxsize=1024)
def _fractions(name: str, count: int, channels: int) -> Array:
    return fraction(scramble(name, np.arange(count)[:, None], np.arange(channels)))


def _texels(frame: Frame, instr: Tex, key: Any) -> Array:
    """With four channels, filled out as (0, 0, 0, 1)."""
    cache, is_float = frame.state.cache, instr.attrs.dest_type.startswith("float")
    if ("texels", key, is_float) not in cache:
        data = frame.state.inputs.textures[key]
        texels = convert(data, np.dtype(float), f"the texture {key}")
        if is_float and np.asarray(data).dtype == np.uint8:
            texels = texels / 255
        cache["texels", key, is_float] = four_channels(texels, f"the texture {key}")
    found: Array = cache["texels", key, is_float]
    return found


def four_channels(texels: Array, what: str) -> Array:
    if texels.ndim < 2 or not 1 <= texels.shape[-1] <= 4 or not texels.size:
        raise RunError(
            f"{what} needs a shape such as (height, width, channels), not {texels.shape}"
        )
    filled = np.zeros((*texels.shape[:-1], 4), texels.dtype)
    filled[..., 3] = 1
    filled[..., : texels.shape[-1]] = texels
    return filled


def _given(instr: Tex, texels: Array, arguments: dict[str, Value], count: int) -> Value:
    sizes, details = np.array(texels.shape[-2::-1]), " ".join(instr.attrs.details).lower()
    if instr.op in ("txs", "query_levels"):
        answer = sizes[: instr.num_components] if instr.op == "txs" else [1]
        return _as_result(instr, np.tile(answer, (count, 1)))
    unusual = [role for role in ("comparator", "projector") if role in arguments]
    if instr.op not in (*_SAMPLES, "txf") or unusual or "cube" in details:
        raise RunError("this kind of look-up works on made-up textures only")
    coord = arguments["coord"].bits
    if coord.shape[1] != len(sizes):
        raise RunError(f"the texture has {len(sizes)} axes, and the coordinate {coord.shape[1]}")
    offset = np.zeros(coord.shape)
    if "offset" in arguments:
        offset[:, : arguments["offset"].width] = as_signed(arguments["offset"].bits)
    if instr.op == "txf":
        place = as_signed(coord) + offset
        outside = ((place < 0) | (place >= sizes)).any(axis=1, keepdims=True).astype(np.uint8)
        return _as_result(instr, _fetch(texels, place)).doubted(np.asarray(outside * UNDEFINED))
    place = as_floats(coord) * (1 if "rect" in details else sizes) + offset - 0.5
    spatial = re.search(r"\b([12])d\b", details)
    if spatial and int(spatial[1]) < len(sizes):  # The last coordinate is an array's layer.
        place[:, -1] = np.rint(as_floats(coord)[:, -1])
    if not instr.attrs.dest_type.startswith("float"):
        place = np.floor(place + 0.5)
    low = np.floor(place)
    total = np.zeros((count, 4))
    for corner in itertools.product((0, 1), repeat=len(sizes)):
        weight = np.where(corner, place - low, 1 - (place - low)).prod(axis=1, keepdims=True)
        total += weight * _fetch(texels, low + corner)
    return _as_result(instr, total[:, : instr.num_components])


def _fetch(texels: Array, place: Array) -> Array:
    clamped = np.nan_to_num(place).clip(0, np.array(texels.shape[-2::-1]) - 1).astype(np.int64)
    return np.asarray(texels[tuple(clamped.T[::-1])])
