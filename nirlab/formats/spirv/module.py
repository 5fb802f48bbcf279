"""A module sorted into its sections: names, decorations, entry points, globals and functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nirlab.formats.sizes import check_instructions
from nirlab.formats.spirv.binary import (
    DamagedError,
    Inst,
    UnsupportedError,
    name_of,
    read_string,
    read_words,
    split_instructions,
)
from nirlab.formats.spirv.lines import LineTracker
from nirlab.progress import Progress

Target = int | tuple[int, int]  # an id, or a struct's id and the position of a member
Decorations = Mapping[str, Sequence[int]]

_TERMINATORS = frozenset(
    {"Branch", "BranchConditional", "Switch", "Return", "ReturnValue"}
    | {"Kill", "TerminateInvocation", "Unreachable"}
)
_WITHOUT_EFFECT = frozenset(
    {"Nop", "Extension", "SourceExtension", "ModuleProcessed", "MemoryModel", "DecorationGroup"}
    | {"DecorateString", "MemberDecorateString", "LifetimeStart", "LifetimeStop", "AssumeTrueKHR"}
)


class EntryPoint(NamedTuple):
    name: str
    model: str
    function: int
    interface: Sequence[int]


@dataclass
class BasicBlock:
    label: int
    phis: list[Inst] = field(default_factory=list)
    body: list[Inst] = field(default_factory=list)
    merge: Inst | None = None  # OpSelectionMerge or OpLoopMerge
    terminator: Inst = field(init=False)

    @property
    def branch_targets(self) -> tuple[int, ...]:
        """Where it goes next, unless it ends in a switch."""
        op, operands = self.terminator.op, self.terminator.operands
        return {"Branch": operands[:1], "BranchConditional": operands[1:3]}.get(op, ())


@dataclass
class Routine:
    """A SPIR-V function."""

    header: Inst
    params: list[Inst] = field(default_factory=list)
    blocks: dict[int, BasicBlock] = field(default_factory=dict)  # the first is the entry

    @property
    def insts(self) -> list[Inst]:
        """All but those that open and close its blocks."""
        return [inst for block in self.blocks.values() for inst in block.phis + block.body]


class Module:
    def __init__(self) -> None:
        self.current: Inst | None = None  # what is being worked on, for error messages
        self.lines = LineTracker()
        self.capabilities: list[str] = []
        self.entry_points: list[EntryPoint] = []
        self.modes: list[Inst] = []
        self.names: dict[Target, str] = {}
        self.globals: list[Inst] = []  # types, constants and variables
        self.routines: dict[int, Routine] = {}
        self.definitions: dict[int, Inst] = {}
        self._decorations: dict[Target, dict[str, Sequence[int]]] = {}
        self._kept = 0  # how many instructions, apart from those about the source
        self._imports: dict[int, str] = {}
        self._routine: Routine | None = None
        self._block: BasicBlock | None = None

    def decorations(self, target: Target) -> Decorations:
        return self._decorations.get(target, {})

    def read(self, data: bytes) -> None:
        words = read_words(data)
        self.lines.generator = words[2] >> 16
        with Progress("sorting SPIR-V", len(data), "B") as progress:
            done = 0
            for inst in split_instructions(words):
                self.current = inst
                if inst.op in ("ExtInst", "ExtInstWithForwardRefsKHR"):
                    self._read_extended(inst)
                elif inst.op not in _WITHOUT_EFFECT and not self.lines.read(inst):
                    self._place(inst)
                self.current = None
                progress.advance(inst.offset - done)
                done = inst.offset
        if self._routine is not None:
            raise DamagedError("it ends inside a function")

    def _read_extended(self, inst: Inst) -> None:
        library, number, operands = self._imports[inst.operands[0]], *_first(inst.operands[1:])
        if library.startswith("NonSemantic.Shader.DebugInfo."):
            self.lines.read_debug_info(inst._replace(operands=operands), number, self.definitions)
        elif not library.startswith(("NonSemantic.", "OpenCL.DebugInfo", "DebugInfo")):
            name = name_of(library, number) if library == "GLSL.std.450" else f"#{number}"
            self._place(inst._replace(op=f"ExtInst {library} {name}", operands=operands))

    def _place(self, inst: Inst) -> None:
        self._kept += 1
        check_instructions(self._kept)
        if inst.id and self.definitions.setdefault(inst.id, inst) is not inst:
            raise DamagedError(f"%{inst.id} is defined twice")
        if self._routine is None:
            self._read_global(inst)
        else:
            self._read_local(inst._replace(line=self.lines.line), self._routine)

    def _read_global(self, inst: Inst) -> None:
        operands = inst.operands
        match inst.op:
            case "Capability":
                self.capabilities.append(name_of("Capability", operands[0]))
            case "ExtInstImport":
                self._imports[inst.id] = read_string(operands)[0]
            case "EntryPoint":
                name, interface = read_string(operands[2:])
                model = name_of("ExecutionModel", operands[0])
                self.entry_points.append(EntryPoint(name, model, operands[1], interface))
            case "ExecutionMode" | "ExecutionModeId":
                self.modes.append(inst)
            case "Name":
                self.names[operands[0]] = read_string(operands[1:])[0]
            case "MemberName":
                self.names[operands[0], operands[1]] = read_string(operands[2:])[0]
            case "Decorate" | "DecorateId":
                self._decorate(operands[0], *_first(operands[1:]))
            case "MemberDecorate":
                self._decorate((operands[0], operands[1]), *_first(operands[2:]))
            case "GroupDecorate":
                self._decorate_as(operands[0], operands[1:])
            case "GroupMemberDecorate":
                members = zip(operands[1::2], operands[2::2], strict=True)
                self._decorate_as(operands[0], list(members))
            case "Function":
                self.routines[inst.id] = self._routine = Routine(inst)
            case _:
                self.globals.append(inst)

    def _decorate(self, target: Target, decoration: int, values: Sequence[int]) -> None:
        self._decorations.setdefault(target, {})[name_of("Decoration", decoration)] = values

    def _decorate_as(self, group: int, targets: Sequence[Target]) -> None:
        for target in targets:
            self._decorations.setdefault(target, {}).update(self.decorations(group))

    def _read_local(self, inst: Inst, routine: Routine) -> None:
        block = self._block
        if block is None:
            self._read_between_blocks(inst, routine)
        elif inst.op in _TERMINATORS:
            block.terminator, self._block = inst, None
            self.lines.end_block()
        elif inst.op in ("Label", "FunctionEnd"):
            if not block.body:
                raise DamagedError(f"block %{block.label} does not end in a branch")
            # Other stages end blocks in other ways. Translating the instruction refuses it.
            block.terminator, self._block = block.body.pop(), None
            self._read_between_blocks(inst, routine)
        elif inst.op in ("SelectionMerge", "LoopMerge"):
            block.merge = inst
        else:
            (block.phis if inst.op == "Phi" else block.body).append(inst)

    def _read_between_blocks(self, inst: Inst, routine: Routine) -> None:
        if inst.op == "Label":
            routine.blocks[inst.id] = self._block = BasicBlock(inst.id)
        elif inst.op == "FunctionParameter" and not routine.blocks:
            routine.params.append(inst)
        elif inst.op != "FunctionEnd":
            raise DamagedError("this instruction is in no block")
        elif routine.blocks:
            self._routine = None
            self.lines.line = 0
        else:
            raise UnsupportedError("a function without a body", "Link the module first")


def _first(words: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    return words[0], words[1:]
