"""Answers a view's questions about its tracks, as JSON.

A question is a list: the name of a method in `QUESTIONS` or `COMMANDS`, then its arguments. A
moment is a track, a step, and an edit of that step or None for the step's end.
"""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from nirlab.analysis.validation import find_faults
from nirlab.collector import without_collection
from nirlab.errors import NirlabError
from nirlab.ir import Function, Shader
from nirlab.ir.disposal import borrowed, dispose
from nirlab.ir.events import ABOUT_METADATA
from nirlab.ir.printer import Labels
from nirlab.passes import PASS_NAMES, PIPELINES, Passes
from nirlab.recent import Recent
from nirlab.tracing.matching import match
from nirlab.tracing.narration import narrate
from nirlab.tracing.replay import Replay
from nirlab.tracing.steps import Step
from nirlab.ui import facts, graphs, outline, rivals
from nirlab.ui.frames import Data, Framer
from nirlab.ui.layout import to_dot
from nirlab.ui.opening import open_tracks, read_data
from nirlab.ui.patches import Playhead
from nirlab.ui.tracks import Track
lazy from nirlab.ui import probing
lazy from nirlab.ui.glossary import glossary

QUESTIONS = (
    *("catalog", "outline", "glossary", "frame", "findings", "source", "changes", "edits", "chunk"),
    *("dominance", "liveness", "rival", "dot", "run", "blame", "blaming"),
)
COMMANDS = ("apply", "open")
_SLICE_SECONDS = 0.04  # How long passes may run before the view gets a word in.
_THAWED_NODES = 80_000  # A step is analysed some steps after its frame was made.
_APPLIED = "Applied here"


