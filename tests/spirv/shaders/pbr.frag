#version 450
// Metallic-roughness shading with normal mapping, an environment map and an array of lights.
layout(location = 0) in Varyings { vec3 position; vec3 normal; vec2 uv; } vertex;
layout(location = 3) flat in uint material_index;
layout(location = 0) out vec4 color;

struct Light { vec3 position; float range; vec3 radiance; int kind; };
struct Surface { vec3 albedo, normal; float roughness, metalness; };
layout(binding = 0) uniform Scene { vec3 eye; uint light_count; Light lights[4]; } scene;
layout(binding = 1) uniform sampler2D maps[3];
layout(binding = 2) uniform samplerCube environment;
layout(set = 1, binding = 0) readonly buffer Materials { vec4 tints[]; };
layout(push_constant) uniform Exposure { layout(offset = 16) float exposure; };
layout(constant_id = 0) const bool ALPHA_TEST = true;

const float PI = 3.14159265;

vec3 bumped(sampler2D map) {
    vec3 along_x = dFdx(vertex.position), along_y = dFdy(vertex.position);
    vec2 uv_x = dFdx(vertex.uv), uv_y = dFdy(vertex.uv);
    vec3 n = normalize(gl_FrontFacing ? vertex.normal : -vertex.normal);
    vec3 t = normalize(along_x * uv_y.t - along_y * uv_x.t + 0.01);
    return normalize(mat3(t, cross(n, t), n) * (texture(map, vertex.uv).xyz * 2.0 - 1.0));
}

vec3 reflectance(Surface s, vec3 l, vec3 v) {
    vec3 h = normalize(l + v);
    float nl = clamp(dot(s.normal, l), 0.001, 1.0), nv = abs(dot(s.normal, v)) + 1e-4;
    float nh = max(dot(s.normal, h), 0.0), a2 = pow(abs(s.roughness) + 0.05, 4.0);
    float lobe = nh * nh * (a2 - 1.0) + 1.0;
    vec3 f0 = mix(vec3(0.04), s.albedo, s.metalness);
    vec3 fresnel = f0 + (1.0 - f0) * exp2(-9.28 * max(dot(h, v), 0.0));
    return nl * (s.albedo / PI * (1.0 - fresnel) + fresnel * a2 / (4.0 * PI * lobe * lobe * (nl + nv)));
}

void main() {
    vec4 base = texture(maps[0], vertex.uv, -0.5) * tints[material_index % uint(tints.length())];
    vec2 finish = texture(maps[2], vertex.uv).gb;
    Surface s = Surface(base.rgb, bumped(maps[1]), finish.x, finish.y);
    if (ALPHA_TEST && base.a < 0.1) discard;
    vec3 v = normalize(scene.eye - vertex.position);
    float level = s.roughness * float(textureQueryLevels(environment));
    vec3 sum = textureLod(environment, reflect(-v, s.normal), level).rgb;
    for (uint i = 0; i < min(scene.light_count, 4u); ++i) {
        Light light = scene.lights[i];
        if (light.kind == 0) continue;
        vec3 l = light.position - vertex.position;
        float falloff = 1.0 - smoothstep(0.0, abs(light.range) + 1.0, length(l));
        sum += reflectance(s, normalize(l), v) * light.radiance * falloff;
    }
    color = vec4(1.0 - exp(-abs(sum * exposure)), base.a);
}
