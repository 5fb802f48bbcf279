"""The explorer and its views, as ipywidgets."""

import json
from collections.abc import Mapping
from pathlib import Path
from time import monotonic
from typing import Any

import traitlets
from IPython.display import display

from nirlab.collector import without_collection
from nirlab.errors import NirlabError
from nirlab.files import PathLike, write_bytes
from nirlab.ir import Function, Instr, Node, Shader
from nirlab.ir.printer import Labels
from nirlab.passes import Passes
from nirlab.tracing.steps import Trace
from nirlab.ui import graphs
from nirlab.ui.bundle import STATIC, bundle, stylesheet
from nirlab.ui.frames import find_node, value_label
from nirlab.ui.layout import Graph, draw
from nirlab.ui.opening import open_tracks
from nirlab.ui.page import STYLES, write_page
from nirlab.ui.pictured import PicturedWidget
from nirlab.ui.session import Session
lazy from nirlab.course import explore_graph

_SHARED = ("track", "step", "edit", "function", "selection")
_FORMATS = {".svg": "svg", ".png": "png", ".dot": "dot", ".gv": "dot"}
_BATCH_SECONDS = 0.02


def _kind(name: str) -> traitlets.Unicode[str, str | bytes]:
    return traitlets.Unicode(name, read_only=True).tag(sync=True)


