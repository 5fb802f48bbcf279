"""Finds the memory behind a variable, a descriptor or a slot, and opens it on first use."""

from functools import cache, partial
from typing import Any, cast

import numpy as np

from nirlab.interpreter.allowance import Allowance
from nirlab.interpreter.inputs import PUSH_CONSTANTS, Inputs, buffer_name, per_lane, stable_name
from nirlab.interpreter.lanes import Lanes
from nirlab.interpreter.layout import Given, Leaf, by_path, find_leaf, members_wanted, pick_member
from nirlab.interpreter.memory import Label, Memory
from nirlab.interpreter.pointers import Root, known_structs
from nirlab.interpreter.values import RunError, to_bytes
from nirlab.ir import Shader, Variable
from nirlab.ir.semantics import Array

PRIVATE_MODES = ("function_temp", "shader_temp")
BLOCK_MODES = ("ssbo", "ubo", "push_const", "global")
READ_ONLY_MODES = ("ubo", "push_const", "uniform", "constant", "system")
SLOT_BYTES = 32  # a dvec4
MADE_UP_LENGTH = 16

# A made-up descriptor has this bit, then the set, the binding and the index in an array.
_DESCRIPTOR = 1 << 30
_LAVAPIPE_SETS = 0x1A7A << 48
_LAVAPIPE_DESCRIPTOR_BYTES = 64


def descriptor(set: int, binding: int, index: Array) -> Array:
    if not (0 <= set < 64 and 0 <= binding < 4096):
        raise RunError(f"set {set}, binding {binding} is past the limit of set 63, binding 4095")
    return np.asarray(_DESCRIPTOR | set << 24 | binding << 12 | index.astype(np.int64) & 0xFFF)


def lavapipe_set_address(number: Array) -> Array:
    return np.asarray(_LAVAPIPE_SETS | (number.astype(np.int64) & 0xFFFF) << 32)


def slot_of(var: Variable) -> tuple[str, int] | None:
    """The slot and the byte in it, for a variable that lowered code would address the same way."""
    if not var.location or not var.type.is_vector or var.type.bit_size != 32:
        return None
    slot, _, channels = var.location[0].partition(".")
    is_named = slot.startswith(("VARYING_", "VERT_", "FRAG_"))
    return (slot, 4 * max("xyzw".find(channels[:1]), 0)) if is_named else None


