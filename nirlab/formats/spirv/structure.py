"""From SPIR-V's blocks and merge instructions to NIR's ifs and loops.

SPIR-V may leave a construct early: for a loop's continue block, the end of a switch or a
selection, or the next case. NIR has no such jumps, so the code that one *skips* is put where it
does not run. That is the other branch of the if, when there is just one, and else behind a flag:

    if (a) continue;        if a { } else {
    if (b) {                    if b {
        if (c) continue;            if c { loop_continue = true } else { x }
        x;             =>       }
    }                           if !loop_continue { y }
    y;                      }

A switch becomes a row of ifs, so every loop in the result is a loop of the source.

The methods that would call each other recursively are generators, which yield the call instead.
"""

from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

from nirlab.formats.sizes import check_nesting
from nirlab.formats.spirv.binary import DamagedError, Inst, UnsupportedError
from nirlab.formats.spirv.calls import give_result
from nirlab.formats.spirv.context import Context
from nirlab.formats.spirv.joins import find_joins
from nirlab.formats.spirv.module import BasicBlock, Routine
from nirlab.formats.spirv.phis import PhiVariables
from nirlab.formats.spirv.switches import in_falling_order, literals_by_target
from nirlab.ir import Block, Body, Builder, Construct, Cursor, If, Value, Variable, control_flow
from nirlab.ir.records import Notes
from nirlab.progress import Progress

type Task[Result] = Generator[Any, Any, Result]

# A run of early exits would nest without end, so after this many the flag is used.
_DEEPEST_SINKING = 8
_SELECTION_HINTS = {0x1: "flatten", 0x2: "don't flatten"}
_LOOP_HINTS = {0x1: "unroll", 0x2: "don't unroll"}


class _Site(NamedTuple):
    """The end of a block, where a store to a flag may be added later."""

    block: Block
    notes: Notes


@dataclass(eq=False)
class _Exit:
    """A block to which the code inside some construct may branch."""

    name: str  # of its flag
    start: _Site  # runs before the construct does, so the flag is cleared there
    loop: Body | None  # of the loop that the construct is in, or that it is
    is_break: bool = False
    sites: list[_Site] = field(default_factory=list)  # from where control skips to it
    flag: Variable | None = None


@dataclass
class _Run:
    """A list of NIR nodes that is being filled with a run of SPIR-V blocks."""

    body: Body
    end: int  # the block that comes next when control falls off the list's end
    depth: int
    loop: Body | None
    falls: bool = False  # whether control can reach the end without having skipped past it
    skips: dict[int, None] = field(default_factory=dict)  # where it may have skipped to
    is_exposed: bool = False  # whether control that has skipped can be at the cursor
    shelter: Body | None = None  # a branch that only the rest of the control runs through
    sunk: int = 0  # how many ifs deep in `body` the cursor is

    def inner(self, body: Body, end: int) -> _Run:
        depth = self.depth + self.sunk + 1
        check_nesting(depth)
        return _Run(body, end, depth, self.loop)


