"""Supplies what the text leaves out: values from outside it, edges, and constant indices."""

from collections.abc import Iterable

from nirlab.analysis import require
from nirlab.formats.text.scope import Scope, printed_number
from nirlab.ir import Builder, Const, Cursor, Deref, Intrinsic, Metadata, Shader, Snapshot, Src
from nirlab.ir.opcodes import VECTOR_SIZES, opcode
from nirlab.ir.records import NO_INDEX, NO_NOTES, InstrRecord, Notes

OUTSIDE = "outside_value"
_Shape = tuple[int, int]


def outside_values(scope: Scope, conditions: Iterable[int]) -> list[InstrRecord]:
    """A stand-in for each value that is used but not defined, sized as its uses call for."""
    names = {scope.operands[name][0]: name for name in scope.awaited}
    shapes = {id: (1, 1) for id in conditions if id in names}
    for user in scope.records.values():
        for position, id in enumerate(user.srcs):
            if id in names:
                bits, width = _shape_wanted(user, position, scope)
                known_bits, known_width = shapes.get(id, (0, 1))
                shapes[id] = known_bits or bits, max(known_width, width)
    records = []
    for id, name in names.items():
        if id in shapes:
            bits, width = shapes[id]
            number = printed_number(name)
            notes = Notes(name[1:]) if number == NO_INDEX else NO_NOTES
            if constant := scope.annotations.get(id):
                width = max(width, min(constant.count(",") + 1, 16))
                notes = notes._replace(comment=f"the constant {constant}")
            fields = "intrinsic", OUTSIDE, (), bits or 32, width, (), (), number, notes
            records.append(InstrRecord(id, *fields))
            scope.notices.append(
                (scope.awaited[name], f"{name} is not defined here; taken as {bits or 32}x{width}")
            )
    return records


def _shape_wanted(user: InstrRecord, position: int, scope: Scope) -> _Shape:
    """A bit size of 0 stands for any."""
    if user.kind in ("phi", "deref"):
        return (0, 1) if user.kind == "deref" and position else (user.bit_size, user.num_components)
    if user.kind == "jump":
        return 1, 1
    tag, signature = user.tags[position], opcode(user.op) if user.kind == "alu" else None
    # A swizzle is printed only if it is not the whole value, so there is a channel to spare.
    needed = (
        max(max(tag) + 1, len(tag) + (tag == tuple(range(len(tag))))) if type(tag) is tuple else 0
    )
    width = next((size for size in VECTOR_SIZES if size >= needed), VECTOR_SIZES[-1])
    if signature is None or len(signature.inputs) != len(user.srcs):
        return 0, width
    wanted = signature.inputs[position]
    sizes = [user.bit_size] * (not signature.output.bit_size) + [
        scope.records[id].bit_size
        for id, input in zip(user.srcs, signature.inputs, strict=True)
        if id in scope.records and not input.bit_size
    ]
    bits = wanted.bit_size or (sizes[0] if sizes else int(wanted.base == "bool"))
    return bits, width if needed else wanted.num_components or user.num_components


def reconnect_phis(snapshot: Snapshot) -> Snapshot:
    """Give the sources from blocks that the text lacks to the edges that stand in for them."""
    shader = Shader(snapshot)
    for impl in shader.impls:
        for block in impl.blocks:
            phis = [instr for instr in block.instrs if instr.kind == "phi"]
            edges = dict.fromkeys(b.id for b in block.predecessors) if phis else {}
            for phi in phis:
                srcs = [src for src in phi.srcs if src.tag in edges]
                spare = [src.value for src in reversed(phi.srcs) if src.tag not in edges]
                served = {src.tag for src in srcs}
                for edge in (edge for edge in edges if edge not in served):
                    if not spare:
                        value = Intrinsic(impl, OUTSIDE, (), (), phi.bit_size, phi.num_components)
                        spare.append(value.insert(Cursor.before(impl.body)))
                    srcs.append(Src(spare.pop(), edge))
                phi.set_srcs(srcs)
    return shader.snapshot(strays=True)


def bind_indices(snapshot: Snapshot, wanted: dict[int, tuple[int, int]]) -> Snapshot:
    """Find the constants behind indices such as `[2]` where the nesting alone did not tell."""
    shader = Shader(snapshot)
    for impl in shader.impls:
        require(impl, Metadata.DOMINANCE)
        constants: dict[tuple[int, ...], list[Const]] = {}
        for instr in impl.instrs:
            if isinstance(instr, Const):
                constants.setdefault((instr.bit_size, *instr.values), []).append(instr)
            elif isinstance(instr, Deref) and instr.srcs and instr.srcs[-1].value.id in wanted:
                bit_size, bits = key = wanted[instr.srcs[-1].value.id]
                candidates = constants.setdefault(key, [])
                nearest = candidates[:-65:-1]
                found = next((c for c in nearest if c.block.dominates(instr.block)), None)
                if found is None:  # Old text, and text written by hand, has no such constant.
                    found = Builder(Cursor.before(instr)).const(bits, bit_size)
                    candidates.append(found)
                instr.srcs[-1].set(found)
    return shader.snapshot(strays=True)
