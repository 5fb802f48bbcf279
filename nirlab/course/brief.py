"""NIR cut down to what a lesson needs: `%5 = load x` stands for a deref and its load."""

from nirlab.ir import Alu, Block, Deref, If, Instr
from nirlab.ir.printer import Labels, format_path
from nirlab.ui.frames import spell

_ACCESSES = ("load_deref", "store_deref")


def block_lines(block: Block, labels: Labels) -> list[str]:
    lines = [_line(instr, labels) for instr in block.instrs if not is_implied(instr)]
    return [*lines, repr(block.next)] if isinstance(block.next, If) else lines


def is_implied(instr: Instr) -> bool:
    """Whether all its users are in its block, and show the variable or constant themselves."""
    if instr.op not in ("deref_var", "load_const"):
        return False
    is_shown = instr.op == "deref_var" or instr.use_count > 0
    return is_shown and all(
        use.block is instr.parent
        and isinstance(use.user, Instr)
        and (use.user.op in _ACCESSES if instr.op == "deref_var" else isinstance(use.user, Alu))
        for use in instr.uses
    )


def _line(instr: Instr, labels: Labels) -> str:
    label, text, _ = spell(instr, labels)
    place = instr.srcs[0].value if instr.op in _ACCESSES else None
    if isinstance(place, Deref) and place.op == "deref_var" and is_implied(place):
        stored = [repr(src) for src in instr.srcs[1:]]
        text = f"{instr.op.removesuffix('_deref')} {', '.join([format_path(place), *stored])}"
    elif instr.op == "decl_reg":
        text = "register"
    text = text.partition(" //")[0].rstrip()
    return f"{label} = {text}" if label else text
