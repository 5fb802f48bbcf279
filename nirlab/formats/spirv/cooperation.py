"""How invocations work together: barriers, atomics, subgroup operations and helper lanes."""

from nirlab.formats.spirv import memory
from nirlab.formats.spirv.arithmetic import bitcast, pairs
from nirlab.formats.spirv.binary import Inst, UnsupportedError
from nirlab.formats.spirv.context import Context, Data, as_pointer, as_value, handles
from nirlab.formats.spirv.images import image_intrinsic
from nirlab.ir import Value

_SCOPES = {1: "DEVICE", 2: "WORKGROUP", 3: "SUBGROUP", 4: "INVOCATION", 5: "QUEUE_FAMILY"}
# Memory semantics. Acquire-release (0x8) and sequential consistency (0x10) go both ways.
_ACQUIRE, _RELEASE = 0x2 | 0x8 | 0x10, 0x4 | 0x8 | 0x10
_ORDERINGS = {_ACQUIRE: "ACQ", _RELEASE: "REL", 0x2000: "AVAILABLE", 0x4000: "VISIBLE"}
_MEMORIES = {0x1000: "shader_out", 0x40: "ssbo", 0x100: "shared", 0x240: "global", 0x800: "image"}
_MEMORY_BITS = {mode: bits & -bits for bits, mode in _MEMORIES.items()}

_ATOMICS = pairs("""
    Exchange:xchg CompareExchange:cmpxchg IIncrement:iadd IDecrement:iadd IAdd:iadd ISub:iadd
    SMin:imin UMin:umin SMax:imax UMax:umax And:iand Or:ior Xor:ixor
    FAddEXT:fadd FMinEXT:fmin FMaxEXT:fmax Load: Store:
""")
_COUNTERS = pairs("""
    Load:read IIncrement:inc IDecrement:post_dec IAdd:add ISub:add UMin:min UMax:max
    And:and Or:or Xor:xor Exchange:exchange CompareExchange:comp_swap
""")
_SUBGROUP = pairs("""
    Elect:elect All:vote_all Any:vote_any AllEqual:vote_ieq
    Broadcast:read_invocation BroadcastFirst:read_first_invocation
    Ballot:ballot InverseBallot:inverse_ballot BallotBitExtract:ballot_bitfield_extract
    BallotFindLSB:ballot_find_lsb BallotFindMSB:ballot_find_msb
    Shuffle:shuffle ShuffleXor:shuffle_xor ShuffleUp:shuffle_up ShuffleDown:shuffle_down
    QuadBroadcast:quad_broadcast QuadSwap: BallotBitCount:
""")
# The extensions that came before subgroups had their instructions; they name no scope.
_OLDER_SUBGROUP = pairs("""
    SubgroupBallotKHR:Ballot SubgroupFirstInvocationKHR:BroadcastFirst SubgroupAllKHR:All
    SubgroupAnyKHR:Any SubgroupAllEqualKHR:AllEqual SubgroupReadInvocationKHR:Broadcast
""")
_REDUCTIONS = pairs("""
    IAdd:iadd FAdd:fadd IMul:imul FMul:fmul SMin:imin UMin:umin FMin:fmin SMax:imax UMax:umax
    FMax:fmax BitwiseAnd:iand BitwiseOr:ior BitwiseXor:ixor LogicalAnd:iand LogicalOr:ior
    LogicalXor:ixor
""")
_SCANS = ("reduce", "inclusive_scan", "exclusive_scan", "reduce")
_PLAIN = pairs("""
    DemoteToHelperInvocation:demote IsHelperInvocationEXT:is_helper_invocation
    BeginInvocationInterlockEXT:begin_invocation_interlock
    EndInvocationInterlockEXT:end_invocation_interlock
""")


def _scope(context: Context, id: int) -> str:
    if (number := context.integer(id)) not in _SCOPES:
        raise UnsupportedError(f"the scope {number}")
    return _SCOPES[number]


def _barrier(context: Context, execution: str, memory_scope: int, semantics: int) -> None:
    orderings = "|".join([name for bits, name in _ORDERINGS.items() if semantics & bits])
    modes = "|".join([mode for bits, mode in _MEMORIES.items() if semantics & bits])
    orders_memory = bool(orderings and modes)
    if orders_memory or execution != "NONE":
        indices = {
            "execution_scope": execution,
            "memory_scope": _scope(context, memory_scope) if orders_memory else "NONE",
            "mem_semantics": orderings if orders_memory else "NONE",
            "mem_modes": modes if orders_memory else "none",
        }
        context.b.intrinsic("barrier", indices=indices)


@handles("ControlBarrier", "MemoryBarrier")
def _control_or_memory_barrier(context: Context, inst: Inst) -> None:
    execution = _scope(context, inst.operands[0]) if inst.op == "ControlBarrier" else "NONE"
    scope, semantics = inst.operands[inst.op == "ControlBarrier" :]
    _barrier(context, execution, scope, context.integer(semantics))


