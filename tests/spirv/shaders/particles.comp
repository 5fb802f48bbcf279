#version 450
// N bodies in tiles of shared memory; the survivors are appended to a draw list.
layout(local_size_x_id = 0, local_size_x = 8) in;
struct Particle { vec3 position; float mass; vec3 velocity; float life; };
layout(binding = 0) readonly buffer Before { Particle before[]; };
layout(binding = 1) writeonly buffer After { Particle after[]; };
layout(binding = 2) coherent buffer Draw { uint count; int nearest; uint mask; } draw;
layout(push_constant) uniform Clock { float dt; };
shared vec4 tile[gl_WorkGroupSize.x];
uint seed = 1u;

float random() {
    seed = seed * 747796405u + 2891336453u;
    return uintBitsToFloat(0x3f800000u | seed >> 9) - 1.0;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    seed += id;
    Particle p = before[id];
    for (uint group = 0; group < gl_NumWorkGroups.x; group++) {
        Particle other = before[group * gl_WorkGroupSize.x + gl_LocalInvocationIndex];
        tile[gl_LocalInvocationIndex] = vec4(other.position, other.mass);
        memoryBarrierShared();
        barrier();
        for (uint j = 0; j < gl_WorkGroupSize.x; j++) {
            vec3 d = tile[j].xyz - p.position;
            p.velocity += dt * d * tile[j].w * pow(inversesqrt(dot(d, d) + 0.1), 3.0);
        }
        barrier();
    }
    p.position += dt * p.velocity;
    if ((p.life -= dt) <= 0.0) {
        p = Particle(vec3(random(), random(), 0.0), 1.0, vec3(0.0), 5.0);
    } else {
        atomicAdd(draw.count, 1u);
        atomicMin(draw.nearest, int(clamp(p.position.z, -99.0, 99.0)));
        atomicOr(draw.mask, 1u << id % 32u);
    }
    after[id] = p;
}