class View(PicturedWidget):
    """One view of a trace. It takes what `explore` takes."""

    _esm = bundle(STATIC / "main.js")
    _css = stylesheet(*STYLES)
    _graph = "cfg"

    kind = _kind("cfg")
    track = traitlets.Int(0, help="Which entry of the picker is shown.").tag(sync=True)
    step = traitlets.Any(0, help="The step's number. It can be set by name.").tag(sync=True)
    edit = traitlets.Int(None, allow_none=True, help="The last edit that is shown.").tag(sync=True)
    function = traitlets.Int(None, allow_none=True, help="The function's id.").tag(sync=True)
    selection = traitlets.Any(None, help='A node\'s id. It can be set as "%3" or "b1".').tag(
        sync=True
    )
    height = traitlets.Int(420, allow_none=True, help="In pixels.").tag(sync=True)
    # The answers behind the first picture, which then needs no round trip to a busy kernel.
    _opening = traitlets.Bytes().tag(sync=True)

    @without_collection()
    def __init__(
        self,
        thing: Any = None,
        passes: Passes | None = None,
        *,
        versus: Passes | None = None,
        inputs: Any = None,
        engine: str = "tree",
        entry: str | None = None,
        stage: str | None = None,
        **traits: Any,
    ) -> None:
        if unknown := [name for name in traits if name not in self.class_trait_names()]:
            raise NirlabError(f"the explorer has no option called {unknown[0]}")
        if not isinstance(thing, Session):
            tracks = open_tracks(thing, passes, versus, entry=entry, stage=stage)
            thing = Session(tracks, engine=engine, inputs=inputs)
        self.session: Session = thing
        self._is_following = self._is_moving = False
        position = {name: traits.pop(name) for name in _SHARED if name in traits}
        if not position and thing.tracks and thing.tracks[0].has_failed_pass:
            position = {"step": -1}
        for name, value in position.items():
            setattr(self, name, value)
        super().__init__(_opening=self._first_answers(), **traits)
        self.on_msg(self._reply)

    def __repr__(self) -> str:
        return f"<nirlab {self.kind} at step {self.step}>"

    @property
    def trace(self) -> Trace:
        """The trace that is shown, with all its passes run."""
        with self.session.lock:
            track = self.session.track(self.track)
            track.finish()
            return track.trace

    @property
    def shader(self) -> Shader:
        """A copy of the shader as it is shown."""
        with self.session.lock:
            shader, _ = self.session.moment(self.track, self.step, self.edit)
            return Shader(shader.snapshot(strays=True))

    @property
    def selected(self) -> Instr | Node | None:
        """What is selected, in a copy of the shader; None if it is not in this step."""
        return find_node(self.shader, self.selection)

    def apply(self, passes: Passes) -> None:
        """Run passes from this step, and show the result. Later steps stay in the picker."""
        with self.session.lock:
            self._go(self.session.apply(self.track, self.step, passes))

    def view(self, kind: str, **traits: Any) -> View:
        """Another view of the same trace, which moves and selects with this one."""
        kinds = {cls.class_traits()["kind"].default_value: cls for cls in View.__subclasses__()}
        if kind not in kinds:
            raise NirlabError(f"there is no view called {kind}. There are: {', '.join(kinds)}")
        other: View = kinds[kind](self.session, **self._position(), **traits)
        self._lead(other)
        other._lead(self)
        return other

    def graph(self, kind: str | None = None) -> Graph:
        """The `"cfg"` or the tree of `"dominators"` that is shown, as a networkx graph."""
        with self.session.lock:
            return graphs.graph_of(kind or self._graph, *self._function())

    def save(self, path: PathLike, kind: str | None = None) -> None:
        """Write that graph as SVG, PNG or DOT, as the file's name says."""
        format = _FORMATS.get(Path(path).suffix.lower())
        if format is None:
            raise NirlabError(f"cannot save {path}: the name must end in {', '.join(_FORMATS)}")
        write_bytes(path, draw(self.graph(kind), format))

    def export(self, path: PathLike, *, blame: bool = False) -> None:
        """Write this view as one offline HTML file, which opens where the view is now."""
        with self.session.lock:
            write_page(self.session, path, {"kind": self.kind, **self._position()}, blame)

    def picture(self) -> bytes:
        with self.session.lock:
            return draw(graphs.abridged(self._graph, *self._function()))

    def set_state(self, sync_data: Mapping[str, Any]) -> None:
        """The browser sends a whole position, so a new step does not reset the edit."""
        self._is_following = True
        try:
            super().set_state(sync_data)
        finally:
            self._is_following = False

    def _function(self) -> tuple[Function, Labels]:
        return self.session.function(self.track, self.step, self.edit, self.function)

    def _position(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SHARED}

    def _go(self, position: Mapping[str, Any]) -> None:
        self._is_moving = True
        try:
            with self.hold_sync():
                for name, value in position.items():
                    setattr(self, name, value)
        finally:
            self._is_moving = False

    def _lead(self, other: View) -> None:
        def pass_on(_: object) -> None:
            if not other._is_moving and other._position() != self._position():
                other._go(self._position())

        self.observe(pass_on, _SHARED)

    @traitlets.validate("track")
    def _check_track(self, proposal: Any) -> int:
        number: int = proposal.value
        if self.session.tracks or number:
            self.session.track(number)
        return number

    @traitlets.validate("step")
    def _check_step(self, proposal: Any) -> int:
        wanted = proposal.value
        if not self.session.tracks and wanted == 0:
            return 0
        with self.session.lock:
            track = self.session.track(self.track)
            track.finish(wanted if isinstance(wanted, int) and wanted >= 0 else None)
        trace = track.trace
        if isinstance(wanted, str):
            return trace.index(trace[wanted])
        if not isinstance(wanted, int) or not -len(trace) <= wanted < len(trace):
            raise NirlabError(f"the steps go from 0 to {len(trace) - 1}; there is no {wanted!r}")
        return wanted % len(trace)

    @traitlets.validate("edit")
    def _check_edit(self, proposal: Any) -> int | None:
        wanted: int | None = proposal.value
        if wanted is None:
            return None
        step = self.session.step(self.track, self.step)
        if not -len(step.events) <= wanted < len(step.events):
            raise NirlabError(f"{step.name} has {len(step.events)} edits; there is no {wanted}")
        return wanted % len(step.events)

    @traitlets.validate("selection")
    def _check_selection(self, proposal: Any) -> int | None:
        wanted = proposal.value
        if wanted is None or isinstance(wanted, int):
            return wanted
        if isinstance(wanted, (Instr, Node)):
            return wanted.id
        with self.session.lock:
            impl, labels = self._function()
            names = {labels[block.id]: block.id for block in (*impl.blocks, impl.end_block)}
            for value in impl.instrs:
                if value.has_result:
                    names[value_label(value)] = names[f"%{value.index}"] = value.id
        if not isinstance(wanted, str) or wanted not in names:
            raise NirlabError(f"{impl.name} has no value or block called {wanted!r} at this step")
        return names[wanted]

    @traitlets.observe("track", "step")
    def _leave_pass(self, change: Any) -> None:
        if not self._is_following:
            if change.name == "track":
                self.step, self.selection, self.function = 0, None, None
            self.edit = None

    def _first_answers(self) -> bytes:
        questions: list[list[Any]] = [["catalog"]]
        if self.session.tracks:
            questions += [["outline", self.track, 0], ["source", self.track]]
            questions += [
                ["frame", self.track, step] for step in self.session.shown(self.track, self.step)
            ]
        pairs = [b"[%s,%s]" % (json.dumps(q).encode(), self.session.answer(q)) for q in questions]
        return b"[%s]" % b",".join(pairs)

    def _reply(self, _: object, questions: list[list[Any]], buffers: list[Any]) -> None:
        """Answers the first question, and as many more as are quick."""
        answers: list[bytes] = []  # Bytes, which the server passes on without parsing them.
        deadline = monotonic() + _BATCH_SECONDS
        try:
            for question in questions:
                answers.append(self.session.answer([*question, *buffers]))
                if monotonic() > deadline:
                    break
        except (Exception, KeyboardInterrupt) as error:
            cause = "interrupted" if isinstance(error, KeyboardInterrupt) else repr(error)
            answers.append(json.dumps({"failure": cause}).encode())
            raise
        finally:  # Or the view would wait for ever.
            self.send(questions, answers)


