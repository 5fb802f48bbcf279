"""Turns whatever a user hands to `explore` or `export` into tracks."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nirlab.analysis.metadata import MetadataState
from nirlab.errors import NirlabError
from nirlab.files import decode, decompress, magic, read_bytes, reading
from nirlab.formats.loading import is_program, load_bytes
from nirlab.ir import Shader
from nirlab.passes import Passes
from nirlab.tracing.logs import Log, LogTrace, open_log, read_log, trace_dumps
from nirlab.tracing.steps import Step, Trace
from nirlab.tracing.storage import trace_from_bytes
from nirlab.ui.tracks import Track

_TELLING_BYTES = 1 << 16  # enough of a file's start to tell what it holds


def open_tracks(
    thing: Any, passes: Passes | None = None, versus: Passes | None = None, **options: Any
) -> list[Track]:
    """`options` are those of `nirlab.load`. Without `passes`, a single shader is optimised."""
    if thing is None:
        return []
    title = getattr(thing, "__name__", "")
    if isinstance(thing, str) and (
        "\n" in thing or ("{" in thing and not Path(thing[:200]).exists())
    ):
        thing = thing.encode(errors="replace")
    if isinstance(thing, bytes):
        thing = read_data(thing, "the text", **options)
    elif isinstance(thing, (str, os.PathLike)):
        title, thing = Path(thing).name, _read_file(thing, **options)
    elif isinstance(thing, (list, tuple)) and not all(isinstance(t, Trace) for t in thing):
        thing = trace_dumps(thing)

    if isinstance(thing, Log) and (len(thing) > 1 or len(thing[0]) > 1):
        tracks = [_log_track(trace) for trace in thing]
    elif isinstance(thing, (list, tuple)):
        tracks = [Track(trace, f"trace {number}") for number, trace in enumerate(thing, 1)]
        if len(tracks) == 2:
            _make_rivals(*tracks)
    elif isinstance(thing, Trace):
        tracks = [Track(thing, title)]
    else:
        return _run_on(_first_step(thing), passes, versus, title)
    if not tracks or not all(len(track.trace) for track in tracks):
        raise NirlabError("there is nothing to explore: a trace needs at least one step")
    if passes is not None or versus is not None:
        raise NirlabError(
            "passes run on one shader, and this has steps already. "
            "Give one step's shader, such as trace[3].shader, or apply passes in the explorer"
        )
    return tracks


def read_data(data: bytes, name: str, **options: Any) -> Shader | Trace | Log:
    """What a file called `name` with these contents holds."""
    data = decompress(data, name)
    if data.startswith(magic("trace")):
        return trace_from_bytes(data)
    if _holds_dumps(data[:_TELLING_BYTES], name):
        return read_log(decode(data), name)
    return load_bytes(data, name, **options)


def _read_file(path: str | os.PathLike[str], **options: Any) -> Shader | Trace | Log:
    if Path(path).expanduser().is_file():  # A pipe can be read only once.
        with reading(path) as stream:
            if _holds_dumps(stream.read(_TELLING_BYTES), str(path)):
                return open_log(path)
    return read_data(read_bytes(path), str(path), **options)


def _holds_dumps(start: bytes, name: str) -> bool:
    return not start.startswith((magic("trace"), magic("shader"))) and not is_program(start, name)


def _first_step(thing: Any) -> Step:
    if isinstance(thing, Log):
        dump = copy.copy(thing[0][0])
        dump.metadata = None if dump.error else {}  # Passes start from it with none.
        return dump
    shader = thing if isinstance(thing, Shader) else getattr(thing, "shader", None)
    if not isinstance(shader, Shader):
        kind = "a mapping" if isinstance(thing, Mapping) else type(thing).__name__
        advice = " Put @nirlab.shader above the function." if callable(thing) else ""
        raise NirlabError(
            f"cannot explore {kind}: give a shader, its text or path, a trace, a log or a graph."
            + advice
        )
    states = {impl.id: MetadataState.of(impl) for impl in shader.impls}
    return Step("input", shader.snapshot(strays=True), metadata=states)


def _run_on(first: Step, passes: Passes | None, versus: Passes | None, title: str) -> list[Track]:
    if passes is None:
        # Passes would draw false conclusions from a part of a shader.
        passes = () if first.error or first.is_partial else "optimize"
    if versus is None:
        return [Track.running([first], passes, title)]
    tracks = [
        Track.running([first], each, f"pipeline {letter}")
        for letter, each in zip("AB", (passes, versus), strict=True)
    ]
    _make_rivals(*tracks)
    return tracks


def _make_rivals(one: Track, other: Track) -> None:
    for track, rival in ((one, other), (other, one)):
        track.finish()
        track.rival = rival


def _log_track(trace: LogTrace) -> Track:
    name = " ".join(filter(None, (trace.stage or "shader", trace.name)))
    dumps = f"{trace.dump_count} dump{'s' * (trace.dump_count != 1)}"
    parts = [name, f"{trace.line_count} lines", dumps, *["⚠ not valid"] * trace.failed]
    return Track(
        trace, " · ".join(parts), "The driver's own" if trace.is_internal else "Application"
    )
