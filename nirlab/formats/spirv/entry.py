"""The entry point: which one is meant, whether nirlab can take it, and the header that it gives."""

from collections import Counter

from nirlab.errors import NirlabError
from nirlab.formats.spirv.binary import DamagedError, UnsupportedError, name_of
from nirlab.formats.spirv.context import Context
from nirlab.formats.spirv.module import EntryPoint, Module

STAGES = {"Vertex": "vertex", "Fragment": "fragment", "GLCompute": "compute"}

_CAPABILITIES = frozenset(
    """
    Matrix Shader Geometry Tessellation Linkage Float16 Float64 Int8 Int16 Int64 Int64Atomics
    TessellationPointSize GeometryPointSize GeometryStreams ImageGatherExtended
    StorageImageMultisample ClipDistance CullDistance ImageCubeArray SampleRateShading ImageRect
    SampledRect InputAttachment SparseResidency MinLod Sampled1D Image1D SampledCubeArray
    SampledBuffer ImageBuffer ImageMSArray StorageImageExtendedFormats ImageQuery DerivativeControl
    InterpolationFunction TransformFeedback StorageImageReadWithoutFormat
    StorageImageWriteWithoutFormat MultiViewport ShaderLayer ShaderViewportIndex
    ShaderViewportIndexLayerEXT UniformDecoration DrawParameters DeviceGroup MultiView
    GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformBallot
    GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformClustered
    GroupNonUniformQuad SubgroupBallotKHR SubgroupVoteKHR FragmentShadingRateKHR
    StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16
    StorageInputOutput16 StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess
    StoragePushConstant8 VariablePointersStorageBuffer VariablePointers SampleMaskPostDepthCoverage
    DenormPreserve SignedZeroInfNanPreserve RoundingModeRTE StencilExportEXT ImageReadWriteLodAMD
    Int64ImageEXT FragmentFullyCoveredEXT FragmentBarycentricKHR FragmentDensityEXT
    ShaderNonUniform RuntimeDescriptorArray VulkanMemoryModel VulkanMemoryModelDeviceScope
    PhysicalStorageBufferAddresses FragmentShaderSampleInterlockEXT FragmentShaderPixelInterlockEXT
    DemoteToHelperInvocation AtomicFloat16AddEXT AtomicFloat32AddEXT AtomicFloat64AddEXT
    AtomicFloat16MinMaxEXT AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT ExpectAssumeKHR FMAKHR
    AtomicStorage AtomicStorageOps ShaderClockKHR GroupNonUniformRotateKHR
    DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked
    """.split()  # noqa: SIM905
)
_INDEXING = ("ArrayDynamicIndexing", "ArrayNonUniformIndexing")

_HEADER_LINES = {
    "OriginUpperLeft": ("origin_upper_left", "true"),
    "PixelCenterInteger": ("pixel_center_integer", "true"),
    "EarlyFragmentTests": ("early_fragment_tests", "true"),
    "PostDepthCoverage": ("post_depth_coverage", "true"),
    "PixelInterlockOrderedEXT": ("pixel_interlock_ordered", "true"),
    "PixelInterlockUnorderedEXT": ("pixel_interlock_unordered", "true"),
    "SampleInterlockOrderedEXT": ("sample_interlock_ordered", "true"),
    "SampleInterlockUnorderedEXT": ("sample_interlock_unordered", "true"),
}
# These ask for what nirlab does anyway, or speak only to the hardware around the shader.
_MODES_WITHOUT_EFFECT = (
    *("OriginLowerLeft", "Xfb", "DepthReplacing", "DepthGreater", "DepthLess", "DepthUnchanged"),
    *("StencilRefReplacingEXT", "DenormPreserve", "RoundingModeRTE"),
    *("SubgroupUniformControlFlowKHR", "MaximallyReconvergesKHR"),
)


def choose_entry_point(module: Module, name: str | None, stage: str | None) -> EntryPoint:
    def describe(entry: EntryPoint) -> str:
        return f"{entry.name} ({STAGES.get(entry.model, entry.model)})"

    found = [
        entry
        for entry in module.entry_points
        if name in (None, entry.name) and stage in (None, STAGES.get(entry.model))
    ]
    if not module.entry_points:
        raise NirlabError("the module has no entry point")
    if not found:
        wanted = f"{stage or ''} entry point{f' called {name}' if name else ''}".strip()
        offered = ", ".join(map(describe, module.entry_points))
        raise NirlabError(f"the module has no {wanted}; it has {offered}")
    if len(found) > 1:
        option = "entry" if len({entry.name for entry in found}) > 1 else "stage"
        raise NirlabError(
            f"the module has several entry points: {', '.join(map(describe, found))}. "
            f"Pick one with {option}= or, on the command line, --{option}"
        )
    (entry,) = found
    if entry.model not in STAGES:
        advice = "nirlab reads vertex, fragment and compute shaders"
        raise UnsupportedError(f"the stage {entry.model}", advice)
    for capability in module.capabilities:
        if capability not in _CAPABILITIES and not capability.endswith(_INDEXING):
            raise UnsupportedError(f"the capability {capability}")
    return entry


def read_modes(context: Context, entry: EntryPoint) -> dict[str, str]:
    """Take in the execution modes, and return the header's lines."""
    lines: dict[str, str] = {}
    size = None
    for inst in context.module.modes:
        context.module.current = inst
        function, number, *values = inst.operands
        mode = name_of("ExecutionMode", number)
        if function != entry.function or mode in _MODES_WITHOUT_EFFECT:
            continue
        if mode in ("LocalSize", "LocalSizeId"):
            size = values if mode == "LocalSize" else list(map(context.integer, values))
        elif mode == "SignedZeroInfNanPreserve":
            context.float_flags = ("inf", "nan", "sz")
        elif mode in _HEADER_LINES:
            lines.update([_HEADER_LINES[mode]])
        else:
            raise UnsupportedError(f"the execution mode {mode}")
    context.module.current = None

    header = {"shader": f"MESA_SHADER_{context.stage.upper()}"}
    if context.stage == "compute":
        size = _built_in_workgroup_size(context) or size
        if size is None or len(size) != 3 or min(size) < 1:
            raise DamagedError("the compute shader has no workgroup size")
        header["workgroup_size"] = ", ".join(map(str, size))
    counts: Counter[str] = Counter()
    for place in context.globals.values():
        if place.mode in ("ubo", "ssbo"):
            counts[f"num_{place.mode}s"] += 1
    return header | {key: str(count) for key, count in counts.items()} | lines


def _built_in_workgroup_size(context: Context) -> list[int] | None:
    for id, constant in context.constants.items():
        built_in = context.module.decorations(id).get("BuiltIn")
        if constant and built_in and name_of("BuiltIn", built_in[0]) == "WorkgroupSize":
            return list(constant.values)
    return None