class Storage:
    def __init__(self, shader: Shader, inputs: Inputs, lanes: Lanes, fill: int) -> None:
        self.shader, self.inputs, self.lanes, self.fill = shader, inputs, lanes, fill
        self.allowance = Allowance(lanes.count)
        self.structs = known_structs(shader)
        self.given = {buffer_name(k): Given(v, buffer_name(k)) for k, v in inputs.buffers.items()}
        if inputs.push_constants is not None:
            self.given[PUSH_CONSTANTS] = Given(inputs.push_constants, "the push constants")
        self.memories: dict[str, Memory] = {}  # all but those of private variables
        self.results: dict[str, Memory] = {}  # those that can be seen after the run
        self.views: dict[str, tuple[Given, Array]] = {}  # what they were copied from
        self._located: dict[tuple[Root, tuple[str, ...], str], tuple[Memory, int]] = {}
        # Each of a struct's members asks for these.
        self._members_wanted = cache(partial(members_wanted, structs=self.structs))
        self._members_given = cache(lambda name: by_path(inputs.inputs[name]))

    def new_memory(
        self, label: Label, owners: Array, size: int | None = None, **contents: Any
    ) -> Memory:
        return Memory(label, owners, self.allowance, size, fill=self.fill, **contents)

    def locate(self, root: Root, path: tuple[str, ...], buffer: str = "") -> tuple[Memory, int]:
        """The memory of one member, and the byte at which it starts."""
        if root.mode in PRIVATE_MODES:  # Kept by the root, to go when its function returns.
            if path not in root.members:
                leaf = find_leaf(root.type, path, self.structs)
                label = Label(root.name)
                root.members[path] = self.new_memory(label, self.lanes.all, leaf.size)
            return cast(Memory, root.members[path]), 0
        key = root, path, buffer
        if key not in self._located:
            self._located[key] = self._open(root, find_leaf(root.type, path, self.structs), buffer)
        return self._located[key]

    def _open(self, root: Root, leaf: Leaf, buffer: str) -> tuple[Memory, int]:
        var, name = root.var, ".".join((root.name, *leaf.path))
        if root.mode in BLOCK_MODES:
            return self._block(root, leaf, buffer), 0
        if root.mode == "shared":
            return self.scratch(f"shared {var and var.id} {name}", self.lanes.group, leaf.size), 0
        slot = slot_of(var) if var else None
        given = [key for key in (var and var.name, root.name) if key in self.inputs.inputs]
        if root.mode == "shader_out":
            if slot:
                return self.output(Label(slot[0], "" if slot[1] else name, leaf.base)), slot[1]
            return self.output(Label(name, name, leaf.base), leaf.size), 0
        if root.mode not in ("shader_in", "system", "uniform", "constant"):
            raise RunError(f"memory of the mode {root.mode} is not modelled")
        if given:
            what = f"the input {name}"
            data = pick_member(self._members_given(given[0]), leaf.path, what)
            initial = to_bytes(per_lane(data, leaf.shape, leaf.dtype, self.lanes.count, what))
            self.memories[name] = self.new_memory(
                Label(name, name, leaf.base), self.lanes.all, initial=initial
            )
            return self.memories[name], 0
        label = Label(slot[0] if slot else name, "" if slot and slot[1] else name, leaf.base)
        how = f"inputs={{{root.name!r}: ...}}"
        if slot:
            return self.input(label, how), slot[1]
        owners = self.lanes.all if root.mode == "shader_in" else self.lanes.dispatch
        return self._made_up(label, owners, leaf.size, how), 0

    def _block(self, root: Root, leaf: Leaf, buffer: str) -> Memory:
        buffer = PUSH_CONSTANTS if root.mode == "push_const" else buffer or self._buffer_of(root)
        dotted = ".".join(leaf.path)
        # A block's open-ended array goes by the buffer's name, as it does once it is lowered.
        is_whole = not leaf.path or (len(leaf.path) == 1 and leaf.size is None)
        label = Label(buffer if is_whole else f"{buffer} {dotted}", dotted or root.name, leaf.base)
        if label.name not in self.memories:
            given = self.given.get(buffer)
            view = given.view(leaf, root.type, self.structs) if given else None
            form = "..." if is_whole else self._members_wanted(root.type)
            self.open_buffer(label, buffer, given, view, leaf.size, form)
        return self.memories[label.name]

    def _buffer_of(self, root: Root) -> str:
        binding = root.var.binding if root.var else None
        if binding is None or buffer_name(binding) not in self.given or root.name in self.given:
            return root.name
        blocks = [v for v in self.shader.variables if v.mode in ("ssbo", "ubo")]
        sharers = [stable_name(var) for var in blocks if var.binding == binding]
        if len(sharers) > 1:
            raise RunError(
                f"{' and '.join(sharers)} share binding {binding}: give each by its name"
            )
        return buffer_name(binding)

    def open_buffer(
        self,
        label: Label,
        buffer: str,
        given: Given | None,
        view: Array | None,
        size: int | None,
        form: str = "...",
    ) -> None:
        """`form` shows how the buffer could have been given."""
        if given and view is not None:
            initial = to_bytes(view.reshape(1, -1))
            self.memories[label.name] = self.new_memory(label, self.lanes.dispatch, initial=initial)
            self.views[label.name] = given, view
        else:
            number = buffer.removeprefix("binding ")
            how = f"buffers={{{number if number.isdecimal() else repr(buffer)}: {form}}}"
            how = f"push_constants={form}" if buffer == PUSH_CONSTANTS else how
            self._made_up(label, self.lanes.dispatch, size, how)
        self.results[label.name] = self.memories[label.name]

    def buffer(self, name: str, dtype: np.dtype[Any]) -> Memory:
        """A buffer that is addressed in bytes."""
        if name not in self.memories:
            given = self.given.get(name)
            self.open_buffer(Label(name), name, given, given.raw(dtype) if given else None, None)
        return self.memories[name]

    def buffer_behind(self, handle: tuple[int, ...], mode: str) -> str:
        """The name of the buffer that a descriptor, or a driver's form of one, stands for."""
        first = handle[0] if mode != "global" else 0  # An address is no descriptor.
        if first >> 30 == 1:
            return buffer_name((first >> 24 & 63, first >> 12 & 0xFFF, first & 0xFFF))
        if mode == "ssbo" and len(handle) == 1 and first < 4096:
            return buffer_name(first)
        if first >> 48 == _LAVAPIPE_SETS >> 48:
            # Descriptors are counted as bindings are only if the bindings leave no gap.
            binding, rest = divmod(first & 0xFFFFFFFF, _LAVAPIPE_DESCRIPTOR_BYTES)
            bound = [
                v for v in self.shader.variables if v.mode in ("ssbo", "ubo", "uniform", "image")
            ]
            taken = {var.binding for var in bound if var.type.kind != "array"}
            if not rest and binding < len(taken) and taken >= set(range(binding + 1)):
                return buffer_name((max((first >> 32 & 0xFFFF) - 1, 0), binding))
        return f"{mode} {','.join(str(n) if n < 4096 else hex(n) for n in handle)}"

    def input(self, label: Label, how: str = "") -> Memory:
        """The slot of a vertex attribute or a varying."""
        name = f"input {label.name}"
        if name not in self.memories and label.name in self.inputs.inputs:
            data: Any = self.inputs.inputs[label.name]
            dtype = np.dtype(f"{(label.base or 'float')[0]}4")
            initial = per_lane(data, np.shape(data)[-1:], dtype, self.lanes.count, name)
            self.memories[name] = self.new_memory(label, self.lanes.all, initial=to_bytes(initial))
        how = how or f"inputs={{{label.name!r}: ...}}"
        return self._made_up(label._replace(name=name), self.lanes.all, SLOT_BYTES, how)

    def output(self, label: Label, size: int | None = SLOT_BYTES) -> Memory:
        name = f"output {label.name}"
        if name not in self.memories:
            memory = self.new_memory(label._replace(name=name), self.lanes.all, size)
            self.memories[name] = self.results[name] = memory
        return self.memories[name]

    def scratch(self, name: str, owners: Array, size: int | None = None) -> Memory:
        """Memory that starts undefined and is gone after the run."""
        if name not in self.memories:
            self.memories[name] = self.new_memory(Label(name), owners, size)
        return self.memories[name]

    def _made_up(self, label: Label, owners: Array, size: int | None, how: str) -> Memory:
        if label.name not in self.memories:
            is_per_lane = owners is self.lanes.all
            dispatches = self.lanes.dispatch if is_per_lane else np.unique(owners)
            source = self.inputs.source(label.name, dispatches, how)
            self.memories[label.name] = self.new_memory(label, owners, size, source=source)
        return self.memories[label.name]

    def array_length(self, memory: Memory) -> int:
        """Of an open-ended array. A made-up one is short, so that loops over it end soon."""
        view = self.views.get(memory.label.name)
        return len(view[1]) if view else MADE_UP_LENGTH
