"""The inside of a pass: for each edit, what it changes in the frame before it."""

from itertools import islice
from typing import Any, NamedTuple

from nirlab.ir import Block, Body, Deref, If, Instr, Jump, Loop, Phi, Shader
from nirlab.ir.events import Event
from nirlab.ir.printer import format_phi_source
from nirlab.tracing.replay import Replay
from nirlab.tracing.steps import Step
from nirlab.ui.frames import Data, Framer, block_entry, flat_tree

_RESHAPING = ("split", "stitch", "extract", "reinsert", "set_continue")
_WHOLESALE = ("add_function", "replace")


class _Lifted(NamedTuple):
    """An extracted list that the view still has. Back in its loop, it need not be sent again."""

    items: list[int | str]
    loop: Loop | None


class Playhead:
    """Follows one step's events forwards."""

    def __init__(self, step: Step, earlier: Playhead | None = None) -> None:
        """`earlier` is used up. If it has played the step before, that saves thawing the shader."""
        assert step.previous is not None
        start = step.previous.snapshot
        self.step = step
        is_done = earlier is not None and earlier.played == len(earlier.step.events)
        self.replay: Replay = earlier.replay.at(start) if earlier and is_done else Replay(start)
        self.played: int = 0
        self._loose: dict[int, Instr] = {}  # built, and not inserted yet
        self._outside: dict[int, str] = {}  # lists that are in no function, by their first node
        self._note_whole_picture()

    @property
    def shader(self) -> Shader:
        return self.replay.shader

    def seek(self, count: int) -> None:
        while self.played < count:
            self._play()

    def frame(self, framer: Framer) -> Data:
        """The whole picture now. Later patches build on it."""
        frame = framer.frame(self.shader, self.replay.labels, self._loose.values())
        self._note_whole_picture()
        return {**frame, "loose": list(self._loose), "outside": list(self._outside.values())}

    def patch(self, framer: Framer) -> Data:
        """Play one more event, and describe what it did, in a size that follows from the edit's."""
        event = self.step.events[self.played]
        kind, _, subject, args, _ = event
        nodes, labels = self.replay.nodes, self.replay.labels
        home, previous = (getattr(nodes.get(subject), name, None) for name in ("parent", "prev"))
        arriving = self._arriving(event, home) if kind == "reinsert" and home else []
        self._play()
        if kind in _WHOLESALE or (kind == "remove_function" and subject == self._entry):
            return {"frame": self.frame(framer)}
        node = nodes.get(subject)
        patch: Data = {}
        reprinted: list[Any] = []
        if kind == "set_src" and _is_wide_phi(node):
            patch["operands"] = [self._operand(nodes[subject], args[0])]
        elif kind in ("build", "set_src", "set_srcs"):
            reprinted = _with_derived(node) if isinstance(node, Deref) else [node]
        elif kind == "set_field" and not isinstance(node, Block):
            reprinted = _with_derived(node)
        elif kind == "insert" and isinstance(node, Instr):
            reprinted = _with_derived(node)
            patch["place"] = [subject, *args]
        elif kind == "remove" and home is not None:
            patch["drop"] = [subject, home.id]
        elif kind == "renumber":
            reprinted = [*nodes[subject].instrs, *nodes[subject].ifs]
            self._lifted.clear()
            self._sent -= nodes[subject].blocks_by_id.keys() - set(self._trees[subject])
        elif kind == "remove_function":
            patch["without"] = subject
        if kind in ("set_field", "insert"):
            self._spare_wide_users(reprinted, patch)
        if kind == "build":
            patch["built"] = subject
        redrawn: list[Any] = []
        if kind in _RESHAPING:
            redrawn = self._reshape(event, previous, arriving, patch)
        elif isinstance(node, Jump) and kind != "build":
            redrawn = [node.parent or home]
            self._lifted.clear()
        reprinted += [each for each in redrawn if isinstance(each, (If, Loop))]
        for block in dict.fromkeys(each for each in redrawn if isinstance(each, Block)):
            is_new = block.id not in self._sent
            self._sent.add(block.id)
            patch.setdefault("blocks", []).append(block_entry(block, labels, with_rows=is_new))
            reprinted += block.instrs if is_new else ()
        if kind in (*_RESHAPING, "build_region", "delete"):
            patch["outside"] = list(self._outside.values())
        if reprinted:
            patch["rows"] = [framer.row(each, labels) for each in reprinted]
        return patch

    def _operand(self, phi: Phi, position: int) -> list[Any]:
        src = phi.srcs[position]
        return [phi.id, position, src.value.id, src.tag, format_phi_source(src, self.replay.labels)]

    def _spare_wide_users(self, reprinted: list[Any], patch: Data) -> None:
        """Of the wide phis that quote the first of `reprinted`, send only the sources that do."""
        for phi in filter(_is_wide_phi, reprinted[1:]):
            reprinted.remove(phi)
            quoting = [at for at, src in enumerate(phi.srcs) if src.value is reprinted[0]]
            patch.setdefault("operands", []).extend(self._operand(phi, at) for at in quoting)

    def _note_whole_picture(self) -> None:
        impls = self.shader.impls
        self._trees = {impl.id: flat_tree(impl) for impl in impls}  # as the view has them
        # The blocks whose rows the view has, and keeps up to date.
        self._sent = {block.id for impl in impls for block in (*impl.blocks, impl.end_block)}
        self._lifted: dict[int, _Lifted] = {}  # by their first node
        self._entry = self.shader.entrypoint.id if impls else None

    def _arriving(self, event: Event, body: Body) -> list[Any]:
        """What the view has to be told about, of a list that is about to be reinserted."""
        lifted = self._lifted.get(event.subject)
        if lifted and lifted.loop is self.replay.nodes[event.args[0]].loop:
            return [body.last]
        self._lifted.pop(event.subject, None)
        return list(body.walk())

    def _reshape(self, event: Event, previous: Any, arriving: list[Any], patch: Data) -> list[Any]:
        """Put the change of the tree in `patch`. Returns the nodes that are new or lead elsewhere.

        Before the event, `previous` stood before its subject.
        """
        kind, function, subject, args, _ = event
        nodes, flat = self.replay.nodes, self._trees[function]
        if kind in ("split", "stitch"):
            self._shift_rows(event, patch)
        anchor = args[0] if kind == "reinsert" else subject
        try:
            at = flat.index(anchor)
        except ValueError:
            self._lifted.clear()
            return []  # It all happens outside the function.
        if kind == "set_continue":
            at, count, arriving = 0, len(flat), list(nodes[function].body.walk())
            self._lifted.clear()
        elif kind == "extract":
            count = flat.index(args[0], at) + 1 - at
            if previous is not None:
                self._lifted[subject] = _Lifted(flat[at : at + count], previous.loop)
        else:
            at, count = at + 1, int(kind == "stitch")
            arriving = [nodes[args[1]]] if kind == "split" else arriving
        lifted = self._lifted.pop(subject, None) if kind == "reinsert" else None
        items = lifted.items if lifted else [getattr(each, "id", each) for each in arriving]
        flat[at : at + count] = items
        patch["tree"] = [function, at, count, subject if lifted else items]
        return [previous if kind == "extract" else nodes[anchor], *arriving]

    def _shift_rows(self, event: Event, patch: Data) -> None:
        """A long block is split and stitched again and again, so its rows are not sent again."""
        kind, _, subject, args, _ = event
        source, target = (subject, args[1]) if kind == "split" else (args[0], subject)
        if source not in self._sent or (kind == "stitch" and target not in self._sent):
            self._sent.discard(target)
            return
        self._sent.add(target)
        patch["shift"] = [source, args[0], target] if kind == "split" else [source, 0, target]

    def _play(self) -> None:
        event = self.step.events[self.played]
        self.replay.apply(event)
        self.played += 1
        if event.kind == "build":
            self._loose[event.subject] = self.replay.nodes[event.subject]
        elif event.kind == "insert":
            self._loose.pop(event.subject, None)
        elif event.kind in ("extract", "build_region"):
            self._outside[event.subject] = self._describe_list(event)
        elif event.kind in ("reinsert", "delete", "set_continue"):
            self._outside.pop(event.args[0] if event.kind == "set_continue" else event.subject, "")

    def _describe_list(self, event: Event) -> str:
        body, labels = self.replay.nodes[event.subject].parent, self.replay.labels
        names = [*islice((labels[node.id] for node in body.walk() if isinstance(node, Block)), 7)]
        shown = names if len(names) <= 6 else [*names[:4], "…", labels[body.last.id]]
        return f"{'extracted' if event.kind == 'extract' else 'built'}: {' '.join(shown)}"


def _is_wide_phi(node: object) -> bool:
    return isinstance(node, Phi) and node.is_wide


def _with_derived(node: Any) -> list[Any]:
    """The node, and the users whose text quotes it: its number, its constant or its path."""
    found = {node: None}
    pending = [node] if isinstance(node, Instr) else []
    for value in pending:
        for src in value.uses:
            if src.user not in found:
                found[src.user] = None
                if isinstance(src.user, Deref):
                    pending.append(src.user)
    return list(found)
