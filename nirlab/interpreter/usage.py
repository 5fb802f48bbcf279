"""Tells floats from integers by how they are used. A NIR value has only a size."""

from typing import Any

from nirlab.ir import Deref, Instr, Intrinsic
from nirlab.ir.opcodes import COPY_OPS, opcode

_PATIENCE = 200  # uses to look at for one channel


def float_channels(instr: Instr, cache: dict[Any, Any]) -> tuple[bool, ...]:
    """Whether each channel of a load is a float."""
    key = "floats", instr.id
    if key not in cache:
        channels = range(instr.num_components)
        cache[key] = tuple(
            (base_in_use(instr, c) or stated_base(instr)) == "float" for c in channels
        )
    found: tuple[bool, ...] = cache[key]
    return found


def base_in_use(value: Instr, channel: int) -> str:
    """What the nearest typed use takes the channel for: float, int, uint, or "" if none does."""
    pending = [(value, channel)]
    for value, channel in pending:
        for use in value.uses[:_PATIENCE]:
            user = use.user
            if not isinstance(user, Instr) or channel not in use.swizzle:
                continue
            position, onward = user.srcs.index(use), None
            signature = opcode(user.op) if user.kind == "alu" else None
            if user.op in ("mov", "phi", "parallel_copy") or (user.op == "bcsel" and position):
                onward = user, use.swizzle.index(channel)
            elif user.op in COPY_OPS:
                onward = user, position
            elif signature and position < len(signature.inputs):
                return signature.inputs[position].base
            elif user.kind == "tex" and use.tag == "coord":
                return "int" if user.op.startswith("txf") else "float"
            elif stated_base(user) == "float":
                return "float"
            if onward and len(pending) < _PATIENCE and onward not in pending:
                pending.append(onward)
    return ""


def stated_base(instr: Instr) -> str:
    """The type that a load, a store or a texture operation gives for its data."""
    stated: object = ""
    if instr.op in ("load_deref", "store_deref") and isinstance(instr.srcs[0].value, Deref):
        stated = instr.srcs[0].value.type.base
    elif isinstance(instr, Intrinsic):
        stated = instr.get("dest_type") or instr.get("src_type")
    elif instr.kind == "tex":
        stated = instr.attrs.dest_type
    base = str(stated).rstrip("0123456789")
    return base if base in ("float", "int", "uint") else ""


def base_of(value: Instr) -> str:
    """The type in which to show a value: what makes it says, or failing that what uses it."""
    maker = value
    for _ in range(_PATIENCE):
        if not maker.srcs or maker.op not in (*COPY_OPS, "phi", "parallel_copy", "bcsel"):
            break
        maker = maker.srcs[-1].value
    signature = opcode(maker.op) if maker.kind == "alu" else None
    base = signature.output.base if signature and maker.op not in COPY_OPS else stated_base(maker)
    base = base or base_in_use(value, 0) or "int"
    return "uint" if base == "bool" or (base == "float" and value.bit_size < 16) else base
