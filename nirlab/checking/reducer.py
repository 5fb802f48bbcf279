"""Shrinks a shader for as long as it stays interesting."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

from nirlab.analysis.validation import find_faults
from nirlab.checking.reductions import (
    REDUCTIONS,
    Reduction,
    drop_header,
    drop_unused_functions,
    drop_unused_variables,
    renumber_outputs,
)
from nirlab.checking.samples import open_shader
from nirlab.collector import collecting_afterwards
from nirlab.errors import NirlabError
from nirlab.ir import Instr, Shader, Snapshot
from nirlab.ir.disposal import borrowed
from nirlab.ir.records import BlockRecord
from nirlab.passes import get_pass
from nirlab.progress import Progress

Predicate = Callable[[Shader], object]

# Whether dead code may go with each edit, and how often a chunk of edits is halved. Every kind of
# edit gets to take a large bite before any is tried node by node.
_PHASES = ((True, 2), (True, math.inf), (False, math.inf))
# Each is tried as a whole, and kept if it helps.
_TIDYING_PASSES = (
    ("lower_returns", "inline_functions", "opt_deref", "lower_vars_to_ssa", "opt_copy_prop"),
    ("lower_vars_to_ssa",),
    ("opt_copy_prop",),
    ("opt_constant_folding",),
    ("opt_remove_phis",),
    ("opt_dead_cf",),
    ("opt_cse",),
)


def reduce(shader: Any, predicate: Predicate) -> Shader:
    """A small shader for which `predicate` still returns true. `shader` is left as it was.

    The predicate gets a copy of each candidate, and only valid ones if `shader` is valid. A
    `NirlabError` from it counts as false. After an interrupt, the exception's `shader` is the
    smallest so far.
    """
    reducer = Reducer(open_shader(shader), predicate)
    try:
        for _ in reducer.run():
            pass
    except KeyboardInterrupt as interrupt:
        interrupt.shader = Shader(reducer.best)  # type: ignore[attr-defined]
        raise
    return Shader(reducer.best)


class _Candidate(NamedTuple):
    snapshot: Snapshot
    text_hash: int


class Reducer:
    """Keeps the smallest interesting shader so far in `best`."""

    def __init__(self, shader: Shader, predicate: Predicate, max_tries: float = math.inf) -> None:
        if not callable(predicate):
            raise NirlabError("reduce needs a function that takes a shader and returns a bool")
        self.predicate = predicate
        self.best = shader.snapshot(strays=True)
        self.tries = 0
        self._max_tries = max_tries
        self._must_be_valid = not find_faults(shader)
        self._sweeps = False  # whether dead code goes with each edit
        self._rejected: set[int] = set()  # hashes of texts
        self._progress = Progress("Shrinking", unit=" tries")

    def run(self) -> Iterator[Snapshot]:
        """Yields each improvement."""
        if not self.predicate(Shader(self.best)):
            raise NirlabError("the shader is not interesting to begin with, so it cannot shrink")
        with self._progress:
            for may_sweep, halvings in _PHASES:
                start = None
                while start is not self.best:
                    start = self.best
                    yield from self._round(may_sweep, halvings)
            for polish in (renumber_outputs, get_pass("index_ssa_defs")):
                if self._attempt(polish, must_shrink=False):
                    yield self.best

    def _round(self, may_sweep: bool, halvings: float) -> Iterator[Snapshot]:
        sweep = get_pass("opt_dce")
        self._sweeps = False
        if self._attempt(sweep):
            yield self.best
        # If dead code is what is interesting, sweeping it would spoil every attempt.
        self._sweeps = may_sweep and self._must_be_valid and not self._changes(sweep)
        for reduction in REDUCTIONS[:2]:
            yield from self._in_chunks(reduction, halvings)
        edits: list[Callable[[Shader], None]] = [
            drop_unused_functions,
            drop_unused_variables,
            drop_header,
        ]
        for edit in edits + [partial(_run_passes, names) for names in _TIDYING_PASSES]:
            if self._attempt(edit):
                yield self.best
        for reduction in REDUCTIONS[2:]:
            yield from self._in_chunks(reduction, halvings)

    def _in_chunks(self, reduction: Reduction, halvings: float) -> Iterator[Snapshot]:
        ids = self._target_ids(reduction)
        length = len(ids)
        while ids and halvings >= 0:
            halvings -= 1
            present = set(ids)
            for start in range(0, len(ids), length):
                chunk = [id for id in ids[start : start + length] if id in present]
                outcome = self._attempt(partial(_apply, reduction, chunk)) if chunk else False
                if outcome is None:  # Then no part of the chunk would change anything either.
                    present.difference_update(chunk)
                elif outcome:
                    present &= set(self._target_ids(reduction)).difference(chunk)
                    yield self.best
            ids = [id for id in ids if id in present] if length > 1 else []
            length = (min(length, len(ids)) + 1) // 2

    @collecting_afterwards()
    def _changes(self, edit: Callable[[Shader], bool]) -> bool:
        with borrowed(self.best) as shader:
            return edit(shader)

    @collecting_afterwards()
    def _target_ids(self, reduction: Reduction) -> list[int]:
        with borrowed(self.best) as shader:
            return list(_targets(shader, reduction))

    def _attempt(self, edit: Callable[[Shader], object], must_shrink: bool = True) -> bool | None:
        """Whether the edit is kept, or None if it changes nothing."""
        if must_shrink and self.tries >= self._max_tries:
            return None
        with collecting_afterwards(), borrowed(self.best) as shader:
            candidate = self._candidate(shader, edit, must_shrink)
        if not candidate:
            return candidate
        if not self._is_interesting(candidate):
            return False
        self.best = candidate.snapshot
        return True

    def _candidate(
        self, shader: Shader, edit: Callable[[Shader], object], must_shrink: bool
    ) -> _Candidate | Literal[False] | None:
        """False if the result is not worth the predicate's time."""
        try:
            edit(shader)
            if shader.is_as_thawed:
                return None
            if self._sweeps:
                get_pass("opt_dce")(shader)
        except NirlabError:  # Blind edits often make no sense.
            return False
        candidate = shader.snapshot(strays=True)
        if must_shrink and _weight(candidate) >= _weight(self.best):
            return False
        if self._must_be_valid and find_faults(shader):
            return False
        key = hash(str(shader))
        return False if key in self._rejected else _Candidate(candidate, key)

    def _is_interesting(self, candidate: _Candidate) -> bool:
        self.tries += 1
        self._progress.advance()
        try:
            if self.predicate(Shader(candidate.snapshot)):
                return True
        except NirlabError:
            pass
        self._rejected.add(candidate.text_hash)
        return False


