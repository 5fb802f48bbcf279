"""Reads a function's body: its blocks, ifs and loops. Block labels and `else` may be left out."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from nirlab.formats.text.declarations import read_variable
from nirlab.formats.text.instructions import read_instr
from nirlab.formats.text.scope import Scope, UnreadableError
from nirlab.ir.records import (
    NO_INDEX,
    NO_NOTES,
    BlockRecord,
    FunctionRecord,
    IfRecord,
    InstrRecord,
    LoopRecord,
    Mark,
    NodeRecord,
    Notes,
)
from nirlab.limits import MAX_INSTRUCTIONS, MAX_NESTING

_STRUCTURE = re.compile(
    r"(?:(?P<divergence>con|div) +)?"
    r"(?:block +(?P<label>\w+) *:|if +(?P<condition>[^{/]*[^{/ ]) *(?://(?P<hint>[^{]*))?\{"
    r"|(?P<loop>loop) *\{|\} *(?:(?P<mark>else|continue) *\{)?) *(?://(?P<comment>.*))?"
)


@dataclass(slots=True)
class _Block:
    label: str = ""
    notes: Notes = NO_NOTES
    instrs: list[InstrRecord] = field(default_factory=list)


class BodyReader:
    """Takes the lines after `impl NAME {`, one at a time."""

    def __init__(self, declared: FunctionRecord, scope: Scope) -> None:
        self.declared = declared
        self.scope = scope
        self.block = _Block()
        self.nodes: list[_Block | IfRecord | LoopRecord | Mark] = [self.block]
        self.open: list[str] = []  # for each open list: then, else, loop or continue
        self.labels: set[str] = set()
        self.side_by_side: list[tuple[int, str]] = []  # blocks that follow a block: line, label

    def read(self, line: str) -> bool:
        """Read a stripped line, and say whether it closed the function."""
        if line[0].isdigit():
            self.block.instrs.append(read_instr(line, self.scope))
        elif line.startswith("//"):
            pass
        elif match := _STRUCTURE.fullmatch(line):
            return self._read_structure(match)
        elif line.startswith("decl_var "):
            var = read_variable(line, self.scope.new_id())
            if self.scope.locals.setdefault(var.name, var) is not var:
                raise UnreadableError(f"{var.name} is declared a second time", var.name)
        else:
            self.block.instrs.append(read_instr(line, self.scope))
        return False

    def _read_structure(self, match: re.Match[str]) -> bool:
        divergence, label, condition, hint, loop, mark, comment = match.groups("")
        if label:
            self._label_block(label, Notes(divergence=divergence) if divergence else NO_NOTES)
        elif condition or loop:
            if len(self.open) == MAX_NESTING:
                raise UnreadableError(f"this is nested deeper than the limit of {MAX_NESTING}")
            notes = Notes(divergence=divergence, comment=(hint or comment).strip())
            id = self.scope.new_id()
            node = (
                LoopRecord(id, notes) if loop else IfRecord(id, self._condition(condition), notes)
            )
            self.open.append("loop" if loop else "then")
            self.scope.constants.append({})
            self._start_block(node)
        elif mark:
            if self.open[-1:] != ["then" if mark == "else" else "loop"]:
                raise UnreadableError(f"no {'if' if mark == 'else' else 'loop'} is open here", mark)
            self.open[-1] = mark
            self.scope.constants[-1] = {}
            self._start_block("else" if mark == "else" else "continue")
        elif self.open:
            if self.open.pop() == "then":
                self._start_block("else")
            self.scope.constants.pop()
            self._start_block("end")
        else:
            return True
        return False

    def _condition(self, text: str) -> int:
        id, swizzle = self.scope.operand(text)
        if swizzle is not None:
            raise UnreadableError("a condition cannot have a swizzle; put a mov before this", text)
        return id

    def _start_block(self, *before: IfRecord | LoopRecord | Mark) -> None:
        if len(self.scope.records) > MAX_INSTRUCTIONS:
            raise UnreadableError(f"this is past the limit of {MAX_INSTRUCTIONS:,} instructions")
        self.block = _Block()
        self.nodes += (*before, self.block)

    def _label_block(self, label: str, notes: Notes) -> None:
        if label in self.labels:
            raise UnreadableError(f"there is a block called {label} already", label)
        self.labels.add(label)
        if self.block.label or self.block.instrs:
            self.side_by_side.append((self.scope.line, label))
            self.scope.constants[-1] = {}  # With gotos, coming earlier does not mean dominating.
            self._start_block()
        self.block.label, self.block.notes = label, notes

    def finish(self) -> FunctionRecord:
        scope = self.scope
        for name, line in scope.awaited.items():
            raise UnreadableError(f"{name} is used but never defined", name, line)
        last = self.block
        if self.side_by_side and self.side_by_side[-1][1] == last.label and not last.instrs:
            self.side_by_side.pop()
        else:
            self._start_block()
        blocks = [node for node in self.nodes if isinstance(node, _Block)]
        structured = not any(i.kind == "jump" and i.attrs for b in blocks for i in b.instrs[-1:])
        if structured and self.side_by_side:
            line, label = self.side_by_side[0]
            raise UnreadableError("a new block can start only after an if or a loop", label, line)
        self._name_blocks(blocks)
        next_index = self._number_values(blocks)
        *body, end = map(self._freeze, self.nodes)
        assert isinstance(end, BlockRecord)
        return self.declared._replace(
            locals=tuple(scope.locals.values()),
            body=tuple(body),
            end_block=end,
            next_index=next_index,
            structured=structured,
        )

    def _name_blocks(self, blocks: list[_Block]) -> None:
        """A block without a label is called what the printer would call it."""
        for position, block in enumerate(blocks):
            if not block.label:
                block.label = f"b{position}" + "'" * (f"b{position}" in self.labels)
                self.labels.add(block.label)
        for label, line in self.scope.block_uses.items():
            if label not in self.labels:
                raise UnreadableError(f"there is no block called {label}", label, line)

    def _number_values(self, blocks: list[_Block]) -> int:
        """Give the values that have only a name the numbers after the highest."""
        numbers = [record.number for record in self.scope.records.values() if record.num_components]
        next_index = max([number for number in numbers if number != NO_INDEX], default=-1) + 1
        for block in blocks if NO_INDEX in numbers else ():
            for position, record in enumerate(block.instrs):
                if record.num_components and record.number == NO_INDEX:
                    block.instrs[position] = record._replace(number=next_index)
                    next_index += 1
        return next_index

    def _freeze(self, node: _Block | IfRecord | LoopRecord | Mark) -> NodeRecord:
        if isinstance(node, _Block):
            return BlockRecord(self.scope.block(node.label), tuple(node.instrs), node.notes)
        return node
