"""Runs `lower_vars_to_ssa`, on a shader or on a textbook graph, and follows its edits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from nirlab.course.brief import block_lines
from nirlab.course.graphs import TextbookGraph
from nirlab.course.statements import Mention, mentions
from nirlab.formats.text import parse
from nirlab.ir import Function, If, Instr, Intrinsic, Phi, Src
from nirlab.ir.events import Event
from nirlab.ir.values import format_channels
from nirlab.tracing.replay import Replay
from nirlab.tracing.runner import trace

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
BEFORE_ENTRY = -1


class Action(NamedTuple):
    """One thing that renaming did."""

    kind: Literal["load", "store", "source"]
    variable: str
    node: int  # for a phi's source, the predecessor
    value: str  # what is loaded, stored or passed on
    changed: list[int]  # the nodes whose code may have changed; for a source, the phi's first


class Promotion:
    """Starts with the phis placed. `nodes` maps the ids of the blocks to the graph's nodes."""

    def __init__(self, impl: Function, nodes: dict[int, int]) -> None:
        before, after = trace(impl.shader, ["lower_vars_to_ssa"])
        self.replay, self.nodes = Replay(before.snapshot), nodes
        self.phis: dict[Instr, str] = {}  # with the variable of each
        # The edits that serve one reason, the last being the one that it is about.
        self.pending: list[tuple[str, list[Event]]] = []
        own = [event for event in after.events if event.function == impl.id and event.reason]
        for reason, group in groupby(own, lambda event: event.reason):
            assert reason is not None
            variable = self.variable(next(part for part in reason.parts if isinstance(part, str)))
            events = list(group)
            if events[-1].kind == "insert":
                self._apply(events)
                self.phis[self.replay.nodes[events[-1].subject]] = variable
            else:
                self.pending.append((variable, events))

    def rename(self) -> Iterator[Action]:
        """Make the edits. Each action is told just after it is done."""
        for variable, events in self.pending:
            subject = self.replay.nodes[events[-1].subject]
            node, uses = self.node(subject.block), subject.uses
            self._apply(events)
            if isinstance(subject, Phi):
                edge = subject.srcs[-1]
                value, changed = self.name(edge.value, variable), self._around(node, [edge])
                yield Action("source", variable, self.node(edge.block), value, changed)
            elif subject.has_result:
                value = self.name(uses[0].value, variable) if uses else ""
                yield Action("load", variable, node, value, self._around(node, uses))
            else:
                value, changed = self.stored(subject, variable), self._around(node, subject.srcs)
                yield Action("store", variable, node, value, changed)

    def _around(self, node: int, srcs: Sequence[Src]) -> list[int]:
        """`node`, then those at either end of the sources. Undefs go at the very start."""
        ends = [
            end.parent for src in srcs for end in (src.value, src.user) if isinstance(end, Instr)
        ]
        ends += [src.block for src in srcs if isinstance(src.user, If)]
        nodes = [node, *[self.node(block) for block in ends if block], 0]
        return [each for each in dict.fromkeys(nodes) if each != BEFORE_ENTRY]

    def _apply(self, events: list[Event]) -> None:
        for event in events:
            self.replay.apply(event)

    def node(self, block: Any) -> int:
        return self.nodes[block.id]

    def variable(self, slot: str) -> str:
        return slot

    def name(self, value: Instr | None, variable: str) -> str:
        """What to call a value of `variable`. None is what it holds before any definition."""
        return value.label if value else "undef"

    def stored(self, store: Intrinsic, variable: str) -> str:
        value, mask = store.srcs[1].value, store.write_mask
        width = value.num_components
        part = f" in .{format_channels(mask, width)}" if len(mask) < width else ""
        return self.name(value, variable) + part

    def lines(self, node: int) -> list[str]:
        """The node's code as it is now."""
        raise NotImplementedError


class ShaderPromotion(Promotion):
    def __init__(self, impl: Function) -> None:
        self.blocks = [block.id for block in impl.blocks]
        super().__init__(impl, {id: node for node, id in enumerate(self.blocks)})

    def lines(self, node: int) -> list[str]:
        return block_lines(self.replay.nodes[self.blocks[node]], self.replay.labels)


