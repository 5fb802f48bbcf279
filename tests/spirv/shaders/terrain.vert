#version 450
#extension GL_EXT_multiview : require
// Instanced, displaced and morphed, for two eyes.
layout(location = 0) in vec2 grid;
layout(location = 1) in mat4 model;
layout(location = 5) in vec3 morphs[2];
layout(location = 0) out vec3 normal;
layout(location = 0, component = 3) out float fog;
layout(binding = 0) uniform Eyes { mat4 view_projection[2]; vec4 water; float weights[2]; };
layout(binding = 1) uniform sampler2D heights;
invariant gl_Position;
out float gl_ClipDistance[1];

void displace(inout vec3 p, out float height) {
    height = textureLodOffset(heights, grid, 0.0, ivec2(1, 1)).r;
    p.y += height;
}

void main() {
    vec3 p = vec3(grid.x, 0.0, grid.y + float(gl_InstanceIndex));
    displace(p, fog);
    int i = 0;
    do p += weights[i] * morphs[i]; while (++i < 2);
    p[gl_VertexIndex % 3] += 0.5;
    precise vec4 world = model * vec4(p, 1.0) + water * 0.5;
    normal = transpose(inverse(mat3(model) + mat3(9.0))) * vec3(0.0, 1.0, 0.0);
    gl_ClipDistance[0] = dot(world, water);
    gl_Position = view_projection[gl_ViewIndex & 1] * world;
    gl_PointSize = 2.0;
}