class Session:
    def __init__(self, tracks: list[Track], *, engine: str = "tree", inputs: Any = None) -> None:
        if engine not in ("tree", "dot"):
            raise NirlabError(f'the layout engine is "tree" or "dot", not {engine!r}')
        self.tracks = tracks
        self.engine = engine
        self.inputs = inputs
        self.chunk_size = 64  # how many edits are sent together
        self.lock = threading.RLock()  # A kernel may answer a widget while a cell runs.
        self._framer = Framer()
        self._blames: dict[Track, Iterator[Data]] = {}
        self._playheads: dict[str, Playhead] = {}  # Edits are fetched ahead of those analysed.
        self._narrated: Replay | None = None  # at the end of the pass last put in words
        self._thawed = Recent[Shader](_THAWED_NODES, fewest=2, drop=dispose)  # by step

    def answer(self, question: Sequence[Any]) -> bytes:
        name, *arguments = question
        with self.lock, without_collection():
            try:
                if name not in QUESTIONS + COMMANDS:
                    raise NirlabError(f"the explorer cannot answer {name!r}")
                answer = getattr(self, name)(*arguments)
            except NirlabError as error:
                answer = {"failure": str(error)}
            return json.dumps(answer, separators=(",", ":"), check_circular=False).encode()

    def track(self, number: int) -> Track:
        if not 0 <= number < len(self.tracks):
            raise NirlabError(f"the explorer holds {len(self.tracks)} traces; there is no {number}")
        return self.tracks[number]

    def step(self, track: int, step: int) -> Step:
        return self.track(track).trace[step]

    def shown(self, track: int, step: int) -> list[int]:
        """The steps whose frames make up the picture of a step: its own, and the one before."""
        found = []
        for wanted in (step, max(step - 1, 0)):
            while outline.repeats_previous(self.step(track, wanted)):
                wanted -= 1
            found.append(wanted)
        return list(dict.fromkeys(found))

    def moment(self, track: int, step: int, edit: int | None) -> tuple[Shader, Labels | None]:
        """A shader to read and not to keep, and inside a pass what its blocks are called."""
        if edit is None:
            return self._thaw(self.step(track, step)), None
        playhead = self._seek("moments", self.step(track, step), edit + 1)
        return playhead.shader, playhead.replay.labels

    def function(
        self, track: int, step: int, edit: int | None, id: int | None
    ) -> tuple[Function, Labels]:
        shader, labels = self.moment(track, step, edit)
        impl = next((impl for impl in shader.impls if impl.id == id), None) or shader.entrypoint
        return impl, labels or impl.block_labels()

    def catalog(self) -> Data:
        tracks = [
            {
                "title": track.title,
                "group": track.group,
                "isLong": track.is_long,
                "rival": track.rival and self.tracks.index(track.rival),
                "parting": track.rival and rivals.parting(track.trace, track.rival.trace),
            }
            for track in self.tracks
        ]
        return {
            "tracks": tracks,
            "passes": [*PIPELINES, *PASS_NAMES],
            "chunk": self.chunk_size,
            "hasInputs": self.inputs is not None,
        }

    def outline(self, track: int, start: int) -> Data:
        """The steps from `start` on. Asking past the last one runs more of the pipeline."""
        chosen = self.tracks[track]
        if start >= len(chosen.trace):
            chosen.advance(_SLICE_SECONDS)
        start = max(start - 1, 0)  # The step before may have been found at fault since.
        steps = [
            {
                "name": step.name,
                "help": chosen.help.get(step.name),
                "progress": step.progress,
                "repeats": outline.repeats_previous(step),
                "inferred": step.inferred,
                "edits": len(step.events),
                "error": step.error,
                "metadata": outline.metadata_cells(step),
            }
            for step in chosen.trace[start:]
        ]
        ending = {"finished": chosen.is_finished, "traceback": chosen.traceback}
        return {"start": start, "steps": steps, **ending}

    def glossary(self) -> Data:
        return glossary()

    def frame(self, track: int, step: int) -> Data:
        shader = self._thaw(self.step(track, step))
        return self._placed(self._framer.frame(shader), shader, None)

    def findings(self, track: int, step: int) -> Data:
        """What is wrong with a step, and what its reader assumed. The picture does not wait."""
        shown = self.step(track, self.shown(track, step)[0])
        if len(self.track(track).trace) == 1:
            self.track(track).advance(0)  # A pipeline starts by validating its input.
        is_unchecked = shown.previous is None and not (shown.inferred or shown.is_validated)
        faults = find_faults(self._thaw(shown)) if is_unchecked else shown.faults
        return {
            "faults": [[fault.node, fault.message] for fault in faults],
            "notices": list(self.step(track, step).notices),
        }

    def source(self, track: int) -> Data:
        source = self.step(track, 0).snapshot.header.source
        return source._asdict() if source else {}

    def changes(self, track: int, step: int) -> Data:
        return outline.changes(self.step(track, step))

    def edits(self, track: int, step: int) -> list[Any]:
        chosen = self.step(track, step)
        if chosen.previous is None or outline.repeats_previous(chosen):
            return chosen.edits
        replay, self._narrated, start = self._narrated, None, chosen.previous.snapshot
        replay = replay.at(start) if replay else Replay(start)
        edits = narrate(replay, chosen.events)
        self._narrated = replay
        return edits

    def chunk(self, track: int, step: int, number: int) -> Data:
        """A patch for each of a run of edits, and the frame before them.

        If they begin where the step before ends, the view has that frame already.
        """
        chosen, start = self.step(track, step), number * self.chunk_size
        events = chosen.events[start : start + self.chunk_size]
        if not start and all(event.kind in ABOUT_METADATA for event in events):
            return {"patches": [{} for _ in events]}
        playhead = self._seek("chunks", chosen, start)
        shader, labels = playhead.shader, playhead.replay.labels
        patches: list[Data] = []
        chunk: Data = {"patches": patches}
        if start:
            chunk["frame"] = self._placed(playhead.frame(self._framer), shader, labels)
        needs_graphviz = bool(self._for_graphviz(shader))
        for _ in events:
            patches.append(patch := playhead.patch(self._framer))
            if "frame" in patch:
                needs_graphviz = bool(self._placed(patch["frame"], shader, labels)["layouts"])
            elif needs_graphviz and {"tree", "blocks", "place"} & patch.keys():
                patch["layouts"] = self._layouts(shader, labels)
        return chunk

    def dominance(self, track: int, step: int, edit: int | None) -> Data:
        return self._analyse(facts.dominance, track, step, edit)

    def liveness(self, track: int, step: int, edit: int | None) -> Data:
        return self._analyse(facts.liveness, track, step, edit)

    def dot(self, track: int, step: int, edit: int | None, function: int, kind: str) -> Data:
        return {"text": to_dot(graphs.graph_of(kind, *self.function(track, step, edit, function)))}

    def rival(self, track: int, step: int) -> Data:
        """The other pipeline's shader at this point, with this one's ids."""
        ours = self.track(track)
        if ours.rival is None:
            raise NirlabError("there is no other pipeline to compare with")
        index = rivals.counterpart(ours.trace, step, ours.rival.trace)
        theirs = ours.rival.trace[index]
        with borrowed(match(ours.trace[step].snapshot, theirs.snapshot)) as shader:
            frame = self._framer.frame(shader)
        return {"frame": frame, "title": f"{ours.rival.title}, step {index}, {theirs.name}"}

    def run(self, track: int, step: int, typed: str | None) -> Data:
        given = probing.parse_inputs(typed) if typed else self.inputs
        return probing.watch(Shader(self.step(track, step).snapshot), given)

    def blame(self, track: int) -> Data:
        while "reached" in (answer := self.blaming(track)):
            pass
        return answer

    def blaming(self, track: int) -> Data:
        """One more step of blame, so that a view can show progress and stop."""
        chosen = self.track(track)
        chosen.finish()
        under_way = self._blames.pop(chosen, None) or probing.accuse(chosen.trace, self.inputs)
        answer = next(under_way)
        if "reached" in answer:
            self._blames[chosen] = under_way
        return answer

    def apply(self, track: int, step: int, passes: Passes) -> Data:
        """Run passes from a step. What followed that step stays, on the track that it was on."""
        old = self.tracks[track]
        extends = old.group == _APPLIED and old.is_finished and step == len(old.trace) - 1
        start = old.trace[: step + 1]
        new = Track.running(start, passes, group=_APPLIED)
        new.finish()
        names = [added.name for added in new.trace[step + 1 :]]
        name = passes if isinstance(passes, str) else ", ".join(dict.fromkeys(names))
        new.title = f"{old.title if extends else f'{start[-1].name} (step {step})'} + {name}"
        new.help = {**old.help, **new.help}
        if extends:
            self.tracks[track] = new
        else:
            self.tracks.append(new)
        return {"track": self.tracks.index(new), "step": len(new.trace) - 1}

    def open(self, name: str, data: bytes) -> Data:
        """Add the shaders in a pasted text, or a dropped file, to the picker."""
        tracks = open_tracks(read_data(bytes(data), name))
        for track in tracks:
            track.group, track.title = track.group and f"{name}: {track.group}", track.title or name
        self.tracks += tracks
        return {"track": len(self.tracks) - len(tracks), "step": 0}

    def _thaw(self, step: Step) -> Shader:
        if shader := self._thawed.get(step):
            return shader
        self._thawed.make_room(nodes := sum(step.size))
        return self._thawed.put(step, Shader(step.snapshot), nodes)

    def _seek(self, purpose: str, step: Step, count: int) -> Playhead:
        playhead = self._playheads.get(purpose)
        if playhead is None or playhead.step is not step or playhead.played > count:
            playhead = self._playheads[purpose] = Playhead(step, playhead)
        playhead.seek(count)
        return playhead

    def _placed(self, frame: Data, shader: Shader, labels: Labels | None) -> Data:
        frame["layouts"] = self._layouts(shader, labels)
        return frame

    def _layouts(self, shader: Shader, labels: Labels | None) -> dict[int, Data]:
        impls = self._for_graphviz(shader)
        return {i.id: graphs.place_blocks(i, labels or i.block_labels()) for i in impls}

    def _for_graphviz(self, shader: Shader) -> list[Function]:
        """The browser lays out a tree of ifs and loops; Graphviz does the rest."""
        return [impl for impl in shader.impls if self.engine == "dot" or not impl.structured]

    def _analyse(
        self, analysis: Callable[[Function], Data], track: int, step: int, edit: int | None
    ) -> Data:
        shader, _ = self.moment(track, step, edit)
        try:
            return {str(impl.id): analysis(impl) for impl in shader.impls}
        except NirlabError, KeyError, AttributeError:
            if edit is None and not self.step(track, step).faults:
                raise
            raise NirlabError("the control flow is not whole at this moment") from None