class Structurizer:
    def __init__(self, context: Context, routine: Routine, progress: Progress) -> None:
        self.context = context
        self.b = context.b
        self.routine = routine
        self.progress = progress
        self.phis = PhiVariables(context, routine)
        self.joins = find_joins(context, routine)
        self.exits: dict[int, _Exit] = {}
        self.unvisited = dict(routine.blocks)

    def build(self) -> None:
        whole = _Run(self.b.impl.body, -1, 0, None)
        stack: list[Task[Any]] = [self.fill(whole, next(iter(self.routine.blocks)))]
        result = None
        while stack:
            try:
                stack.append(stack[-1].send(result))
                result = None
            except StopIteration as finished:
                stack.pop()
                result = finished.value

    def fill(self, run: _Run, label: int | None, *, is_header: bool = False) -> Task[None]:
        """Translate the blocks from `label` on, until control leaves the run."""
        self.b.cursor = Cursor.after(run.body)
        while label is not None:
            if not is_header and (label == run.end or label in self.exits):
                self.leave(run, label)
                break
            if label not in self.unvisited:
                raise DamagedError(f"the control flow that reaches %{label} is not structured")
            block = self.unvisited[label]
            if block.merge and block.merge.op == "LoopMerge" and not is_header:
                label = yield self.loop(run, block, block.merge)
            elif self.joins.get(label):
                label = yield self.up_to_join(run, label, is_header)
            else:
                del self.unvisited[label]
                self.translate(run, block)
                label = yield from self.terminate(run, block)
            is_header = False
        if run.end in run.skips:
            del run.skips[run.end]
            run.falls = True

    def up_to_join(self, run: _Run, label: int, is_header: bool) -> Task[int | None]:
        """Translate what comes before the block's last join, as a run in the same list."""
        join = self.joins[label].pop()
        self.take_cover(run)
        part = run.inner(self.b.cursor.block.parent, join)
        with self.exit_to(join, "if_break", run.loop):
            yield self.fill(part, label, is_header=is_header)
        return join if self.go_on(run, part.body, [part]) else None

    def translate(self, run: _Run, block: BasicBlock) -> None:
        if block.phis or block.body or self.phis.has_stores(block):
            self.context.begin((block.body or [block.terminator])[0])
            self.take_cover(run)
        self.phis.load(block)
        for inst in block.body:
            self.context.translate(inst)
            self.progress.advance()
        self.context.begin(block.terminator)
        self.phis.store(block)

    def terminate(self, run: _Run, block: BasicBlock) -> Task[int | None]:
        """Translate a block's last instruction. Returns the block with which the run goes on."""
        inst, merge = block.terminator, block.merge
        if inst.op == "Branch":
            return inst.operands[0]
        if inst.op == "Unreachable":
            return None
        self.take_cover(run)
        selection = merge if merge and merge.op == "SelectionMerge" else None
        if inst.op == "BranchConditional":
            return (yield from self.branch(run, block, selection))
        if inst.op == "Switch":
            return (yield from self.switch(run, inst, selection))
        if inst.op in ("Kill", "TerminateInvocation"):
            self.b.intrinsic("terminate")
        elif inst.op in ("Return", "ReturnValue"):
            if inst.op == "ReturnValue":
                give_result(self.context, self.routine, inst.operands[0])
            self.b.jump("return")
        else:
            raise UnsupportedError(f"a block that ends in Op{inst.op}")
        return None

    def leave(self, run: _Run, label: int) -> None:
        if label == run.end:
            run.falls = True
            return
        exit = self.exits[label]
        if exit.loop is not run.loop:
            raise DamagedError(f"a branch to %{label} leaves a loop without passing its merge")
        self.take_cover(run)
        exit.sites.append(self.here())
        if exit.is_break:
            self.b.jump("break")
        else:
            run.skips[label] = None

    def take_cover(self, run: _Run) -> None:
        """Move the cursor to where control that has skipped does not come."""
        if not run.is_exposed:
            return
        if run.shelter is not None and run.sunk < _DEEPEST_SINKING:
            self.b.cursor = Cursor.after(run.shelter)
            run.sunk += 1
        else:
            self.b.cursor = Cursor.after(run.body)
            skipped = self.either(self.b.load(self.flag(label)) for label in run.skips)
            self.b.cursor = Cursor.after(self.insert_if(self.b.inot(skipped)).then_body)
            run.sunk = 1
        run.is_exposed = False

    def branch(self, run: _Run, block: BasicBlock, selection: Inst | None) -> Task[int | None]:
        if_true, if_false = targets = block.branch_targets
        onward = [label for label in targets if label not in self.exits]
        if selection and block.label not in self.joins:
            merge = selection.operands[0]
        else:  # If just one side stays in the construct, it is simply what follows the if.
            merge = onward[0] if len(onward) == 1 else run.end
        with self.exit_to(merge, "if_break", run.loop):
            node = self.insert_if(self.context.value(block.terminator.operands[0]), selection)
            sides = [run.inner(body, merge) for body in node.bodies]
            yield self.fill(sides[0], if_true)
            yield self.fill(sides[1], if_false)
        falling = self.go_on(run, node, sides)
        if len(falling) == 1 and not falling[0].skips:
            run.shelter = falling[0].body
        return merge if falling else None

    def switch(self, run: _Run, inst: Inst, selection: Inst | None) -> Task[int | None]:
        if selection is None:
            raise DamagedError("a switch has no merge instruction")
        b, merge = self.b, selection.operands[0]
        cases = literals_by_target(self.context, inst)
        tests = self.case_tests(self.context.value(inst.operands[0]), cases)
        falls = merge in cases
        with self.exit_to(merge, "switch_break", run.loop):
            order = in_falling_order(self.routine, cases, self.exits)
            waiting = {label for label in cases if label not in self.exits}
            self.exits |= {
                label: _Exit("fallthrough", self.here(), run.loop)
                for label in cases
                if label in waiting
            }
            for label in [label for label in order if label != merge]:
                self.context.begin(inst)
                test = tests[label]
                if label in waiting:
                    waiting.remove(label)
                    if self.exits[label].sites:
                        test = b.ior(test, b.load(self.flag(label)))
                    self.close(label)
                node = self.insert_if(test, selection)
                side = run.inner(node.then_body, merge)
                yield self.fill(side, label)
                side.skips = {target: None for target in side.skips if target not in waiting}
                falls |= bool(self.go_on(run, node, [side]))
        return merge if falls else None

    def case_tests(self, selector: Value, cases: dict[int, list[int]]) -> dict[int, Value]:
        """When each case is entered from the top. The default is, when no other one is."""
        b = self.b
        tests = {
            label: self.either(b.ieq(selector, literal) for literal in literals)
            for label, literals in cases.items()
            if literals
        }
        otherwise = b.inot(self.either(tests.values())) if tests else b.const(True)
        return dict.fromkeys(cases, otherwise) | tests

    def loop(self, run: _Run, header: BasicBlock, inst: Inst) -> Task[int | None]:
        """The continue construct follows the body, and a `continue` skips the rest of that."""
        merge, latch, control = inst.operands[:3]
        self.context.begin(inst)
        self.take_cover(run)
        node = control_flow.insert_loop(self.b.cursor)
        self.note(node, control, _LOOP_HINTS)
        self.b.cursor = Cursor.after(node.body)
        if latch == merge or latch in self.exits:
            raise DamagedError(f"%{latch} cannot be this loop's continue target")
        outer = self.exits.get(merge)
        self.exits[merge] = breaks = _Exit("", self.here(), node.body, is_break=True)
        for first, end in dict.fromkeys([(header.label, latch), (latch, header.label)]):
            part = run.inner(node.body, end)
            part.loop = node.body
            with self.exit_to(end, "loop_continue", node.body):
                yield self.fill(part, first, is_header=first == header.label)
            self.b.cursor = Cursor.after(node.body)
            if not part.falls:
                break
        del self.exits[merge]
        if outer:
            self.exits[merge] = outer
        self.b.cursor = Cursor.after(node)
        return merge if breaks.sites else None

    def go_on(self, run: _Run, after: If | Body, parts: list[_Run]) -> list[_Run]:
        """Come back from inner runs. Returns those from which control falls out."""
        self.b.cursor = Cursor.after(after)
        run.shelter = None
        for part in parts:
            run.skips |= part.skips
            run.is_exposed |= bool(part.skips)
        return [part for part in parts if part.falls]

    def here(self) -> _Site:
        return _Site(self.b.cursor.block, self.b.notes)

    @contextmanager
    def exit_to(self, label: int, flag_name: str, loop: Body | None) -> Iterator[None]:
        """Let the code that is built meanwhile skip to a block, unless it may do so already."""
        is_new = label not in self.exits
        if is_new:
            self.exits[label] = _Exit(flag_name, self.here(), loop)
        yield
        if is_new:
            self.close(label)

    def flag(self, label: int) -> Variable:
        exit = self.exits[label]
        exit.flag = exit.flag or self.context.local(exit.name, "bool")
        return exit.flag

    def close(self, label: int) -> None:
        """Nothing more can skip to this block. If its flag is read, clear it and set it."""
        exit = self.exits.pop(label)
        if exit.flag:
            for site in (exit.start, *exit.sites):
                b = Builder(Cursor.before_jump(site.block))
                b.notes = site.notes
                b.store(exit.flag, b.const(site is not exit.start))

    def either(self, conditions: Iterable[Value]) -> Value:
        return reduce(self.b.ior, conditions)

    def insert_if(self, condition: Value, selection: Inst | None = None) -> If:
        node = control_flow.insert_if(self.b.cursor, condition)
        self.note(node, selection.operands[1] if selection else 0, _SELECTION_HINTS)
        return node

    def note(self, node: Construct, control: int, hints: dict[int, str]) -> None:
        hint = next((hint for bit, hint in hints.items() if control & bit), "")
        node.set(notes=self.b.notes._replace(comment=hint))
