"""The explorer as one HTML file, which carries every answer that its views can ask for."""

import base64
import gzip
import hashlib
import html
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from string import Template
from typing import Any

from nirlab.errors import NirlabError
from nirlab.files import PathLike, write_bytes
from nirlab.ir import Metadata
from nirlab.ir.events import ABOUT_METADATA
from nirlab.passes import Passes
from nirlab.progress import Progress
from nirlab.tracing.steps import Step
from nirlab.ui.bundle import STATIC, bundle, stylesheet
from nirlab.ui.opening import open_tracks
from nirlab.ui.outline import repeats_previous
from nirlab.ui.session import Session

STYLES: tuple[str, ...] = (
    "explorer.css",
    "overlays.css",
    "views.css",
    "listing.css",
    "timeline.css",
)
_FORMAT_VERSION = 1
# Dominance and liveness after every edit cost edits times instructions. Past this, a page has
# them for the ends of the pass, and for the last few times that the pass itself computed them.
_MOST_ANALYSED, _LAST_ANALYSED = 100_000, 8
_ANALYSES = {Metadata.DOMINANCE: "dominance", Metadata.LIVE_DEFS: "liveness"}
_ALL_EDITS = 1 << 30

type Question = tuple[Any, ...]


def export(
    thing: Any,
    path: PathLike,
    passes: Passes | None = None,
    *,
    versus: Passes | None = None,
    inputs: Any = None,
    track: int | None = None,
    blame: bool = False,
    **reading: Any,
) -> None:
    """Write the explorer for anything that `explore` takes as one offline HTML file.

    `track` keeps just one of a log's shaders. `blame` runs blame now, so that the page's button
    works. `entry` and `stage` are those of `nirlab.load`.
    """
    session = Session(open_tracks(thing, passes, versus, **reading), inputs=inputs)
    if track is not None:
        session.tracks = [session.track(track)]
        session.tracks[0].rival = None
    write_page(session, path, {"kind": "explorer"}, blame)


def write_page(live: Session, path: PathLike, state: dict[str, Any], blame: bool) -> None:
    """`state` holds the traits that the page opens with."""
    if not live.tracks:
        raise NirlabError("there is nothing to export")
    session = Session(live.tracks, engine=live.engine, inputs=live.inputs)
    session.chunk_size = _ALL_EDITS
    for track in session.tracks:
        track.finish()
    places: dict[str, int] = {}
    answers: dict[str, int] = {}  # Equal answers are stored once.
    for question, packed in _packed_answers(session, blame).items():
        key = json.dumps(question, separators=(",", ":"))
        places[key] = answers.setdefault(packed, len(answers))
    data = {
        "version": _FORMAT_VERSION,
        "state": {**state, "blame": blame},
        "places": places,
        "answers": list(answers),
    }
    title, script = session.tracks[0].title or "shader", bundle(STATIC / "page.js")
    write_html(path, title=title, style=stylesheet(*STYLES), data=data, script=script)


def write_html(path: PathLike, *, title: str, style: str, data: Any, script: str) -> None:
    """A page that may run `script` and nothing else, and may fetch nothing."""
    page = Template((STATIC / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title),
        style=style,
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_bytes(path, page.encode(errors="replace"))


def _packed_answers(session: Session, with_blame: bool) -> dict[Question, str]:
    steps = sum(len(track.trace) for track in session.tracks)
    # zlib lets go of the interpreter, so one answer is packed while the next is worked out.
    with Progress("Exporting", steps) as progress, ThreadPoolExecutor(1) as packer:
        start = cache(lambda question: packer.submit(_pack, session.answer(question)))
        started = {
            tuple(question): start(_simplest_alike(session, tuple(question)))
            for question in _questions(session, with_blame, progress)
        }
    return {question: packed.result() for question, packed in started.items()}


def _pack(answer: bytes) -> str:
    return base64.b64encode(gzip.compress(answer, 6, mtime=0)).decode()


def _simplest_alike(session: Session, question: Question) -> Question:
    """An analysis gives the same after an edit that is only about metadata as before it."""
    if question[0] not in _ANALYSES.values() or question[3] is None:
        return question
    name, track, step, edit = question
    events = session.step(track, step).events
    if all(events[at].kind in ABOUT_METADATA for at in range(edit + 1, len(events))):
        return name, track, step, None
    for at in range(edit, -1, -1):
        if events[at].kind not in ABOUT_METADATA:
            return name, track, step, at
    return name, track, session.shown(track, step - 1)[0], None


def _questions(session: Session, with_blame: bool, progress: Progress) -> Iterator[list[Any]]:
    yield from (["catalog"], ["glossary"])
    for number, track in enumerate(session.tracks):
        yield from (["outline", number, 0], ["source", number])
        if with_blame:
            yield ["blame", number]
        for index, step in enumerate(track.trace):
            if not repeats_previous(step):
                yield from ([name, number, index] for name in ("frame", "changes"))
                yield from ([name, number, index, None] for name in _ANALYSES.values())
                if session.inputs is not None:
                    yield ["run", number, index, None]
            if step.inferred or step.error or not index:
                yield ["findings", number, index]
            if track.rival:
                yield ["rival", number, index]
            if step.events:
                yield from (["edits", number, index], ["chunk", number, index, 0])
                for name, edit in _analyses_inside(step):
                    yield [name, number, index, edit]
            progress.advance()


def _analyses_inside(step: Step) -> list[tuple[str, int]]:
    if step.previous is None or repeats_previous(step):
        return []
    if len(step.events) * max(step.size[0], step.previous.size[0]) <= _MOST_ANALYSED:
        return [(name, edit) for edit in range(len(step.events)) for name in _ANALYSES.values()]
    computed = [
        (_ANALYSES[args[0]], edit)
        for edit, (kind, _, _, args, _) in enumerate(step.events)
        if kind == "require" and args[0] in _ANALYSES
    ]
    return computed[-_LAST_ANALYSED:]
