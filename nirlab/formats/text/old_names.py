"""What old opcodes, intrinsics and their indices are called today."""

import re
from functools import lru_cache
from typing import NamedTuple

from nirlab.ir.intrinsics import intrinsic_info
from nirlab.ir.opcodes import OPCODE_NAMES
from nirlab.ir.values import format_channels

_RENAMED_OPCODES = {
    "imov": "mov",
    "fmov": "mov",
    **{f"fne{size}": f"fneu{size}" for size in ("", "8", "16", "32")},
    **{f"fdot_replicated{width}": f"fdot{width}_replicated" for width in "234"},
    **{f"{verb}_double_2x32{rest}": f"{verb}_64_2x32{rest}"
       for verb in ("pack", "unpack") for rest in ("", "_split", "_split_x", "_split_y")},
}  # fmt: skip
_COMPARISON = re.compile(r"[fiu](?:lt|ge|eq|ne|neu)")
_CONVERSION = re.compile(r"([fiubd])2([fiubd])(\d*)")
_RENAMED_INTRINSICS = re.compile(
    r"(?<=^load_)var$|(?<=^store_)var$|(?<=^copy_)var$|(?<=^interp_)var"
)
# In 2015 these had no offset source; a twin whose name ended in _indirect had one.
_FROM_BASE = ("load_uniform", "load_input", "load_output", "store_output")
_FROM_INDEX = ("load_ubo", "load_ssbo", "store_ssbo")


@lru_cache(maxsize=1024)
def alu_op(op: str, result_size: int, first_source_size: int) -> tuple[str, bool]:
    """Today's opcode, and whether it needs a zero as one more source.

    Until 2019 booleans had 32 bits, and conversions did not name the size of their result.
    """
    op = _RENAMED_OPCODES.get(op, op)
    compares_to_zero = False
    if conversion := _CONVERSION.fullmatch(op):
        source, target = (letter.replace("d", "f") for letter in conversion.group(1, 2))
        compares_to_zero = target == "b" and source != "b"
        if compares_to_zero:
            op = "fneu" if source == "f" else "ine"
        elif not conversion[3]:
            op = f"{source}2{target}{result_size}"
    sized = op
    if op == "bcsel" and first_source_size > 1:
        sized = f"b{first_source_size}csel"
    elif result_size > 1 and _COMPARISON.fullmatch(op):
        sized = f"{op}{result_size}"
    elif result_size > 1 and op.startswith(("ball_", "bany_")):
        sized = f"b{result_size}{op[1:]}"
    return sized if sized in OPCODE_NAMES else op, compares_to_zero


class Call(NamedTuple):
    op: str
    indices: list[str]
    offset: str | None  # a constant that today's intrinsic takes as its last source
    remark: str  # the variable that Mesa named beside it
    notice: str


def intrinsic(op: str, source_count: int, indices: list[str], comments: list[str]) -> Call:
    named = [_index(comment) for comment in comments if re.match(r"[a-z][\w -]*=", comment)]
    remarks = [text for text in comments if not re.match(r"[a-z][\w -]*=|[-\d(]", text)]
    indices = [*named, *map(_index, indices[len(named) :])]
    op = _RENAMED_INTRINSICS.sub("deref", op)
    if op.removesuffix("_indirect") in _FROM_BASE:
        op = op.removesuffix("_indirect")
    is_unnamed = bool(indices) and re.fullmatch(r"\d{1,9}", indices[0]) is not None
    info, offset, notice = intrinsic_info(op), None, ""
    lacks_one = info is not None and info.num_srcs == source_count + 1
    if op in _FROM_BASE:
        indices[:is_unnamed] = [f"base={index}" for index in indices[:is_unnamed]]
        offset = "0x0" if lacks_one else None
    elif op in _FROM_INDEX and lacks_one and is_unnamed:
        offset = indices.pop(0)
    elif op == "store_deref" and is_unnamed and 0 < int(indices[0]) < 16:
        written = [channel for channel in range(4) if int(indices[0]) >> channel & 1]
        indices[0] = f"wrmask={format_channels(written, 4)}"
    if info is not None and info.num_srcs != source_count + (offset is not None):
        notice = f"today's {op} takes {info.num_srcs} sources, so this is kept as @{op}_legacy"
        op += "_legacy"
    return Call(op, indices, offset, ", ".join(remarks), notice)


def _index(text: str) -> str:
    key, equals, value = text.partition("=")
    key = "io location" if key == "location" else key.replace("-", "_") if equals else key
    return key + equals + value