class TextbookPromotion(Promotion):
    """The graph is written as NIR with gotos: a load for each use, and a store for each def."""

    def __init__(self, graph: TextbookGraph) -> None:
        self.graph = graph
        found = [
            piece for block in graph.statements for line in block for _, piece in mentions(line)
        ]
        self.variables = list(dict.fromkeys(mention.variable for mention in found))
        text, owners = _as_nir(graph, {name: n for n, name in enumerate(self.variables)})
        impl = parse(text).entrypoint
        super().__init__(impl, {b.id: node for b, node in zip(impl.blocks, owners, strict=True)})
        # The blocks that hold the nodes' code come right after the one that starts the function.
        self.blocks = [self.replay.nodes[b.id] for b in impl.blocks[1 : len(graph.nodes) + 1]]
        self.sites = [
            [instr for instr in block.instrs if instr.op in ("mov", "store_deref")]
            for block in self.blocks
        ]
        self.versions: dict[Instr | None, str] = {}
        self._number()

    def variable(self, slot: str) -> str:
        return self.variables[int(slot.removeprefix("v"))]

    def name(self, value: Instr | None, variable: str) -> str:
        return self.versions.get(value, f"{variable}₀")

    def _number(self) -> None:
        """Versions count up in the order in which renaming meets the definitions."""
        counts: Counter[str] = Counter()
        lost = [node for node in range(len(self.blocks)) if not self.graph.is_reachable(node)]
        for node in [*self.graph.tree.preorder, *lost]:
            defined = [(phi, self.phis[phi]) for phi in self.blocks[node].phis]
            for site, mention in self._sites(node):
                defined += [(site.srcs[1].value, mention.variable)] if mention.is_def else []
            for value, variable in defined:
                counts[variable] += 1
                self.versions[value] = variable + str(counts[variable]).translate(_SUBSCRIPTS)

    def _sites(self, node: int) -> Iterator[tuple[Instr, Mention]]:
        found = [mention for line in self.graph.statements[node] for _, mention in mentions(line)]
        return zip(self.sites[node], found, strict=True)

    def lines(self, node: int) -> list[str]:
        lines = []
        for phi in self.blocks[node].phis:
            known = {src.block: self.name(src.value, self.phis[phi]) for src in phi.srcs}
            edges = sorted(phi.block.predecessors, key=self.node)
            lines.append(
                f"{self.versions[phi]} = φ({', '.join([known.get(b, '?') for b in edges])})"
            )
        sites = iter(self.sites[node])
        for statement in self.graph.statements[node]:
            words = [piece if isinstance(piece, str) else piece.variable for piece in statement]
            for (position, mention), site in zip(mentions(statement), sites, strict=False):
                value = site.srcs[mention.is_def].value
                is_done = site.parent is None if mention.is_def else value.op != "load_deref"
                if is_done:
                    words[position] = self.name(value, mention.variable)
            lines.append("".join(words))
        return lines


def _as_nir(graph: TextbookGraph, numbers: dict[str, int]) -> tuple[str, list[int]]:
    """The text, and the node that each of its blocks stands for."""
    count = len(graph.nodes)
    blocks = [["1 %c = load_const (true)", "goto b1"]]
    forks: list[tuple[int, list[str]]] = []  # NIR branches two ways, so a wider one is a chain.
    for node, statements in enumerate(graph.statements):
        lines = []
        for k, (_, (variable, is_def)) in enumerate(m for s in statements for m in mentions(s)):
            at = f"{node}_{k}"
            lines.append(f"32 %p{at} = deref_var &v{numbers[variable]} (function_temp int)")
            if is_def:
                lines += [f"32 %d{at} = load_const (0x0)", f"@store_deref (%p{at}, %d{at})"]
            else:
                lines += [f"32 %u{at} = @load_deref (%p{at})", f"32 %m{at} = mov %u{at}"]
        blocks.append(lines)
        targets = [f"b{target + 1}" for target in graph.flow.successors[node]] or ["END"]
        while len(targets) > 2:
            forks.append((node, [f"goto {targets.pop()} if %c else {targets.pop()}"]))
            targets.append(f"b{count + len(forks)}")
        lines.append("goto " + " if %c else ".join(targets))
    blocks += [lines for _, lines in forks]
    text = [f"decl_var INTERP_MODE_NONE none int v{number}" for number in numbers.values()]
    for number, lines in enumerate([*blocks, []]):
        text += [f"block b{number}:", *lines]
    body = "\n".join(text).replace("goto END", f"goto b{len(blocks)}")
    return f"impl main {{\n{body}\n}}\n", [
        BEFORE_ENTRY,
        *range(count),
        *[node for node, _ in forks],
    ]
