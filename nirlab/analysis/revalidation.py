"""Validation after a pass, which looks only at what the pass's events could have broken.

Whether an instruction fits its operation depends on it and on the values that it reads. Whether it
can see those values depends on the control flow too.
"""

from collections.abc import Sequence

from nirlab.analysis.flow import BlockGraph
from nirlab.analysis.validation import Validator, find_faults
from nirlab.collector import without_collection
from nirlab.errors import Fault
from nirlab.ir import Function, If, Instr, Shader
from nirlab.ir.events import ABOUT_METADATA, Event

_EDITS = {"insert", "set_src", "set_srcs", "set_field"}
_DECLARATIONS = {"declare", "undeclare", "add_function", "remove_function", "replace"}


class Revalidator:
    def __init__(self, shader: Shader) -> None:
        self._shader = shader
        self._valid: dict[Function, _ValidFunction] = {}

    @without_collection()
    def find_faults(self, events: Sequence[Event]) -> list[Fault]:
        """What `validation.find_faults` gives, if `events` are all those since the last call."""
        by_function: dict[int, list[Event]] = {}
        for event in events:
            if event.kind in _DECLARATIONS:
                self._valid.clear()
            elif event.kind not in ABOUT_METADATA:
                by_function.setdefault(event.function, []).append(event)
        known, self._valid = self._valid, {}
        for impl in self._shader.impls:
            state = known.get(impl) or _ValidFunction(impl)
            if impl in known and impl.id in by_function:
                state.follow(by_function[impl.id])
            if state.validator.faults:
                self._valid.clear()
                return find_faults(self._shader)
            self._valid[impl] = state
        return []


class _ValidFunction:
    def __init__(self, impl: Function) -> None:
        self.impl = impl
        self.validator = Validator(impl)
        self.validator.run()
        self.users = _users(impl)  # by id; those that were removed since may still be here

    def follow(self, events: list[Event]) -> None:
        impl, graph = self.impl, self.validator.graph
        filled = {impl.blocks_by_id[event.args[0]] for event in events if event.kind == "insert"}
        if (
            graph is impl.derived(BlockGraph)
            and filled.issubset(impl.blocks)
            and _are_plain_edits(events)
        ):
            self.users.update({instr.id: instr for block in filled for instr in block.instrs})
            suspects = self._suspects(events)
            self.validator.check_signatures(_present(suspects))
            for block in {user.block for user in suspects if user.parent is not None}:
                self.validator.check_users(block, suspects)
        else:
            old, self.users = self.users, _users(impl)
            suspects = self._suspects(events)
            suspects.update(self.users[id] for id in self.users.keys() - old.keys())
            suspects.update(block.jump for block in impl.blocks if block.jump)
            self.validator = Validator(impl)
            self.validator.run(_present(suspects))

    def _suspects(self, events: list[Event]) -> set[Instr | If]:
        suspects: set[Instr | If] = set()
        for kind, _, subject, _, _ in events:
            user = self.users.get(subject)
            if user is None:
                continue
            suspects.add(user)
            if kind in ("insert", "remove", "set_field") and isinstance(user, Instr):
                suspects.update([use.user for use in user._uses])
                if kind == "insert":  # It may stand before a phi, or after a jump.
                    suspects.update(filter(None, (user.prev, user.next)))
        return suspects


def _users(impl: Function) -> dict[int, Instr | If]:
    users: dict[int, Instr | If] = {node.id: node for node in impl.ifs}
    return users | {instr.id: instr for block in impl.blocks for instr in block.instrs}


def _present(users: set[Instr | If]) -> list[Instr]:
    return [user for user in users if isinstance(user, Instr) and user.parent is not None]


def _are_plain_edits(events: list[Event]) -> bool:
    """Not so if an instruction comes back from an earlier pass: its index may be taken by now."""
    loose = set()
    for kind, _, subject, _, _ in events:
        if kind in ("build", "remove"):
            loose.add(subject)
        elif kind not in _EDITS or (kind == "insert" and subject not in loose):
            return False
    return True
