"""Reads a SPIR-V module into the raw NIR that Mesa would make of it: variables, calls, returns.

`module` sorts the instructions, `entry` picks the entry point, and `types`, `constants` and
`variables` define the globals. Then `structure` walks each function that the entry point needs,
and hands its instructions to the handlers that the other files register.
"""

from graphlib import CycleError, TopologicalSorter

from nirlab.analysis.validation import find_faults
from nirlab.collector import without_collection
from nirlab.errors import EditError, LimitError, NirlabError
from nirlab.formats.sizes import check_instructions
from nirlab.formats.spirv import (  # noqa: F401
    calls,
    cooperation,
    extensions,
    matrices,
    memory,
    standard,
)
from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError
from nirlab.formats.spirv.constants import define_constant
from nirlab.formats.spirv.context import Context
from nirlab.formats.spirv.entry import STAGES, choose_entry_point, read_modes
from nirlab.formats.spirv.module import EntryPoint, Module, Routine
from nirlab.formats.spirv.names import Namespace, signature
from nirlab.formats.spirv.phis import repair_dominance
from nirlab.formats.spirv.structure import Structurizer
from nirlab.formats.spirv.variables import declare_global
from nirlab.ir import Builder, Cursor, Shader
from nirlab.ir.records import Source
from nirlab.progress import Progress

_MOST_PARTS = 32_000_000  # in all the arrays and structs that a shader holds as values


def read_spirv(
    data: bytes,
    name: str = "SPIR-V",
    *,
    entry: str | None = None,
    stage: str | None = None,
    source: Source | None = None,
) -> Shader:
    """The shader of one entry point. `source` stands in for the text that the module carries."""
    module = Module()
    try:
        with without_collection():
            module.read(data)
            source = source or module.lines.source(name)
            return _translate(module, choose_entry_point(module, entry, stage), source)
    except LookupError, ValueError, EditError:
        # Handlers unpack their operands and look up ids without asking first.
        error: NirlabError = DamagedError("an instruction's operands do not fit it")
    except NirlabError as refusal:
        error = refusal
    kind = LimitError if isinstance(error, LimitError) else NirlabError
    raise kind(f"{name}: {error}{_place(module.current, source)}") from None


def _place(inst: Inst | None, source: Source | None) -> str:
    if inst is None:
        return ""
    lines = source.text.split("\n") if source else []
    if 0 < inst.line <= len(lines):
        return f"\n  line {inst.line}: {lines[inst.line - 1].strip()[:160]}"
    return f" (Op{inst.op} at byte {inst.offset:#x})"


def _translate(module: Module, entry: EntryPoint, source: Source | None) -> Shader:
    context = Context(module)
    context.stage, shader = STAGES[entry.model], context.shader
    routines = _reachable(module, entry)
    variables = _define_globals(context, entry, routines)
    info = read_modes(context, entry)
    context.has_source = source is not None
    _check_composites(context, routines)

    names = Namespace("#")
    for id, routine in routines.items():
        module.current, is_entry = routine.header, id == entry.function
        name = entry.name if is_entry else module.names.get(id)
        params = calls.parameters(context, routine)
        if is_entry and params:
            raise DamagedError("the entry point has parameters or a result")
        context.functions[id] = shader.new_function(
            names.claim(signature(name or f"function{id}")), params, entrypoint=is_entry
        )
    total = sum(len(block.body) for r in routines.values() for block in r.blocks.values())
    with Progress("reading SPIR-V", total, "instruction") as progress:
        for id, routine in routines.items():
            context.b, context.results = Builder(Cursor.after(context.functions[id].body)), {}
            if id == entry.function:
                _initialize(context, variables)
            calls.receive_arguments(context, routine)
            Structurizer(context, routine, progress).build()
            repair_dominance(context)

    module.current = None
    structs = tuple(context.types.structs.items())
    shader.set_header(info=tuple(info.items()), structs=structs, source=source)
    if faults := find_faults(shader):
        raise DamagedError(f"its types do not agree, in {faults[0]}")
    return shader


def _reachable(module: Module, entry: EntryPoint) -> dict[int, Routine]:
    """The entry point's function, and then those that it needs."""
    callees: dict[int, list[int]] = {}
    pending = [entry.function]
    for id in pending:
        if id not in module.routines:
            raise DamagedError(f"%{id} is not a function")
        if id not in callees:
            insts = module.routines[id].insts
            callees[id] = [inst.operands[0] for inst in insts if inst.op == "FunctionCall"]
            pending += callees[id]
    try:
        TopologicalSorter(callees).prepare()
    except CycleError:
        raise UnsupportedError("recursion") from None
    return {id: module.routines[id] for id in callees}


def _define_globals(
    context: Context, entry: EntryPoint, routines: dict[int, Routine]
) -> list[Inst]:
    """Returns the variables. Those of the module's other entry points are left out."""
    module, variables = context.module, []
    is_alone, mentioned = len(module.entry_points) == 1, set(entry.interface)
    for routine in () if is_alone else routines.values():
        mentioned.update(word for inst in routine.insts for word in inst.operands)
    for inst in module.globals:
        module.current = inst
        if inst.op.startswith("Type"):
            context.types.define(inst)
        elif inst.op != "Variable":
            define_constant(context, inst)
        elif is_alone or inst.id in mentioned:
            variables.append(inst)
    for inst in variables:
        module.current = inst
        declare_global(context, inst)
    return variables


def _check_composites(context: Context, routines: dict[int, Routine]) -> None:
    """A few instructions on large arrays can come to very many. Tell so before building them."""
    moved = held = 0
    for routine in routines.values():
        for inst in (*routine.params, *routine.insts):
            context.module.current = inst
            size = context.types[inst.type].size if inst.type else 0
            held += size
            if inst.op in ("FunctionParameter", "Load", "Phi"):
                moved += size
            elif inst.op == "Store":
                moved += context.type_of(inst.operands[1]).size
            elif inst.op == "CopyMemory":
                moved += 2 * context.types.pointee(context.type_of(inst.operands[0])).size
            check_instructions(moved)
            if held > _MOST_PARTS:
                raise LimitError(
                    f"its arrays and structs have more than the limit of {_MOST_PARTS:,} parts"
                )


def _initialize(context: Context, variables: list[Inst]) -> None:
    """Store the initial values of the globals that each invocation has for itself."""
    for inst in variables:
        place = context.globals[inst.id]
        if len(inst.operands) > 1 and place.mode in ("shader_temp", "shader_out"):
            context.begin(inst)
            memory.store(context, place, context.data(inst.operands[1]))
