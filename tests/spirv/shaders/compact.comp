#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_quad : require
// Stream compaction with subgroup operations.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint total; uint kept[]; };

void main() {
    uint item = src[gl_GlobalInvocationID.x];
    bool keep = (item & 1u) == 0u;
    uvec4 votes = subgroupBallot(keep);
    uint start = 32u * gl_WorkGroupID.x;
    if (subgroupElect()) atomicAdd(total, subgroupBallotBitCount(votes));
    uint mixed = subgroupInclusiveAdd(item) ^ subgroupMax(item) ^ subgroupShuffleXor(item, 1u);
    mixed += subgroupQuadSwapDiagonal(item) + subgroupBroadcastFirst(item);
    if (!subgroupAll(keep)) mixed++;
    uint place = start + subgroupBallotExclusiveBitCount(votes);
    if (keep) kept[place] = mixed;
}
