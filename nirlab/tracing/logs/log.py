"""A log: a trace for each shader in it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import overload

from nirlab.collector import without_collection
from nirlab.errors import NirlabError
from nirlab.files import PathLike, decode, read_bytes
from nirlab.formats.log.index import Index, Run
from nirlab.formats.log.store import Store, store_file, store_text
from nirlab.formats.text.reader import Dump, read_dump
from nirlab.ir import Shader
from nirlab.tracing.logs.chain import Chain
from nirlab.tracing.logs.traces import LogStep, LogTrace, link
from nirlab.tracing.steps import Trace
lazy from nirlab.ui import export

_LISTED = 12


class Log(Sequence[LogTrace]):
    """The application's shaders in the order of their first dumps, then the driver's own."""

    def __init__(self, store: Store) -> None:
        with without_collection():
            self._index = Index(store)
        self._traces: dict[Run, LogTrace] = {}
        self.name = store.name
        self.notices: Sequence[str] = store.notices  # about the log as a whole
        if len(self._index) == 1:
            _ = self[0][0].snapshot  # Nothing else could be shown, so refuse bad text at once.

    @cached_property
    def _order(self) -> list[Run]:
        return sorted(self._index.runs, key=self._index.is_internal)

    def _trace(self, run: Run) -> LogTrace:
        if run not in self._traces:
            self._traces[run] = LogTrace(self._index, run)
        return self._traces[run]

    def __len__(self) -> int:
        return len(self._index.runs)

    @overload
    def __getitem__(self, key: int | str) -> LogTrace: ...
    @overload
    def __getitem__(self, key: slice) -> list[LogTrace]: ...
    def __getitem__(self, key: int | str | slice) -> LogTrace | list[LogTrace]:
        """By position, or the first trace with a stage or a name: `log["fragment"]`."""
        if isinstance(key, slice):
            return [self._trace(run) for run in self._order[key]]
        if not isinstance(key, str):
            return self._trace(self._order[key])
        for trace in self:
            if key in (trace.stage, trace.name):
                return trace
        raise NirlabError(f"no shader in this log has the stage or the name {key}")

    def __repr__(self) -> str:
        lines = [f"<log of {len(self)} shader{'s' * (len(self) > 1)}>"]
        lines += [f"{position:4}  {trace!r}" for position, trace in enumerate(self[:_LISTED])]
        if len(self) > _LISTED:
            lines.append(f"      and {len(self) - _LISTED} more")
        return "\n".join(lines)

    def export(self, path: PathLike) -> None:
        """Write the explorer for this log as one offline HTML file."""
        export(self, path)


def open_log(path: PathLike) -> Log:
    """Index a file with dumps in it, which may be compressed with gzip."""
    if not isinstance(path, (str, os.PathLike)):
        raise NirlabError(
            f"open_log takes a path, not {type(path).__name__}; trace_dumps takes a list of dumps"
        )
    if isinstance(path, str) and "\n" in path:
        return read_log(path)
    return Log(store_file(path))


def read_log(text: str, name: str = "") -> Log:
    """Index text with dumps in it. `name` stands for it in error messages."""
    if not isinstance(text, str):
        raise NirlabError(f"read_log takes text, not {type(text).__name__}; open_log takes a path")
    return Log(store_text(text, name))


_Given = PathLike | Shader


def trace_dumps(dumps: Iterable[_Given] | Mapping[str, _Given]) -> Trace:
    """A trace of separate dumps: paths, texts or shaders. A mapping's keys name the steps."""
    if isinstance(dumps, (str, os.PathLike)) or not isinstance(dumps, Iterable):
        raise NirlabError("trace_dumps takes a list of dumps; open_log takes one file")
    if isinstance(dumps, Mapping):
        named = list(dumps.items())
    else:
        named = [(_name(dump) or f"dump {number}", dump) for number, dump in enumerate(dumps, 1)]
    if not named:
        raise NirlabError("a trace needs at least one dump")
    chain = Chain([_reader(dump, name) for name, dump in named])
    return Trace(
        link([LogStep(name, chain, at, progress=at > 0) for at, (name, _) in enumerate(named)])
    )


def _name(dump: _Given) -> str:
    is_path = isinstance(dump, (str, os.PathLike)) and "\n" not in str(dump)
    return Path(str(dump)).name if is_path else ""


def _reader(dump: _Given, name: str) -> Callable[[], Dump]:
    if isinstance(dump, Shader):
        return partial(Dump, dump.snapshot())
    if _name(dump):
        return partial(read_dump, decode(read_bytes(dump)), str(dump))
    if not isinstance(dump, str):
        raise NirlabError(f"{name} is a {type(dump).__name__}, not a path, a text or a shader")
    return partial(read_dump, dump, name)