def _run_passes(names: tuple[str, ...], shader: Shader) -> None:
    if not find_faults(shader):
        for name in names:
            get_pass(name)(shader)
        drop_unused_functions(shader)
        drop_unused_variables(shader)


def _targets(shader: Shader, reduction: Reduction) -> dict[int, Any]:
    return {node.id: node for impl in shader.impls for node in reduction.targets(impl)}


def _apply(reduction: Reduction, ids: list[int], shader: Shader) -> None:
    nodes = _targets(shader, reduction)
    for node in map(nodes.__getitem__, ids):
        if node.parent is not None if isinstance(node, Instr) else node.is_attached:
            reduction.edit(node)


def _weight(snapshot: Snapshot) -> tuple[int, ...]:
    """Every step lowers this, so shrinking ends. Lines count first, then how involved they are."""
    nodes = [node for function in snapshot.functions for node in function.body]
    instrs = [instr for node in nodes if isinstance(node, BlockRecord) for instr in node.instrs]
    declared = len(snapshot.variables) + sum(1 + len(f.locals) for f in snapshot.functions)
    return (
        len(nodes) + len(instrs) + declared + len(snapshot.header.info),
        sum(len(instr.srcs) + instr.num_components + (instr.kind == "undef") for instr in instrs),
        sum(sum(instr.attrs) for instr in instrs if instr.kind == "const"),
    )
