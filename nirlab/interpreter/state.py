"""The state of a run, and of one call in it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from nirlab.interpreter.inputs import Inputs
from nirlab.interpreter.lanes import Lanes
from nirlab.interpreter.memo import Memo
from nirlab.interpreter.memory import Label
from nirlab.interpreter.pointers import Root
from nirlab.interpreter.races import Races
from nirlab.interpreter.storage import Storage
from nirlab.interpreter.values import RunError, Value, assemble
from nirlab.ir import Instr, Shader
from nirlab.ir.semantics import Array

DEFAULT_BUDGET = 500_000
_WIDE = 4096  # lanes, from which on the arrays cost more than the Python around them


def checked_budget(budget: Any) -> int:
    if not isinstance(budget, (int, float, np.integer)) or not 0 < budget < 1 << 60:
        raise RunError(f"budget takes a number of steps above 0, not {budget!r}")
    return int(budget)


class Rules(NamedTuple):
    budget: int = DEFAULT_BUDGET  # the instructions that one invocation may run
    record: bool = False
    # Set for a comparison, which marks whatever a compiler may change, and carries on without
    # a lane that goes wrong. "strict" takes `exact` to preserve NaN, infinity and signed zero.
    leeway: Literal["relaxed", "strict"] | None = None
    patience: int = 0  # if set, a comparison gives up on a lane after this many steps
    jitter: int = 0  # a seed for disturbing every float that may be rounded differently
    fill: int = 0  # the byte that undefined values are made of


class Event(NamedTuple):
    """A block that was entered, or an instruction that was run."""

    node: int
    mask: Array
    value: Value | None


class Read(NamedTuple):
    """A load of something that came from outside. The arrays have a row for each lane."""

    label: Label
    lanes: Array
    offsets: Array
    bits: Array
    is_float: Sequence[bool]


class State:
    def __init__(
        self, shader: Shader, inputs: Inputs, lanes: Lanes, rules: Rules, memo: Memo | None = None
    ) -> None:
        self.shader, self.inputs, self.lanes, self.rules = shader, inputs, lanes, rules
        self.is_wide = lanes.count >= _WIDE
        self.memo = None if self.is_wide or rules.jitter else memo
        self.storage = Storage(shader, inputs, lanes, rules.fill)
        self.roots: dict[Any, Root] = {}
        self.cache: dict[Any, Any] = {}  # what handlers work out once for a run
        self.running = np.ones(lanes.count, bool)
        self.discarded = np.zeros(lanes.count, bool)
        self.skipped = np.zeros(lanes.count, bool)
        self.unfinished = np.zeros(lanes.count, bool)
        self.steps = np.zeros(lanes.count, np.int64)
        # The doubts of whatever has steered each lane: conditions, and addresses stored to.
        self.lane_doubt = np.zeros(lanes.count, np.uint8)
        self.races = Races(lanes, self.lane_doubt) if rules.leeway else None
        self.jitter = np.random.default_rng(rules.jitter) if rules.jitter else None
        self.largest_jitter = np.zeros((lanes.count, 1))
        self.cooperates = False  # whether any lane has taken something from another
        self.visitors: dict[int, Array] = {}  # by block id, the lanes that have run it
        self.visits: dict[int, int] = {}
        self.events: list[Event] = []
        self.reads: list[Read] = []
        self.notices: dict[str, None] = {}

    def steer(self, lanes: Array, doubt: Array | None) -> None:
        """`doubt` has a row for each of `lanes`."""
        if doubt is not None:
            self.lane_doubt[lanes] |= doubt[:, 0]


class Frame:
    """One call, made by some of the lanes. `mask` has those that are in the current block."""

    __slots__ = ("_active", "arguments", "is_full", "mask", "roots", "state", "values")

    def __init__(self, state: State, mask: Array, arguments: Sequence[Any]) -> None:
        self.state, self.arguments = state, arguments
        self.values: dict[int, Any] = {}  # by id: values, pointers and registers
        self.roots: dict[int, Root] = {}
        self.enter(mask)

    def enter(self, mask: Array) -> int:
        count = int(np.count_nonzero(mask))
        self.mask, self.is_full = mask, count == len(mask)
        self._active: Array | None = None
        return count

    @property
    def active(self) -> Array:
        if self._active is None:
            self._active = self.mask.nonzero()[0]
        return self._active

    def operand(self, instr: Instr, position: int) -> Any:
        return self.values[instr.srcs[position].value.id]

    def source(self, instr: Instr, position: int) -> Value:
        """A source, with a row for each active lane."""
        value: Value = self.values[instr.srcs[position].value.id]
        return value.take(self.active)

    def spread(self, value: Value) -> Value:
        """From a row for each active lane to a row for each lane."""
        return value if self.is_full else assemble([(self.active, value)], len(self.mask))

    def merged(self, new: Any, old: Any) -> Any:
        """`new` in the active lanes. The others keep what they had."""
        if self.is_full or old is None or new is old:
            return new
        return new.where(self.mask[:, None], old)


Handler = Callable[[Frame, Any], Any]
HANDLERS: dict[str, Handler] = {}


def handles(names: str) -> Callable[[Handler], Handler]:
    """Register what some intrinsics or derefs do. A handler returns the instruction's value."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(names.split(), handler))
        return handler

    return register
