"""`require`: computes the metadata that a function does not have."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from nirlab.analysis.dominance import compute_dominance
from nirlab.analysis.liveness import compute_liveness
from nirlab.analysis.loops import LoopOptions, analyze_loops
from nirlab.collector import without_collection
from nirlab.errors import MetadataError
from nirlab.ir import Block, Function, Instr, Metadata


class Analysis(NamedTuple):
    compute: Callable[..., Any]  # gives a result that compares with ==
    help: str


def _index_blocks(impl: Function) -> dict[Block, int]:
    return {block: index for index, block in enumerate((*impl.blocks, impl.end_block))}


def _index_instrs(impl: Function) -> dict[Instr, int]:
    return {instr: index for index, instr in enumerate(impl.instrs)}


ANALYSES = {
    Metadata.BLOCK_INDEX: Analysis(_index_blocks, "Each block's place in source order."),
    Metadata.INSTR_INDEX: Analysis(_index_instrs, "Each instruction's place in source order."),
    Metadata.DOMINANCE: Analysis(compute_dominance, "The dominator tree and the frontiers."),
    Metadata.LIVE_DEFS: Analysis(compute_liveness, "The values live into and out of each block."),
    Metadata.LOOP_ANALYSIS: Analysis(
        analyze_loops, "Each loop's terminators, induction variables and trip count."
    ),
}


def require(
    impl: Function,
    flags: Metadata,
    indirect_mask: str | Iterable[str] = (),
    force_unroll_sampler_indirect: bool = False,
) -> None:
    """Make the metadata in `flags` valid. What is marked valid already is trusted.

    The last two arguments are the loop analysis's (see `LoopOptions`). It is computed again if
    they differ from last time.
    """
    if not isinstance(impl, Function) or not isinstance(flags, Metadata):
        raise MetadataError(
            "require takes a function, such as shader.entrypoint, and Metadata flags"
        )
    if flags & Metadata.DOMINANCE:
        flags |= Metadata.BLOCK_INDEX  # As in NIR, whose dominance is built on block indices.
    modes = [indirect_mask] if isinstance(indirect_mask, str) else indirect_mask
    options = LoopOptions(frozenset(modes), force_unroll_sampler_indirect)
    loops = impl._results.get(Metadata.LOOP_ANALYSIS)
    if loops is not None and flags & Metadata.LOOP_ANALYSIS and loops.options != options:
        impl.invalidate(Metadata.LOOP_ANALYSIS, "requiring it with other options")
    for flag in ANALYSES:
        if int(flag) & int(flags) and flag not in impl._results:
            result = _compute(impl, flag, options)
            impl.journal.emit("require", impl.id, impl.id, (flag,), 0)
            impl._results[flag] = result


@without_collection()
def _compute(impl: Function, flag: Metadata, options: LoopOptions | None) -> Any:
    arguments = [options] if flag == Metadata.LOOP_ANALYSIS and options else []
    return ANALYSES[flag].compute(impl, *arguments)


def stale_metadata(impl: Function) -> Metadata:
    """The metadata that is marked valid but differs from a fresh computation."""
    stale = Metadata.NONE
    for flag, kept in impl._results.items():
        if flag in ANALYSES:
            fresh = _compute(impl, flag, getattr(kept, "options", None))
            stale |= Metadata.NONE if _agrees(flag, kept, fresh) else flag
    return stale


def _agrees(flag: Metadata, kept: Any, fresh: Any) -> bool:
    if flag == Metadata.INSTR_INDEX:  # Removing an instruction leaves the others in order.
        return [instr for instr in kept if instr in fresh] == list(fresh)
    return bool(kept == fresh)


class MetadataState(NamedTuple):
    """Which of a function's metadata is valid, and what invalidated the rest."""

    valid: Metadata
    causes: tuple[tuple[Metadata, str], ...]

    @classmethod
    def of(cls, impl: Function) -> MetadataState:
        causes = [item for item in impl._invalidated_by.items() if item[0] not in impl._results]
        return cls(impl.valid_metadata & Metadata.ALL, tuple(causes))

    def restore(self, impl: Function) -> None:
        """Put a freshly thawed function in this state."""
        impl._invalidated_by.update(self.causes)
        for flag in self.valid:
            impl._results[flag] = ANALYSES[flag].compute(impl)


def expect_reset(impl: Function) -> None:
    """Set the flag that only `preserve` clears, to find out whether a pass calls it."""
    impl._results[Metadata.NOT_PROPERLY_RESET] = None


def take_reset_flag(impl: Function) -> bool:
    """Clear that flag, and say whether it was still set."""
    return impl._results.pop(Metadata.NOT_PROPERLY_RESET, False) is None
