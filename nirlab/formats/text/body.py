"""Reads a function's body: its blocks, ifs and loops. Block labels and `else` may be left out."""

import re
from dataclasses import dataclass, field

from nirlab.formats.sizes import check_nesting
from nirlab.formats.text.declarations import read_variable
from nirlab.formats.text.instructions import read_instr
from nirlab.formats.text.repairs import OUTSIDE, outside_values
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
lazy from nirlab.formats.text.old_syntax import Upgrader

_OLD_MARKS = re.compile(
    r"ssa_\d|/\*|\bintrinsic |\bg?r\d+\b|-%|\babs\(|\.sat\b|pass_flags|= \*?%|^call .*\w$"
)
_STRUCTURE = re.compile(
    r"(?:(?P<divergence>con|div) +)?(?:block +(?P<label>\w+) *:"
    r"|(?:if ++(?P<condition>[^{/]++)|(?P<loop>loop) *+)(?://(?P<hint>[^{]*+))?\{"
    r"|\} *+(?:(?P<mark>else|continue) *\{)?) *+(?://(?P<comment>.*))?"
)


@dataclass(slots=True, eq=False, repr=False)
class _Block:
    label: str = ""
    notes: Notes = NO_NOTES
    instrs: list[InstrRecord] = field(default_factory=list)
    line: int = 0  # of its label, if it follows a block and not an if or a loop


_Node = _Block | IfRecord | LoopRecord | Mark


