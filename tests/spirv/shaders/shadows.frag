#version 450
// Cascaded shadow maps, filtered three ways.
layout(constant_id = 0) const int CASCADES = 3;
layout(constant_id = 1) const int FILTER = 1;
const int LAST = CASCADES - 1;
layout(location = 0) in vec3 world;
layout(location = 1) noperspective centroid in float depth;
layout(location = 0) out float lit;
layout(binding = 0) uniform Cascades { vec4 splits; layout(row_major) mat4 to_light[LAST + 1]; };
layout(binding = 1) uniform sampler2DArrayShadow cascades;
layout(binding = 2) uniform texture2D spot_map;
layout(binding = 3) uniform samplerShadow comparing;

const vec2 DISC[4] = vec2[](vec2(-0.9, -0.4), vec2(0.9, -0.7), vec2(-0.1, 0.9), vec2(0.3, 0.3));
const ivec2 CORNERS[4] = ivec2[](ivec2(-1, -1), ivec2(1, -1), ivec2(-1, 1), ivec2(1, 1));

void main() {
    int cascade = 0;
    while (cascade < LAST && depth > splits[cascade]) cascade++;
    vec4 p = to_light[cascade] * vec4(world, 1.0);
    vec2 texel = 1.0 / vec2(textureSize(cascades, 0).xy);
    lit = 0.0;
    switch (FILTER + cascade) {
    case 1:
        for (int i = 0; i < DISC.length(); i++)
            lit += 0.25 * texture(cascades, vec4(p.xy + DISC[i] * texel, cascade, p.z));
        break;
    case 2:
        lit = dot(textureGatherOffsets(cascades, vec3(p.xy, cascade), p.z, CORNERS), vec4(0.25));
        break;
    default:
        lit = textureProjOffset(sampler2DShadow(spot_map, comparing), p, ivec2(1, 0));
    }
}
