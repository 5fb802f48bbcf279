#version 450
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
// Falls back to coarser levels until one is resident.
layout(binding = 0) uniform sampler2D pages;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    for (float level = 0.0; level < 4.0; level++)
        if (sparseTexelsResidentARB(sparseTextureClampARB(pages, uv, level, color))) return;
    color = vec4(1.0, 0.0, 1.0, 1.0);
}