class BodyReader:
    """Takes the lines after `impl NAME {`, one at a time."""

    def __init__(
        self, declared: FunctionRecord, scope: Scope, is_fragment: bool, strict: bool
    ) -> None:
        self.declared = declared
        self.scope = scope
        self.is_fragment = self.is_partial = is_fragment
        self.strict = strict
        self.block = _Block()
        self.nodes: list[_Node] = [self.block]
        self.open: list[str] = []  # for each open list: then, else, loop or continue
        self.labels: set[str] = set()
        self.prologue: list[InstrRecord] = []  # old registers, which no block declares
        self.upgrader: Upgrader | None = None  # from the first line in an older syntax on
        self.has_loose_jump = False  # a break or continue whose loop starts above the fragment
        self.wrappers = 0

    @property
    def latest_id(self) -> int:
        """What a remark below the last line is about."""
        return self.block.instrs[-1].id if self.block.instrs else self.declared.id

    def read(self, line: str) -> bool:
        """Read a stripped line, and say whether it closed the function."""
        if self.upgrader is None:
            try:
                if line[0] in "1368@":
                    self.block.instrs.append(read_instr(line, self.scope))
                    return False
                return self._read_today(line)
            except UnreadableError:
                if not _OLD_MARKS.search(line):
                    raise
                self.upgrader = Upgrader(self.scope, self.prologue)
        closed = False
        for today in self.upgrader.upgrade(line):
            closed = self._read_today(today)
        return closed

    def _read_today(self, line: str) -> bool:
        if line.startswith("//"):
            pass
        elif match := _STRUCTURE.fullmatch(line):
            return self._read_structure(match)
        elif line.startswith("decl_var "):
            var = read_variable(line, self.scope.new_id())
            table = self.scope.locals if var.mode == "function_temp" else self.scope.globals
            if table.setdefault(var.name, var) is not var:
                raise UnreadableError(f"{var.name} is declared a second time", var.name)
        elif re.fullmatch(r"preamble [^\s()]+", line):
            self.declared = self.declared._replace(flags=(*self.declared.flags, line))
        else:
            self.block.instrs.append(read_instr(line, self.scope))
            if self.is_fragment and line in ("break", "continue"):
                self.has_loose_jump |= "loop" not in self.open and "continue" not in self.open
        return False

    def _read_structure(self, match: re.Match[str]) -> bool:
        divergence, label, condition, loop, hint, mark, comment = match.groups("")
        if label:
            self._label_block(label, Notes(divergence=divergence) if divergence else NO_NOTES)
        elif condition or loop:
            remark = (hint or comment).strip()
            notes = Notes("", divergence, remark) if divergence or remark else NO_NOTES
            node: IfRecord | LoopRecord
            if loop:
                node = LoopRecord(self.scope.new_id(), notes)
            else:
                node = IfRecord(self.scope.new_id(), self._condition(condition.strip()), notes)
            self._enter("loop" if loop else "then")
            self._start_block(node)
        elif self.open or (self.is_fragment and self._open_above(mark)):
            self._leave(mark)
        elif mark:
            raise UnreadableError(f"no {'if' if mark == 'else' else 'loop'} is open here", mark)
        else:
            return True
        return False

    def _enter(self, kind: str) -> None:
        check_nesting(len(self.open) + self.wrappers + 1)
        self.open.append(kind)
        self.scope.constants.append({})

    def _leave(self, mark: str) -> None:
        """Go on to the else or continue list, or without a mark, to what follows the construct."""
        if mark:
            if self.open[-1] != ("then" if mark == "else" else "loop"):
                raise UnreadableError(f"no {'if' if mark == 'else' else 'loop'} is open here", mark)
            self.open[-1] = mark
            self.scope.constants[-1] = {}
            self._start_block("else" if mark == "else" else "continue")
        else:
            if self.open.pop() == "then":
                self._start_block("else")
            self.scope.constants.pop()
            self._start_block("end")

    def _open_above(self, mark: str) -> bool:
        """A fragment closes what it did not open. Says whether that is an if or a loop."""
        if self.strict:
            raise UnreadableError("this closes nothing: the text's start is missing", "}")
        if not mark and self.block.line and not self.block.instrs:
            return False  # Only the end block follows a block and is empty.
        ends_in_jump = bool(self.block.instrs) and self.block.instrs[-1].kind == "jump"
        if mark == "continue" or (not mark and self.has_loose_jump and not ends_in_jump):
            self._wrap_in_loop()
        else:
            condition = self.scope.operand(f"%condition_{self.scope.line}")[0]
            opening: list[_Node] = [_Block(), IfRecord(self.scope.new_id(), condition)]
            self.nodes[:0] = opening if mark else [*opening, _Block(), "else"]
            self._enter("then" if mark else "else")
            self.scope.notice("this closes something above the fragment; an if was assumed")
        self.wrappers += 1
        return True

    def _wrap_in_loop(self) -> None:
        self.nodes[:0] = [_Block(), LoopRecord(self.scope.new_id())]
        self._enter("loop")
        self.has_loose_jump = False
        self.scope.notice("a loop was assumed around the code down to here")

    def _condition(self, text: str) -> int:
        id, swizzle = self.scope.operand(text)
        if swizzle is not None:
            raise UnreadableError("a condition cannot have a swizzle; put a mov before this", text)
        return id

    def _start_block(self, *before: IfRecord | LoopRecord | Mark) -> None:
        self.block = _Block()
        self.nodes += (*before, self.block)

    def _label_block(self, label: str, notes: Notes) -> None:
        if label in self.labels:
            if label != "block_0" or "end" in self.labels:
                raise UnreadableError(f"there is a block called {label} already", label)
            label = "end"  # Around 2017, the end block had no number of its own.
        self.labels.add(label)
        if self.block.label or self.block.instrs:
            self.scope.constants[-1] = {}  # With gotos, coming earlier does not mean dominating.
            self._start_block()
            self.block.line = self.scope.line
        self.block.label, self.block.notes = label, notes

    def finish(self, has_header: bool) -> FunctionRecord:
        scope = self.scope
        while self.open:
            self._leave("")
        end = self.block if self.block.line and not self.block.instrs else _Block()
        if end is self.block:
            self.nodes.pop()
        if self.has_loose_jump:
            self._wrap_in_loop()
            self._leave("")
        structured = not any(i.kind == "jump" and i.attrs for i in scope.records.values())
        if structured:
            self._join_neighbours()
        self._name_blocks(end, structured)
        blocks = [node for node in self.nodes if isinstance(node, _Block)]
        strays = self._supply_values(blocks[0], has_header)
        next_index = self._number_values(blocks, strays)
        return self.declared._replace(
            locals=tuple(scope.locals.values()),
            body=tuple(map(self._freeze, self.nodes)),
            end_block=BlockRecord(scope.block(end.label), (), end.notes),
            next_index=next_index,
            structured=structured,
            strays=tuple(strays),
        )

    def _join_neighbours(self) -> None:
        """Blocks stand side by side only where the text between them was left out."""
        joined: list[_Node] = []
        for node in self.nodes:
            if isinstance(node, _Block) and joined and isinstance(joined[-1], _Block):
                if self.strict or not self.is_partial:
                    cause = "a new block can start only after an if or a loop"
                    raise UnreadableError(cause, node.label, node.line)
                self.scope.notices.append(
                    (node.line, f"{node.label} was joined to the block above")
                )
                joined[-1].instrs += node.instrs
                self.labels.discard(node.label)
            else:
                joined.append(node)
        self.nodes = joined

    def _name_blocks(self, end: _Block, structured: bool) -> None:
        """A block without a label is called what the printer would call it."""
        blocks = [*[node for node in self.nodes if isinstance(node, _Block)], end]
        counts_from_start = not (self.is_fragment and self.labels)
        for position, block in enumerate(blocks):
            if not block.label:
                is_free = counts_from_start and f"b{position}" not in self.labels
                block.label = f"b{position}" if is_free else f"b{position}'"
                self.labels.add(block.label)
        for label, line in self.scope.block_uses.items():
            if label in self.labels:
                continue
            if not self.is_partial:
                raise UnreadableError(f"there is no block called {label}", label, line)
            self.scope.notices.append((line, f"{label} is not in the text; its edge is a guess"))
            if not structured:
                self.nodes.append(_Block(label))

    def _supply_values(self, start: _Block, has_header: bool) -> list[InstrRecord]:
        """Put what no line defines at the top. Returns the values that a broken shader lost."""
        scope = self.scope
        if self.strict and not self.is_fragment:
            for name, line in scope.awaited.items():
                raise UnreadableError(f"{name} is used but never defined", name, line)
        if self.is_fragment:  # Its first phis pick between values from outside.
            as_outside = {"kind": "intrinsic", "op": OUTSIDE, "attrs": (), "srcs": (), "tags": ()}
            for position, record in enumerate(start.instrs):
                if record.kind == "phi":
                    record = record._replace(**as_outside)  # type: ignore[arg-type]
                    start.instrs[position] = scope.records[record.id] = record
        conditions = (node.condition for node in self.nodes if isinstance(node, IfRecord))
        missing = outside_values(scope, conditions) if scope.awaited else []
        is_broken = has_header and not self.is_partial
        self.is_partial |= bool(missing) and not is_broken
        start.instrs[:0] = self.prologue if is_broken else missing + self.prologue
        scope.records.update({record.id: record for record in missing})
        return missing if is_broken else []

    def _number_values(self, blocks: list[_Block], strays: list[InstrRecord]) -> int:
        """Give the values that have only a name the numbers after the highest."""
        numbers = {record.number for record in self.scope.records.values() if record.num_components}
        next_index = max(numbers - {NO_INDEX}, default=-1) + 1
        for records in [*[block.instrs for block in blocks], strays] if NO_INDEX in numbers else ():
            for position, record in enumerate(records):
                if record.num_components and record.number == NO_INDEX:
                    records[position] = record._replace(number=next_index)
                    next_index += 1
        return next_index

    def _freeze(self, node: _Node) -> NodeRecord:
        if isinstance(node, _Block):
            return BlockRecord(self.scope.block(node.label), tuple(node.instrs), node.notes)
        return node
