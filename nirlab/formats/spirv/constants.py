"""Constants. A specialisation constant takes its default value."""

from nirlab.formats.sizes import check_instructions
from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError, name_of
from nirlab.formats.spirv.context import Context, Data, as_value
from nirlab.ir import Builder, Constant, Cursor, Instr, Shader, Src
from nirlab.ir.folding import fold


def define_constant(context: Context, inst: Inst) -> None:
    type, operands = context.types[inst.type], inst.operands
    constant: Constant | None
    match inst.op.removeprefix("Spec"):
        case "Undef":
            constant = None
        case "ConstantNull":
            constant = Constant()
        case "ConstantTrue" | "ConstantFalse" if type.shape == (1, 1):
            constant = Constant((int(inst.op.endswith("True")),))
        case "Constant" if type.length == 1 and len(operands) == (type.bit_size + 31) // 32:
            constant = Constant((join_words(operands, type.bit_size),))
        case "ConstantComposite" if len(operands) == type.length and type.inner:
            parts = [context.constants[id] or Constant() for id in operands]
            for position, id in enumerate(operands):
                if context.type_of(id).shape != type.part(position).shape:
                    raise DamagedError(f"%{id} does not fit its place in this constant")
            scalars = [(part.values or (0,))[0] for part in parts]
            constant = Constant(elements=(*parts,)) if type.is_composite else Constant((*scalars,))
        case "ConstantOp":
            op = name_of("Op", operands[0]).rstrip("=")
            constant = _fold(context, inst._replace(op=op, operands=operands[1:]))
        case "ConstantTrue" | "ConstantFalse" | "Constant" | "ConstantComposite":
            raise DamagedError("this constant does not fit its type")
        case _:
            raise UnsupportedError(f"the instruction Op{inst.op} outside a function")
    context.constants[inst.id] = constant


def join_words(words: tuple[int, ...], bit_size: int) -> int:
    """The bit pattern of a literal, whose low word comes first."""
    return sum(word << 32 * position for position, word in enumerate(words)) % (1 << bit_size)


def _fold(context: Context, inst: Inst) -> Constant:
    """Translate the operation into a scratch function, and evaluate that."""
    scratch = Shader().new_function("scratch")
    context.b = Builder(Cursor.after(scratch.body))
    context.translate(inst)
    context.folded += len(scratch.start_block.instrs)
    check_instructions(context.folded)
    known: dict[Instr, tuple[int, ...]] = {}

    def source(src: Src) -> tuple[int, tuple[int, ...]]:
        return src.bit_size, tuple([known[src.value][channel] for channel in src.swizzle])

    for instr in scratch.instrs:
        if instr.kind in ("const", "undef"):
            known[instr] = instr.attrs or (0,) * instr.num_components
        elif instr.kind == "alu" and (result := fold(instr.op, *map(source, instr.srcs))):
            known[instr] = result
        else:
            raise DamagedError(f"Op{inst.op} cannot give a constant")

    def gather(data: Data) -> Constant:
        if isinstance(data, tuple):
            return Constant(elements=tuple(map(gather, data)))
        return Constant(known[as_value(data)])

    return gather(context.results.pop(inst.id))
