"""What a run gives back."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nirlab.interpreter.inputs import buffer_name
from nirlab.interpreter.layout import find_leaf
from nirlab.interpreter.memory import Memory
from nirlab.interpreter.pointers import member_paths
from nirlab.interpreter.state import Event, State
from nirlab.interpreter.usage import base_of
from nirlab.interpreter.values import UNDEFINED, RunError, Value, typed
from nirlab.ir import Instr
from nirlab.ir.semantics import Array


class Sample(NamedTuple):
    """What one instruction gave, one time, in one invocation."""

    node: int
    bits: tuple[int, ...]
    numbers: tuple[Any, ...]  # the same as floats, integers or booleans; None where undefined

    def __str__(self) -> str:
        words = [format_number(number) for number in self.numbers]
        return words[0] if len(words) == 1 else f"({', '.join(words)})"


def format_number(number: Any) -> str:
    return "undefined" if number is None else str(number).lower()


class Run:
    """`buffers`, `images` and `outputs` hold the results; `undefined` says which are not."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.invocations = state.lanes.count
        self.discarded = state.discarded
        self.steps = state.steps  # for each invocation
        self.visits = state.visits  # by block id, summed over the invocations
        self.buffers: dict[Any, Any] = {}
        self.images: dict[Any, Array] = {}
        self.outputs: dict[str, Array] = {}
        self.undefined: dict[Any, Any] = {}  # masks, with the keys of `buffers` and `outputs`
        self.written: list[Any] = []  # the keys of the buffers that were stored to
        self._collect_buffers()
        self._collect_outputs()
        assumptions = [given.assumption for given in state.storage.given.values()]
        self.notices = [*filter(None, assumptions), *state.notices]
        used = {given.name for given, _ in state.storage.views.values()}
        unused = [given.name for given in state.storage.given.values() if given.name not in used]
        self.notices += [f"{name} was given, but the run did not use it" for name in unused]
        if astray := np.count_nonzero(state.lane_doubt & UNDEFINED):
            self.notices.append(
                f"{astray} of {self.invocations} invocations branched on an undefined value or "
                "stored out of range, so what they wrote after that is undefined"
            )

    def __repr__(self) -> str:
        results = {**self.buffers, **self.outputs}
        lines = [f"<run of {self.invocations} invocations>"]
        return "\n".join(lines + [f"{key}: {value}" for key, value in results.items()])

    def path(self, invocation: int = 0) -> list[int]:
        """The ids of the blocks that one invocation ran, in order."""
        return [event.node for event in self.events(invocation) if event.node in self.visits]

    def history(self, invocation: int = 0) -> dict[int, list[Sample]]:
        """By instruction id: what it gave each time that one invocation ran it."""
        history: dict[int, list[Sample]] = {}
        for event in self.events(invocation):
            if event.value is not None:
                sample = self.sample(event.node, event.value, invocation)
                history.setdefault(event.node, []).append(sample)
        return history

    def reads(self, invocation: int = 0) -> dict[str, Any]:
        """The numbers that one invocation took from buffers and inputs, by where they were."""
        self.events(invocation)
        found: dict[str, Any] = {}
        for label, lanes, offsets, bits, is_float in self.state.reads:
            size = 4 if bits.dtype == bool else bits.itemsize
            for row in np.flatnonzero(lanes == invocation):
                for channel, floating in enumerate(is_float):
                    base = "float" if floating and size > 1 else label.base or "int"
                    place = label.element(int(offsets[row]) + channel * size, size)
                    found.setdefault(place, typed(bits[row], base)[channel])
        return found

    @cached_property
    def values(self) -> dict[int, Array]:
        """By instruction id: its last bit patterns, masked where undefined or never computed."""
        last: dict[int, Value] = {}
        for node, mask, value in self._recorded:
            if value is not None:
                never = Value(np.zeros_like(value.bits[:1]), np.full((1, value.width), UNDEFINED))
                last[node] = value.where(mask[:, None], last.get(node, never))
        return {id: np.ma.array(v.bits, mask=v.flags & UNDEFINED != 0) for id, v in last.items()}

    def events(self, invocation: int) -> Iterator[Event]:
        if not 0 <= invocation < self.invocations:
            raise RunError(f"the invocations are 0 to {self.invocations - 1}, not {invocation}")
        return (event for event in self._recorded if event.mask[invocation])

    def sample(self, node: int, value: Value, invocation: int) -> Sample:
        own = value.take(np.array([invocation]))
        key = "base", node
        if key not in self.state.cache:
            self.state.cache[key] = base_of(self.instrs[node])
        shown = zip(typed(own.bits[0], self.state.cache[key]), own.flags[0], strict=True)
        numbers = tuple(None if flags & UNDEFINED else number for number, flags in shown)
        return Sample(node, tuple(map(int, own.bits[0])), numbers)

    @cached_property
    def instrs(self) -> dict[int, Instr]:
        return {instr.id: instr for impl in self.state.shader.impls for instr in impl.instrs}

    @property
    def _recorded(self) -> list[Event]:
        if not self.state.rules.record:
            raise RunError("paths and values are kept only by run(..., record=True)")
        return self.state.events

    def _collect_buffers(self) -> None:
        storage, inputs = self.state.storage, self.state.inputs
        doubts: dict[str, dict[str, Array]] = {}
        for name, (given, view) in storage.views.items():
            memory = storage.memories[name]
            if not memory.stored.any():
                continue
            memory.reach(memory.size)
            view[...] = memory.data[0, : memory.size].view(view.dtype).reshape(view.shape)
            doubt = memory.doubt[0, : memory.size].view(f"u{view.itemsize}").reshape(view.shape)
            doubts.setdefault(given.name, {})[name] = doubt != 0
        for key in inputs.buffers:
            name = buffer_name(key)
            self.buffers[key] = data = storage.given[name].data
            masks = [(storage.views[n][1], mask) for n, mask in doubts.get(name, {}).items()]
            if name in doubts:
                self.written.append(key)
            if isinstance(data, dict):
                self.undefined[key] = {member: _mask(part, masks) for member, part in data.items()}
            else:
                self.undefined[key] = _mask(data, masks)
        for key in inputs.images:
            given_image = storage.given.get(f"image {key}")
            self.images[key] = given_image.data if given_image else np.array(inputs.images[key])
        for name, memory in storage.results.items():
            if memory.source and memory.stored[0].any():
                self._collect_made_up(name, memory)

    def _collect_made_up(self, name: str, memory: Memory) -> None:
        """A buffer that was not given: up to the last element stored, masked where none was."""
        size, number = int(memory.stored[0].max()), name.removeprefix("binding ")
        end = -(-(int(np.flatnonzero(memory.stored[0]).max()) + 1) // size) * size
        memory.reach(end)
        bits = memory.data[0, :end].view(f"u{size}")
        content = typed(bits, memory.label.base or "uint")
        key = int(number) if number.isdecimal() else name
        self.written.append(key)
        self.buffers[key] = np.ma.array(content, mask=memory.stored[0, :end:size] == 0)
        self.undefined[key] = memory.doubt[0, :end:size] != 0

    def _collect_outputs(self) -> None:
        storage = self.state.storage
        named = set()
        for root in self.state.roots.values():
            if root.mode != "shader_out":
                continue
            is_anonymous = root.name == root.type.name
            stem = () if is_anonymous else (root.var.name if root.var else root.name,)
            for path in member_paths(root.type, storage.structs):
                leaf = find_leaf(root.type, path, storage.structs)
                if leaf.size is not None:
                    memory, start = storage.locate(root, path)
                    named.add(memory.label.name)
                    value = memory.span(start, start + leaf.size, leaf.bit_size)
                    self._add_output(
                        ".".join((*stem, *path)) or root.name, value, leaf.base, leaf.shape
                    )
        for name, memory in storage.results.items():
            if name.startswith("output ") and name not in named and memory.stored.any():
                size = int(memory.stored.max())
                width = int(np.flatnonzero(memory.stored.any(axis=0)).max()) // size + 1
                value = memory.span(0, width * size, 8 * size)
                self._add_output(name.removeprefix("output "), value, memory.label.base, (width,))

    def _add_output(self, name: str, value: Value, base: str, shape: tuple[int, ...]) -> None:
        self.outputs[name] = typed(value.bits, base or "uint").reshape(-1, *shape)
        is_open = (value.flags != 0) | self.discarded[:, None]
        self.undefined[name] = is_open.reshape(-1, *shape)


def _mask(data: Any, masks: list[tuple[Array, Array]]) -> Any:
    """Which elements of `data` hold a byte that one of the views into it has undefined."""
    if not isinstance(data, np.ndarray):
        return False
    mask = np.zeros(data.size, bool)
    for view, is_undefined in masks:
        if is_undefined.any() and np.may_share_memory(view, data):
            places = np.argwhere(is_undefined) @ np.array(view.strides, int)
            mask[(view.ctypes.data - data.ctypes.data + places) // data.itemsize] = True
    return mask.reshape(data.shape)