class Explorer(View):
    """All the views together."""

    kind = _kind("explorer")
    height = traitlets.Int(None, allow_none=True, help="None suits the window.").tag(sync=True)


class CfgView(View):
    """The control-flow graph, with instructions in its blocks."""

    kind = _kind("cfg")


class DominatorView(View):
    """The dominator tree."""

    kind = _kind("dominators")
    _graph = "dominators"


class LivenessView(View):
    """The values live into and out of each block."""

    kind = _kind("liveness")


class ListingView(View):
    """The text, its differences from another step, and live ranges."""

    kind = _kind("listing")


class MetadataView(View):
    """The timeline of which analyses are valid."""

    kind = _kind("metadata")
    height = traitlets.Int(250, allow_none=True, help="In pixels.").tag(sync=True)


class PassView(View):
    """The list of passes, or of one pass's edits."""

    kind = _kind("passes")


class SourceView(View):
    """The Python or GLSL that the shader came from."""

    kind = _kind("source")


def explore(thing: Any = None, passes: Passes | None = None, **options: Any) -> Any:
    """The explorer for a shader, text, path, trace, log, Python function or graph.

    `passes` defaults to "optimize" for a single shader. `versus` is a second pipeline to compare
    with, and `inputs` are those of a run. `step`, `edit` and `selection` say where to open.
    With nothing to explore, it opens a box to paste a dump into.
    """
    if _is_graph(thing):
        if passes is not None:
            raise NirlabError("passes run on a shader, and this is a graph")
        return explore_graph(thing, **options)
    return Explorer(thing, passes, **options)


def show(thing: Shader | Trace) -> None:
    """Display a shader as it is, or a trace in the explorer."""
    view = Explorer(thing) if isinstance(thing, Trace) else Explorer(thing, (), height=520)
    display(view)  # type: ignore[no-untyped-call]


def _is_graph(thing: object) -> bool:
    if isinstance(thing, (list, tuple)):
        return bool(thing) and all(isinstance(edge, (list, tuple)) for edge in thing)
    return isinstance(thing, Mapping) or hasattr(thing, "adj") or hasattr(thing, "flow")