@handles(*[f"Atomic{name}" for name in _ATOMICS])
def _atomic(context: Context, inst: Inst) -> Data | None:
    """An atomic that orders other accesses is a release barrier, the atomic, and an acquire."""
    target, scope, semantics_id, *rest = inst.operands
    name, data = inst.op.removeprefix("Atomic"), context.data(target)
    place = as_pointer(data[0]) if isinstance(data, tuple) else memory.pointer(context, target)
    semantics = context.integer(semantics_id)
    memories = semantics & ~(_ACQUIRE | _RELEASE) | _MEMORY_BITS.get(place.mode, 0)
    if semantics & _RELEASE:
        _barrier(context, "NONE", scope, memories | 0x4)

    b, bit_size = context.b, context.type_of(rest[0] if name == "Store" else inst.id).bit_size
    if name == "CompareExchange":
        _, new, expected = rest
        rest = [expected, new]
    operands = context.values(tuple(rest))
    if name in ("IIncrement", "IDecrement"):
        operands = [b.const(1 if name == "IIncrement" else -1, bit_size)]
    elif name == "ISub":
        operands = [b.ineg(*operands)]
    op, kind = _ATOMICS[name], "atomic_swap" if name == "CompareExchange" else "atomic"
    access = memory.access(place, "coherent")
    result: Value
    if isinstance(data, tuple):
        if not op:
            raise UnsupportedError(f"Op{inst.op} on an image")
        operands = [*map(as_value, data[1:]), *operands]
        result = image_intrinsic(context, kind, place, operands, (bit_size, 1), atomic_op=op)
    elif place.type.kind == "atomic_uint":
        if name not in _COUNTERS:
            raise UnsupportedError(f"Op{inst.op} on an atomic counter")
        op = f"atomic_counter_{_COUNTERS[name]}_deref"
        given = operands if rest else []
        result = b.intrinsic(op, memory.deref(context, place), *given, num_components=1)
    elif name == "Load":
        result = b.load(memory.deref(context, place), access)
    elif name == "Store":
        result = b.store(memory.deref(context, place), operands[0], access=access)
    else:
        chain, indices = memory.deref(context, place), {"access": access, "atomic_op": op}
        result = b.intrinsic(
            f"deref_{kind}", chain, *operands, bit_size=bit_size, num_components=1, indices=indices
        )

    if semantics & _ACQUIRE:
        _barrier(context, "NONE", scope, memories | 0x2)
    return result if result.has_result else None


def _typed_intrinsic(
    context: Context, op: str, inst: Inst, ids: tuple[int, ...], **indices: int | str
) -> Value:
    bit_size, width = context.types[inst.type].shape if inst.type else (0, 0)
    operands = context.values(ids)
    return context.b.intrinsic(
        op, *operands, bit_size=bit_size, num_components=width, indices=indices
    )


def _within_subgroup(context: Context, inst: Inst) -> tuple[int, ...]:
    """The operands after the scope."""
    if (scope := _scope(context, inst.operands[0])) != "SUBGROUP":
        raise UnsupportedError(f"Op{inst.op} with the scope {scope}")
    return inst.operands[1:]


@handles(*[f"GroupNonUniform{name}" for name in _SUBGROUP], *_OLDER_SUBGROUP)
def _subgroup(context: Context, inst: Inst) -> Data:
    name = _OLDER_SUBGROUP.get(inst.op) or inst.op.removeprefix("GroupNonUniform")
    op = _SUBGROUP[name]
    ids = inst.operands if inst.op in _OLDER_SUBGROUP else _within_subgroup(context, inst)
    if name == "AllEqual" and context.type_of(ids[0]).base == "float":
        op = "vote_feq"
    elif name == "QuadSwap":
        direction = {0: "horizontal", 1: "vertical", 2: "diagonal"}[context.integer(ids[1])]
        op, ids = f"quad_swap_{direction}", ids[:1]
    elif name == "BallotBitCount":
        op, ids = f"ballot_bit_count_{_SCANS[ids[0]].removesuffix('_scan')}", ids[1:]
    return _typed_intrinsic(context, op, inst, ids)


@handles(*[f"GroupNonUniform{name}" for name in _REDUCTIONS])
def _reduction(context: Context, inst: Inst) -> Data:
    operation, value, *cluster = _within_subgroup(context, inst)
    op, reduction = _SCANS[operation], _REDUCTIONS[inst.op.removeprefix("GroupNonUniform")]
    size = {"cluster_size": context.integer(cluster[0]) if cluster else 0} if op == "reduce" else {}
    return _typed_intrinsic(context, op, inst, (value,), reduction_op=reduction, **size)


@handles("GroupNonUniformRotateKHR")
def _rotate(context: Context, inst: Inst) -> Data:
    value, distance, *cluster = _within_subgroup(context, inst)
    size = context.integer(cluster[0]) if cluster else 0
    return _typed_intrinsic(context, "rotate", inst, (value, distance), cluster_size=size)


@handles("ReadClockKHR")
def _clock(context: Context, inst: Inst) -> Data:
    indices = {"memory_scope": _scope(context, inst.operands[0])}
    halves = context.b.intrinsic("shader_clock", num_components=2, indices=indices)
    return bitcast(context.b, halves, context.types[inst.type].bit_size)


@handles(*_PLAIN)
def _plain(context: Context, inst: Inst) -> Data | None:
    result = _typed_intrinsic(context, _PLAIN[inst.op], inst, ())
    return result if result.has_result else None
