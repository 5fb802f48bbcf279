"""The inside of a pass: for each edit, what it changes in the frame before it."""

from __future__ import annotations

from typing import Any

from nirlab.ir import Block, Deref, Function, If, Instr, Loop, Shader
from nirlab.ir.events import Event
from nirlab.tracing.replay import Replay
from nirlab.tracing.steps import Step
from nirlab.ui.frames import Data, Framer, block_entry, successor_ids, tree

_RESHAPING = ("split", "stitch", "extract", "reinsert", "set_continue")
_WHOLESALE = ("renumber", "add_function", "remove_function", "replace")


class Playhead:
    """Follows one step's events forwards."""

    def __init__(self, step: Step) -> None:
        assert step.previous is not None
        self.step = step
        self.replay = Replay(step.previous.snapshot)
        self.played = 0
        self._loose: dict[int, Instr] = {}  # built, and not inserted yet
        self._outside: dict[int, str] = {}  # lists that are in no function, by their first node
        self._trees: dict[int, list[int | str]] = {}  # as last reported, by function
        self._edges: dict[int, list[int]] = {}  # as last reported, by block

    @property
    def shader(self) -> Shader:
        return self.replay.shader

    def seek(self, count: int) -> None:
        while self.played < count:
            self._play()

    def frame(self, framer: Framer) -> Data:
        """The whole picture now. Later patches build on it."""
        frame = framer.frame(self.shader, self.replay.labels, self._loose.values())
        self._trees = {function["id"]: function["tree"] for function in frame["functions"]}
        self._edges = {id: successors for id, _, successors, *_ in frame["blocks"]}
        return {**frame, "loose": list(self._loose), "outside": list(self._outside.values())}

    def patch(self, framer: Framer) -> Data:
        """Play one more event, and describe what it did."""
        kind, function, subject, args, _ = self.step.events[self.played]
        nodes, labels = self.replay.nodes, self.replay.labels
        home = getattr(nodes.get(subject), "parent", None)
        self._play()
        if kind in _WHOLESALE:
            return {"frame": self.frame(framer)}
        node = nodes.get(subject)
        patch: Data = {}
        reprinted: list[Any] = []
        if kind in ("build", "set_src", "set_srcs"):
            reprinted = _with_derived(node) if isinstance(node, Deref) else [node]
        elif kind == "set_field" and not isinstance(node, Block):
            reprinted = _with_derived(node)
        elif kind == "insert" and isinstance(node, Instr):
            reprinted = _with_derived(node)
            patch["place"] = [subject, *args]
        elif kind == "remove" and home is not None:
            patch["drop"] = [subject, home.id]
        if kind == "build":
            patch["built"] = subject
        if kind in _RESHAPING or (kind != "build" and getattr(node, "kind", "") == "jump"):
            refilled = {subject, *args[-1:]} if kind in ("split", "stitch") else set()
            reprinted += self._reshape(nodes[function], refilled, patch)
        if kind in (*_RESHAPING, "build_region", "delete"):
            patch["outside"] = list(self._outside.values())
        if reprinted:
            patch["rows"] = [framer.row(each, labels) for each in reprinted]
        return patch

    def _reshape(self, impl: Function, refilled: set[int], patch: Data) -> list[Any]:
        """Put the changes of control flow in `patch`. Returns the nodes that came into view."""
        old, new = self._trees.get(impl.id, []), tree(impl)
        self._trees[impl.id] = new
        start = _common_prefix(old, new)
        kept = _common_prefix(old[start:][::-1], new[start:][::-1])
        arrived = new[start : len(new) - kept]
        patch["tree"] = [impl.id, start, len(old) - start - kept, arrived]
        shown: list[Any] = []
        for node in [self.replay.nodes[id] for id in arrived if isinstance(id, int)]:
            if isinstance(node, Block):
                refilled.add(node.id)
                shown += node.instrs
            else:
                shown.append(node)
        patch["blocks"] = []
        for block in impl.blocks:
            successors = successor_ids(block)
            if block.id in refilled or successors != self._edges.get(block.id):
                self._edges[block.id] = successors
                patch["blocks"].append(block_entry(block, self.replay.labels))
        return shown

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
        first: Block | If | Loop = self.replay.nodes[event.subject]
        names = [self.replay.labels[block.id] for block in first.parent.blocks]
        shown = names if len(names) <= 6 else [*names[:4], "…", names[-1]]
        return f"{'extracted' if event.kind == 'extract' else 'built'}: {' '.join(shown)}"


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


def _common_prefix(a: list[int | str], b: list[int | str]) -> int:
    differing = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))
