"""Films of sequencing a parallel copy."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from nirlab.course.film import MAX_NODES, Film, Frame, Role
from nirlab.errors import LimitError, NirlabError
from nirlab.ir import Function, Instr, ParallelCopy
from nirlab.passes.parallel_copies import Move, sequence_copies, simultaneous
from nirlab.tracing.runner import trace
from nirlab.ui.frames import value_label

_RULE = (
    "An arrow is a copy still to make. Write a place once no copy has to read it. "
    "When only cycles are left, save one value in a temporary."
)


def sequencing(given: Any, title: str = "Parallel copy") -> Film:
    if not isinstance(given, Mapping) or not given:
        raise NirlabError('give a shader, or copies by destination: {"a": "b", "b": "a"}')
    if len(given) > MAX_NODES:
        raise LimitError(f"at most {MAX_NODES} copies are shown, and this has {len(given)}")
    copies = {str(target): str(source) for target, source in given.items()}
    places = list(dict.fromkeys([*copies, *copies.values()]))
    fresh = (name for number in count(1) if (name := f"tmp{number}") not in places)
    moves = list(sequence_copies(copies, lambda _: next(fresh)))
    labels = [*places, *[move.target for move in moves if move.breaks_cycle]]
    node = {name: position for position, name in enumerate(labels)}
    readers = [[node[t] for t, source in copies.items() if source == name != t] for name in labels]
    legend: dict[Role, str] = {"current": "written", "input": "read"}
    rows = [str(number + 1) for number in range(len(moves))]
    film = Film(title, _RULE, labels, readers, legend, ["", "move"], rows, is_flow=False)

    held = {name: f"old {name}" if name in places else "empty" for name in labels}
    say = f"All at once: {', '.join(copies)} = {', '.join(copies.values())}."
    film.add(Frame(say, lines={node[name]: [text] for name, text in held.items()}))
    for row, move in enumerate(moves):
        target, source, breaks_cycle = move
        held[target] = held[source]
        frame = Frame(_explain(move, copies), {node[source]: "input", node[target]: "current"})
        frame.edges = frame.spent = [] if breaks_cycle else [(node[copies[target]], node[target])]
        frame.cells = [(row, 0, f"{target} = {source}")]
        frame.lines = {node[target]: [held[target]]}
        film.add(frame)
    film.add(Frame(f"Every place holds what it should. Moves: {len(moves)}."))
    return film


def _explain(move: Move[str], copies: Mapping[str, str]) -> str:
    target, source, breaks_cycle = move
    if breaks_cycle:
        return f"Every place left has still to be read: a cycle. Save {source} in {target}."
    say = f"No copy still has to read {target}, so it can take the old {copies[target]}"
    return f"{say}." if source == copies[target] else f"{say}, which is safe in {source}."


def films_of(impl: Function) -> list[Film]:
    """One for each parallel copy that is left once the function's phis are coalesced."""
    impl = trace(impl.shader, "coalesce_phis").result.function(impl.name)
    labels = impl.block_labels()
    films = [
        sequencing(copies, f"Copy in {labels[block.id]}")
        for block in impl.blocks
        for group in simultaneous(block)
        if isinstance(group[0], ParallelCopy) and (copies := _between_registers(group))
    ]
    if not films:
        raise NirlabError(
            f"leaving SSA makes no parallel copy in {impl.name}. If it still has variables, "
            "run lower_vars_to_ssa first"
        )
    return films


def _between_registers(group: list[Instr]) -> dict[str, str]:
    copies = {}
    for copy in group:
        value = copy.srcs[0].value
        source = value.srcs[0].value if value.op == "load_reg" else value
        for use in copy.uses:
            if isinstance(use.user, Instr) and use.user.op == "store_reg":
                copies[value_label(use.user.srcs[1].value)] = value_label(source)
    return copies
