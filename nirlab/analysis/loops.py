"""Loop analysis: how each loop ends, what counts its iterations, and how many there are."""

from typing import NamedTuple

from nirlab.analysis.induction import Induction, find_inductions, first_iteration_where
from nirlab.ir import Block, Body, Deref, Function, If, Instr, Loop, Tex


class LoopOptions(NamedTuple):
    """What the hardware cannot index, so that a loop which does has to be unrolled."""

    indirect_mask: frozenset[str] = frozenset()  # variable modes
    force_unroll_sampler_indirect: bool = False


class Terminator(NamedTuple):
    """An if, directly in the loop's body, with a branch that ends in `break`."""

    node: If
    breaks_on: bool  # the value of the condition that leaves the loop
    trip_count: int | None  # how often control gets past it, if that is known

    @property
    def staying_branch(self) -> Body:
        return self.node.else_body if self.breaks_on else self.node.then_body

    @property
    def leaving_branch(self) -> Body:
        return self.node.then_body if self.breaks_on else self.node.else_body


class LoopInfo(NamedTuple):
    terminators: tuple[Terminator, ...]
    inductions: tuple[Induction, ...]
    is_complex: bool  # it has a continue, or a break that is neither a terminator's nor last
    force_unroll: bool

    @property
    def limiting_terminator(self) -> Terminator | None:
        """The one that is sure to end the loop first."""
        known = [found for found in self.terminators if found.trip_count is not None]
        return min(known, key=lambda found: found.trip_count or 0, default=None)

    @property
    def trip_count(self) -> int | None:
        """The most iterations that the loop can complete, if that is known."""
        limiting = self.limiting_terminator
        return limiting.trip_count if limiting else None


class LoopTable(dict[Loop, LoopInfo]):
    options = LoopOptions()


def analyze_loops(impl: Function, options: LoopOptions = LoopTable.options) -> LoopTable:
    own_blocks: dict[Loop, list[Block]] = {loop: [] for loop in impl.loops}
    position = {block: index for index, block in enumerate(impl.blocks if own_blocks else ())}
    for block in position:
        if loop := block.loop:
            own_blocks[loop].append(block)
    table = LoopTable(
        {loop: _analyze(loop, own, position, options) for loop, own in own_blocks.items()}
    )
    table.options = options
    return table


def _analyze(
    loop: Loop, own_blocks: list[Block], position: dict[Block, int], options: LoopOptions
) -> LoopInfo:
    jumps = {block: block.jump.op for block in own_blocks if block.jump}
    continues = [position[block] for block, op in jumps.items() if op == "continue"]
    inductions = find_inductions(loop, position)
    terminators = []
    for node in loop.body:
        if not isinstance(node, If):
            continue
        then_breaks, else_breaks = (jumps.get(body.last) == "break" for body in node.bodies)
        if then_breaks != else_breaks:
            # A continue that comes earlier could skip the test in the very iteration that counts.
            always_tested = not continues or continues[0] > position[node.before]
            count = (
                first_iteration_where(node.condition, then_breaks, inductions)
                if always_tested
                else None
            )
            terminators.append(Terminator(node, then_breaks, count))
    plain_exits = {loop.body.last, *[found.leaving_branch.last for found in terminators]}
    is_complex = bool(continues or loop.continue_body) or any(
        op == "break" and block not in plain_exits for block, op in jumps.items()
    )
    info = LoopInfo(tuple(terminators), inductions, is_complex, force_unroll=False)
    if info.trip_count is None:
        return info
    instrs = [instr for block in own_blocks for instr in block.instrs]
    return info._replace(force_unroll=any(_forces_unroll(instr, info, options) for instr in instrs))


def _forces_unroll(instr: Instr, info: LoopInfo, options: LoopOptions) -> bool:
    is_sampler = isinstance(instr, Tex)
    if not is_sampler and instr.op not in ("load_deref", "store_deref", "copy_deref"):
        return False
    counters = [induction.phi for induction in info.inductions]
    pointers = [src.value for src in instr.srcs if isinstance(src.value, Deref)]
    for step in [step for pointer in pointers for step in pointer.path]:
        if step.op == "deref_array" and step.base and step.srcs[1].value in counters:
            if step.mode in options.indirect_mask:
                return True
            if is_sampler and options.force_unroll_sampler_indirect:
                return True
            # A loop over all of a local array: unrolled, the array can live in SSA values.
            if step.mode == "function_temp" and step.base.type.length == info.trip_count:
                return True
    return False
