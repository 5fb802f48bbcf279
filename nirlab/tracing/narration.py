"""Puts a pass's events into words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nirlab.collector import without_collection
from nirlab.ir import Block, If, Instr, Loop, Metadata, Phi
from nirlab.ir.events import Event, Reason
from nirlab.ir.printer import format_instr
from nirlab.tracing.replay import Replay

# {0} and {1} are the event's arguments, {it} is its subject, and {code} the subject's text.
_SENTENCES = {
    "build": "built {code}; it is in no block yet",
    "insert": "inserted {code} in {0}",
    "remove": "removed {code}",
    "set_src": "{old} now reads {1}",
    "set_srcs": "{old} becomes {code}",
    "set_field": "{old} becomes {code}",
    "build_region": "built {it}, outside the function for now",
    "split": "split {it}; its second half is {1}",
    "stitch": "stitched {0} onto the end of {it}",
    "extract": "extracted {it} and everything down to {0}",
    "reinsert": "put {it} after {0}",
    "delete": "deleted the extracted code that starts at {it}",
    "set_continue": "changed the continue list of {it}",
    "renumber": "renumbered the values of {it}",
    "require": "computed {0} for {it}",
    "invalidate": "{0} invalidated by {1}",
    "preserve": "the pass says that it preserves {0}",
    "declare": "declared the variable {it}",
    "undeclare": "removed the variable {it}",
    "add_function": "added the function {it}",
    "remove_function": "removed the function {it}",
    "set_header": "changed the shader's {0}",
    "replace": "replaced everything in the shader",
}
# Which of an event's arguments are nodes.
_NODE_ARGUMENTS = {
    "insert": (0,),
    "set_src": (1,),
    "split": (1,),
    "stitch": (0,),
    "extract": (0,),
    "reinsert": (0,),
}


class Edit(NamedTuple):
    """One event, in words. Blocks go by the labels that they had when the pass began."""

    kind: str
    text: str
    reason: str  # why the pass did it, if it said
    action: int  # the same for the edits that serve one reason: the position of the first
    function: int
    touches: tuple[int, ...]  # the ids of the nodes concerned, the subject first

    def __str__(self) -> str:
        return f"{self.text} ({self.reason})" if self.reason else self.text


@without_collection()
def narrate(replay: Replay, events: Sequence[Event]) -> list[Edit]:
    """Plays the events, and says what each does."""
    narrator = _Narrator(replay)
    edits = []
    reason, why, action = None, "", 0
    for position, event in enumerate(events):
        if event.reason is None or event.reason != reason:
            reason, action = event.reason, position
            why = narrator.explain(reason) if reason else ""
        text, touches = narrator.follow(event)
        edits.append(Edit(event.kind, text, why, action, event.function, touches))
    return edits


class _Narrator:
    def __init__(self, replay: Replay) -> None:
        self.replay = replay

    def name(self, id: int) -> str:
        node: Any = self.replay.nodes.get(id)
        if isinstance(node, Instr):
            return node.label if node.has_result else self.code(id)
        if isinstance(node, Block):
            return self.replay.labels[id]
        if isinstance(node, Loop):
            return f"the loop at {self.replay.labels[node.header.id]}"
        if isinstance(node, If):
            return f"`{node!r}`"
        return str(getattr(node, "name", "something outside the shader"))

    def code(self, id: int) -> str:
        node = self.replay.nodes.get(id)
        if not isinstance(node, Instr):
            return self.name(id)
        if isinstance(node, Phi) and node.is_wide:
            return f"`{node.label} = phi` with {len(node.srcs):,} sources"
        text = format_instr(node, self.replay.labels).partition("  //")[0]
        return f"`{text[text.index('%') :] if node.has_result else text}`"

    def explain(self, reason: Reason) -> str:
        first, *pieces = reason.template.split("{}")
        names = [self.name(part) if isinstance(part, int) else part for part in reason.parts]
        return first + "".join(name + piece for name, piece in zip(names, pieces, strict=False))

    def follow(self, event: Event) -> tuple[str, tuple[int, ...]]:
        kind, _, subject, args, _ = event
        node = self.replay.nodes.get(subject)
        touches = [subject, *[args[i] for i in _NODE_ARGUMENTS.get(kind, ())]]
        if isinstance(node, Instr) and node.parent is not None:
            touches.append(node.parent.id)
        template = (
            "extracted {it}" if kind == "extract" and args[0] == subject else _SENTENCES[kind]
        )
        if kind == "set_src" and node is not None:
            src = node.srcs[args[0]]
            touches.append(src.value.id)
            if isinstance(node, Phi) and src.tag != args[2]:
                template = f"{{old}} now takes {{1}} from {self.replay.labels.get(args[2], 'b?')}"
        old = self.code(subject) if kind.startswith("set_") else ""
        self.replay.apply(event)
        words = [
            self.name(arg) if i in _NODE_ARGUMENTS.get(kind, ()) else _plain(arg)
            for i, arg in enumerate(args)
        ]
        code = self.code(subject) if "{code}" in template else ""
        it = self.name(subject) if "{it}" in template else ""
        return template.format(*words, it=it, code=code, old=old), tuple(dict.fromkeys(touches))


def _plain(argument: object) -> str:
    if isinstance(argument, Metadata):
        return {Metadata.ALL: "everything", Metadata.NONE: "nothing"}.get(argument, str(argument))
    return argument if isinstance(argument, str) else ""
