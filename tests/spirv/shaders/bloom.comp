#version 450
// A separable blur from a texture to an image, with a histogram of the result.
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1, rgba16f) uniform restrict writeonly image2D blurred;
layout(binding = 2, r32ui) uniform uimage1D histogram;
layout(binding = 3, rgba8) uniform readonly image2DArray dirt;
const float WEIGHTS[5] = {0.06, 0.24, 0.4, 0.24, 0.06};

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = imageSize(blurred);
    if (any(greaterThanEqual(at, size))) return;
    vec3 sum = imageLoad(dirt, ivec3(at, 0)).rgb;
    for (int i = -2; i <= 2; i++)
        sum += WEIGHTS[i + 2] * texelFetch(scene, clamp(at + ivec2(i, 0), ivec2(0), size - 1), 0).rgb;
    sum = mix(sum, vec3(0.0), isnan(sum));
    sum += textureGrad(scene, vec2(at), vec2(0.1, 0.0), vec2(0.0, 0.1)).rgb;
    sum.g += textureGather(scene, vec2(at), 2).w;
    imageStore(blurred, at, vec4(sum, 1.0));
    imageAtomicAdd(histogram, clamp(int(log2(abs(sum.g) + 1.0)), 0, 7), 1u);
}
