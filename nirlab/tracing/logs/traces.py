"""The trace of one shader in a log. Nothing is read until it is asked for."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise

from nirlab.errors import Fault, LimitError
from nirlab.files import decode
from nirlab.formats.log.gaps import Named
from nirlab.formats.log.index import Index, Run
from nirlab.formats.text.reader import Dump, read_dump
from nirlab.ir import Snapshot
from nirlab.limits import MAX_SHADER_BYTES
from nirlab.tracing.logs.chain import Chain
from nirlab.tracing.steps import Step, Trace

_PREFACE = 1 << 20
_DOUBT = "the log does not say whether this pass ran on this shader or on the one dumped next"


class LogStep(Step):
    """A pass that a log names. One without progress shares the dump of the step before."""

    inferred = True

    def __init__(
        self, name: str, chain: Chain, position: int, *, progress: bool, remarks: Sequence[str] = ()
    ) -> None:
        super().__init__(name, None, progress=progress)  # type: ignore[arg-type]
        self._chain = chain
        self._position = position
        self._remarks = remarks

    @property
    def snapshot(self) -> Snapshot:
        return self._chain.snapshot(self._position)

    @property
    def dump(self) -> Dump:
        """The step's text as it was read. Its ids are its own, so no other dump is read for it."""
        return self._chain.dump(self._position)

    @property
    def backlog(self) -> int:
        """How many other dumps have to be read before `snapshot` is known."""
        return self._chain.backlog(self._position)

    @property
    def line(self) -> int:
        """Where in the log its dump starts."""
        return self.dump.line

    @property
    def is_partial(self) -> bool:  # type: ignore[override]
        """Whether the text is a fragment or is cut off, so that it is not the whole shader."""
        return self.dump.is_partial

    @property
    def notices(self) -> Sequence[str]:  # type: ignore[override]
        return (*self._remarks, *self.dump.notices)

    @property
    def faults(self) -> Sequence[Fault]:  # type: ignore[override]
        return self._chain.faults(self._position)


class LogTrace(Trace):
    """One shader of a log. What a picker shows of it costs no parsing."""

    def __init__(self, index: Index, run: Run) -> None:
        self._index = index
        self._run = run
        self.stage, self.source_hash, name, label = map(decode, run.identity)
        self.stage = self.stage.lower()
        self.name = " ".join(filter(None, (name, label)))
        self.dump_count = len(run.dumps)
        self.failed = run.failed  # it ends in a failed validation

    def __repr__(self) -> str:
        name = f" {self.name}" if self.name else ""
        return f"<{self.stage or 'NIR'} shader{name}: {super().__repr__()[1:-1]}>"

    @cached_property
    def is_internal(self) -> bool:
        """Whether the driver made this shader for itself."""
        return self._index.is_internal(self._run)

    @cached_property
    def line(self) -> int:
        """Where in the log its first dump starts."""
        return self._line_of(self._run.dumps[0])

    @cached_property
    def line_count(self) -> int:
        """The size of its first dump."""
        first = self._run.dumps[0]
        text = self._index.read(first, min(self._index.size(first), MAX_SHADER_BYTES))
        return text.count(b"\n", 0, text.rfind(b"block ")) + 2

    @cached_property
    def earlier_passes(self) -> tuple[str, ...]:
        """The passes before its first dump. They have no steps: their shader is not in the log."""
        return tuple(named.name for named in self._split_gap(self._run.dumps[0])[1])

    def reopened(self) -> LogTrace:
        """The same trace with ids of its own, in which the first jump to any step is free."""
        return LogTrace(self._index, self._run)

    @cached_property
    def steps(self) -> list[Step]:  # type: ignore[override]
        chain = Chain([partial(self._read, dump) for dump in self._run.dumps])
        steps: list[Step] = []
        idle: dict[str, Step] = {}
        finished = set()
        for step, named in self._steps(chain):
            if named and named.finished:  # It was named before, when it started.
                finished.add(idle.pop(named.name, None))
            elif named and not step.progress:
                idle[named.name] = step
            steps.append(step)
        return link([step for step in steps if step not in finished or step is steps[0]])

    def _steps(self, chain: Chain) -> Iterator[tuple[LogStep, Named | None]]:
        index, dumps = self._index, self._run.dumps
        for position, dump in enumerate(dumps):
            gap = index.gap(dump)
            name = gap.author.name if gap.author else gap.title or _unnamed(position)
            remarks = []
            if not position and self.earlier_passes:
                names = ", ".join(self.earlier_passes)
                remarks.append(f"before this first dump, and without progress, came {names}")
            step = LogStep(
                name,
                chain,
                position,
                progress=position > 0 or (name != "input" and gap.author is not None),
                remarks=remarks,
            )
            step.error = gap.failure
            yield step, gap.author
            if gap.failure:
                return
            is_sure = dump + 1 in (len(index), *dumps[position + 1 : position + 2])
            for named in self._split_gap(dump + 1)[0]:
                remarks = ["skipped because of NIR_SKIP"] * named.skipped + [_DOUBT] * (not is_sure)
                yield LogStep(named.name, chain, position, progress=False, remarks=remarks), named

    def _split_gap(self, dump: int) -> tuple[Sequence[Named], Sequence[Named]]:
        """The idle passes above a dump: those of the shader before, and those of a new one."""
        index = self._index
        gap = index.gap(dump)
        if not dump:
            return (), gap.idle
        first = index.gap(0)
        opening = (*first.idle, first.author)[0]
        if dump in index.first_dumps and opening in gap.idle:
            cut = len(gap.idle) - 1 - gap.idle[::-1].index(opening)
            return gap.idle[:cut], gap.idle[cut:]
        return gap.idle, ()

    def _line_of(self, dump: int) -> int:
        return self._index.store.line_at(self._index.starts[dump])

    def _read(self, dump: int) -> Dump:
        index, store, line = self._index, self._index.store, self._line_of(dump)
        start, size = index.starts[dump], index.size(dump)
        if size > MAX_SHADER_BYTES:
            raise LimitError(
                f"{store.name or 'the text'}: line {line}: this dump is past the limit of "
                f"{MAX_SHADER_BYTES >> 20} MB"
            )
        has_preface = not dump and start < _PREFACE  # It is read, so that it is listed as skipped.
        text = store.text(0 if has_preface else start, start + size)
        found = read_dump(text, store.name, 1 if has_preface else line)._replace(line=line)
        if unread := index.starts[dump + 1] - start - size:
            notice = f"skipped {unread:,} more bytes, as not part of the dump"
            return found._replace(notices=(*found.notices, notice))
        return found


def _unnamed(position: int) -> str:
    return f"dump {position + 1}" if position else "input"


def link(steps: list[Step]) -> list[Step]:
    for previous, step in pairwise(steps):
        step.previous = previous
    return steps
