#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
// Resolves a multisampled G-buffer and lays bindless decals over it.
layout(input_attachment_index = 0, binding = 0) uniform subpassInput albedo;
layout(binding = 1) uniform sampler2DMS depths;
layout(binding = 2) uniform texture2D decals[];
layout(binding = 3) uniform sampler linear;
layout(binding = 4) uniform usamplerBuffer decal_lists;
layout(binding = 5) uniform Decal { mat3x2 to_uv; } placements[2][2];
layout(location = 0) sample in vec2 uv;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 blend;

void main() {
    float nearest = 1.0;
    for (int i = 0; i < textureSamples(depths); i++)
        nearest = min(nearest, texelFetch(depths, ivec2(gl_FragCoord.xy), i).x);
    uint decal = texelFetch(decal_lists, gl_SampleID).x & 3u;
    vec2 at = placements[decal >> 1][decal & 1u].to_uv * vec3(interpolateAtOffset(uv, vec2(0.25)), 1.0);
    blend = texture(sampler2D(decals[nonuniformEXT(decal)], linear), at);
    if (nearest == 1.0) demote;
    color = subpassLoad(albedo) + fwidth(at.x) + textureQueryLod(sampler2D(decals[0], linear), at).y;
    gl_FragDepth = nearest;
}
