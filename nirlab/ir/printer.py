"""Prints today's NIR text."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any

from nirlab.ir.bits import as_float, as_signed, to_bits
from nirlab.ir.function import Function
from nirlab.ir.instrs import Alu, Call, Const, Deref, Indices, Intrinsic, Jump, Phi, Tex
from nirlab.ir.opcodes import opcode
from nirlab.ir.records import NO_INDEX, NO_NOTES, Notes
from nirlab.ir.tree import Block, If, Loop
from nirlab.ir.types import Member
from nirlab.ir.values import Instr, Src, format_channels
from nirlab.ir.variables import Constant, Variable
lazy from nirlab.ir.shader import Shader

Labels = Mapping[int, str]  # what each block is called, by id

_WIDTH = attrgetter("num_components")
_INDENT = "    "
_DEEPEST_INDENT = 24  # Past this, indenting would make the text grow faster than the shader.
_MARKS = {"else": "} else {", "continue": "} continue {", "end": "}"}


def format_shader(shader: Shader) -> str:
    lines = format_info(shader)
    for name, members in shader.header.structs:
        lines += [f"struct {name} {{", *map(_member, members), "}"]
    lines += [format_variable(var) for var in shader.variables if var.declared]
    lines += map(format_function, shader.functions)
    return "\n".join(lines) + "\n"


def format_info(shader: Shader) -> list[str]:
    return [f"{key}: {value}" if value else key for key, value in shader.header.info]


def format_function(impl: Function) -> str:
    params = ", ".join(
        f"{format_shape(param.bit_size, param.num_components)} {param.name}".rstrip()
        for param in impl.params
    )
    flags = "".join(f" ({flag})" for flag in impl.flags)
    lines = [f"decl_function {impl.name} ({params}){flags}"]
    if impl.is_defined:
        lines += ["", f"impl {impl.name} {{"]
        lines += [_INDENT + format_variable(var) for var in impl.locals if var.declared]
        _print_body(impl, lines)
        lines.append("}\n")
    return "\n".join(lines)


def format_variable(var: Variable) -> str:
    mode = "" if var.mode in ("function_temp", "shader_temp") else var.mode
    words = ["decl_var", *var.prefixes, mode, *var.qualifiers, var.type.name, var.name]
    if var.location:
        words.append(f"({', '.join(var.location)})")
    if var.suffix:
        words.append(var.suffix)
    if var.initializer is not None:
        words += ["=", _initializer(var.initializer)]
    return " ".join(words)


def format_instr(instr: Instr, labels: Labels | None = None) -> str:
    """One instruction on its own. `labels` saves working out what the blocks are called."""
    if labels is None:
        labels = instr.impl.block_labels() if isinstance(instr, (Phi, Jump)) else {}
    text = format_operation(instr, labels)
    if instr.has_result:
        text = f"{format_shape(instr.bit_size, instr.num_components)} {instr.label} = {text}"
    return _noted(text, instr.notes)


def format_operation(instr: Instr, labels: Labels) -> str:
    """What stands to the right of the `=`."""
    return _FORMATTERS[instr.kind](instr, labels)


def format_phi_source(src: Src, labels: Labels) -> str:
    return f"{labels.get(src.tag, 'b?')}: {_src(src)}"  # type: ignore[arg-type]


def _print_body(impl: Function, lines: list[str]) -> None:
    labels = impl.block_labels()
    successors = {block: block.successors for block in impl.blocks}
    predecessors: dict[Block, str] = dict.fromkeys([*successors, impl.end_block], "")
    for block, targets in successors.items():
        for target in targets:
            predecessors[target] = f"{predecessors.get(target, '')} {labels[block.id]}"
    width = len(str(max(impl.next_index - 1, 0))) + 1
    depth = 1
    for node in impl.body.walk():
        if isinstance(node, str):
            depth -= 1
        indent = _INDENT * min(depth, _DEEPEST_INDENT)
        if isinstance(node, Block):
            title = indent + _noted(f"block {labels[node.id]}:", node.notes)
            succs = " ".join([labels.get(target.id, "b?") for target in successors[node]])
            if node.first is None:
                lines.append(f"{title}  // preds:{predecessors[node]}, succs: {succs}")
            else:
                lines.append(f"{title}  // preds:{predecessors[node]}")
                margin = _print_instrs(node, indent, width, labels, lines)
                lines.append(f"{margin}// succs: {succs}")
        elif isinstance(node, str):
            lines.append(indent + _MARKS[node])
            depth += node != "end"
        else:
            assert isinstance(node, (If, Loop))
            opening = f"if {_src(node.condition)}" if isinstance(node, If) else "loop"
            lines.append(f"{indent}{_noted(opening, node.notes)} {{")
            depth += 1
    lines.append(f"{_INDENT}block {labels[impl.end_block.id]}:")


def _print_instrs(block: Block, indent: str, width: int, labels: Labels, lines: list[str]) -> str:
    """Returns the margin that lines up with the operations."""
    instrs = block.instrs
    has_values = any(map(_WIDTH, instrs))
    margin = indent + " " * (width + 9) if has_values else indent
    for instr in instrs:
        text = _FORMATTERS[instr.kind](instr, labels)
        notes = instr.notes
        if instr.num_components:
            shape = _padded_shape(instr.bit_size, instr.num_components)
            if notes is NO_NOTES:
                lines.append(f"{indent}{shape}{f'%{instr.index}'.rjust(width)} = {text}")
            else:
                lines.append(indent + _noted(f"{shape}{instr.label.rjust(width)} = {text}", notes))
        else:
            lines.append(margin + _noted(text, notes))
    return margin


def _noted(text: str, notes: Notes) -> str:
    if notes.divergence:
        text = f"{notes.divergence} {text}"
    return f"{text}  // {notes.comment}" if notes.comment else text


def format_shape(bit_size: int, num_components: int) -> str:
    return f"{bit_size}x{num_components}" if num_components > 1 else str(bit_size)


@lru_cache(maxsize=64)
def _padded_shape(bit_size: int, num_components: int) -> str:
    return format_shape(bit_size, num_components).ljust(6)


def _src(src: Src, is_float: bool = False) -> str:
    value = src.value
    text = value.label
    if value.op == "load_const":
        text += _inline_constant(value.attrs, value.bit_size, is_float)
    if type(src.tag) is tuple:
        text += "." + format_channels(src.tag, value.num_components)
    return text


def _alu(instr: Alu, _: Labels) -> str:
    flags, operands = instr.attrs, []
    for src in instr.srcs:
        value = src.value
        is_plain = src.tag is None and value.notes is NO_NOTES and value.index != NO_INDEX
        if is_plain and value.op != "load_const":  # Most sources are, and calls cost time.
            operands.append(f"%{value.index}")
        else:
            operands.append(_src(src, _reads_floats(instr.op)))
    srcs = ", ".join(operands)
    if not flags:
        return f"{instr.op} {srcs}"
    op = instr.op + "".join(f".{flag}" for flag in flags if flag in ("nsw", "nuw"))
    remarks = ["exact"] if instr.exact else []
    if preserved := [flag for flag in ("sz", "inf", "nan") if flag in flags]:
        remarks.append(f"preserve:{','.join(preserved)}")
    return f"{op} {srcs} // {', '.join(remarks)}" if remarks else f"{op} {srcs}"


@lru_cache(maxsize=1024)
def _reads_floats(op: str) -> bool:
    signature = opcode(op)
    return signature is not None and all(type.base == "float" for type in signature.inputs)


def _are_floats(values: tuple[int, ...], bit_size: int) -> bool:
    """Whether they can be read so. The validator has to print broken constants too."""
    return bit_size in (16, 32, 64) and not any(bits >> bit_size for bits in values)


def _looks_like_float(values: tuple[int, ...], bit_size: int) -> bool:
    """Constants have no type, so the annotation shows the more plausible reading."""
    if bit_size < 32 or not any(values) or not _are_floats(values, bit_size):
        return False
    return all(not bits or 1e-6 <= abs(as_float(bits, bit_size)) <= 1e7 for bits in values)


def _float(bits: int, bit_size: int) -> str:
    number = as_float(bits, bit_size)
    return f"{number:f}" if number == 0 or 1e-4 <= abs(number) < 1e10 else f"{number:e}"


@lru_cache(maxsize=4096)
def _inline_constant(values: tuple[int, ...], bit_size: int, is_float: bool) -> str:
    if bit_size == 1:
        words = [str(bool(bits)).lower() for bits in values]
    elif (is_float and _are_floats(values, bit_size)) or _looks_like_float(values, bit_size):
        words = [_float(bits, bit_size) for bits in values]
    else:
        words = [hex(bits) for bits in values]
    return f" ({', '.join(words)})"


def _const(instr: Const, _: Labels) -> str:
    return _load_const(instr.attrs, instr.bit_size)


@lru_cache(maxsize=4096)
def _load_const(values: tuple[int, ...], bit_size: int) -> str:
    if bit_size == 1:
        return "load_const" + _inline_constant(values, 1, False)
    exact = ", ".join([f"0x{bits:0{bit_size // 4}x}" for bits in values])
    if _looks_like_float(values, bit_size):
        reading = ", ".join([_float(bits, bit_size) for bits in values])
    elif bit_size > 0 and max(values, default=0) > 9:
        reading = ", ".join([str(as_signed(bits, bit_size)) for bits in values])
    else:
        return f"load_const ({exact})"
    return f"load_const ({exact}{' = ' if len(values) == 1 else ') = ('}{reading})"


@lru_cache(maxsize=4096)
def _indices(indices: Indices) -> str:
    words = [key if value is None else f"{key}={value}" for key, value in indices]
    return f" ({', '.join(words)})" if words else ""


def _intrinsic(instr: Intrinsic, _: Labels) -> str:
    srcs = f" ({', '.join([_src(src) for src in instr.srcs])})" if instr.srcs else ""
    return f"@{instr.op}{srcs}{_indices(instr.attrs)}"


def _deref(instr: Deref, _: Labels) -> str:
    attrs = instr.attrs
    op = instr.op.removesuffix("_wildcard")
    target = f"({attrs.mode} {attrs.type.name}){_indices(attrs.layout)}"
    if attrs.var is not None:
        return f"{op} &{attrs.var.name} {target}"
    base = instr.srcs[0].value.label if instr.srcs else "%?"
    if op == "deref_cast":
        return f"{op} ({attrs.type.name} *){base} {target}"
    step = f"&{base}->{attrs.member}" if attrs.member else f"&(*{base}){_subscript(instr)}"
    return f"{op} {step} {target}  // &{format_path(instr)}"


def _subscript(deref: Deref) -> str:
    if len(deref.srcs) < 2:
        return "[*]"
    index = deref.srcs[1].value
    is_number = isinstance(index, Const) and index.parent is not None
    return f"[{as_signed(index.attrs[0], index.bit_size) if is_number else index.label}]"


def format_path(deref: Deref) -> str:
    """What a deref points to, as C would write it: `lights[%4].position`."""
    root, *steps = deref.path
    is_pointer = root.attrs.var is None
    if root.attrs.var is not None:
        text = root.attrs.var.name
    elif root.op == "deref_cast" and root.srcs:
        text = f"(({root.type.name} *){root.srcs[0].value.label})"
    else:
        text = root.label
    for step in steps:
        if step.attrs.member:
            text += f"{'->' if is_pointer else '.'}{step.attrs.member}"
        else:
            text = (f"(*{text})" if is_pointer else text) + _subscript(step)
        is_pointer = False
    return f"(*{text})" if is_pointer else text


def _tex(instr: Tex, _: Labels) -> str:
    parts = [f"{_src(src)} ({src.tag})" for src in instr.srcs] or [""]
    dest_type = f"({instr.attrs.dest_type})" if instr.attrs.dest_type else ""
    return f"{dest_type}{instr.op} {', '.join([*parts, *instr.attrs.details])}"


def _phi(instr: Phi, labels: Labels) -> str:
    srcs = [format_phi_source(src, labels) for src in instr.srcs]
    srcs.sort(key=lambda text: (text.index(":"), text))
    return f"phi {', '.join(srcs)}".rstrip()


def _call(instr: Call, _: Labels) -> str:
    arguments = [f"{src.tag} {_src(src)}" if src.tag else _src(src) for src in instr.srcs]
    return f"call {instr.attrs} {', '.join(arguments)}".rstrip()


def _jump(instr: Jump, labels: Labels) -> str:
    targets = [labels.get(target, "b?") for target in instr.attrs]
    if instr.op == "goto_if":
        return f"goto {targets[0]} if {_src(instr.srcs[0])} else {targets[1]}"
    return " ".join([instr.op, *targets])


def _plain(instr: Instr, _: Labels) -> str:
    return f"{instr.op} {', '.join([_src(src) for src in instr.srcs])}".rstrip()


_FORMATTERS: dict[str, Callable[[Any, Labels], str]] = {
    "alu": _alu,
    "const": _const,
    "undef": _plain,
    "intrinsic": _intrinsic,
    "deref": _deref,
    "tex": _tex,
    "call": _call,
    "parallel_copy": _plain,
    "phi": _phi,
    "jump": _jump,
}


def _member(member: Member) -> str:
    layout = "" if member.offset is None else f"  // offset={member.offset}"
    if layout and member.array_strides:
        layout += f" strides={','.join(map(str, member.array_strides))}"
    return f"   {member.type.name} {member.name};{layout}"


def _initializer(constant: Constant) -> str:
    if constant.elements:
        return f"{{ {', '.join(map(_initializer, constant.elements))} }}"
    words = [_initial_value(bits, constant.base, constant.bit_size) for bits in constant.values]
    return f"{{ {', '.join(words)} }}" if words else "null"


def _initial_value(bits: int, base: str, bit_size: int) -> str:
    if base == "bool":
        return str(bool(bits)).lower()
    if base != "float":
        return f"0x{bits:0{bit_size // 4}x}"
    number = as_float(bits, bit_size)
    # Mesa always prints six decimals. Where those would lose bits, print more.
    if not math.isfinite(number) or to_bits(float(f"{number:f}"), bit_size) == bits:
        return f"{number:f}"
    return f"{number:#.{17 if bit_size == 64 else 9}g}"
