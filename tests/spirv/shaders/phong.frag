#version 330 core
// OpenGL style: loose uniforms, samplers inside a struct, and no locations or bindings.
struct Material { sampler2D diffuse; sampler2D gloss; float shininess; };
struct Lamp { vec3 position; vec3 color; bool is_on; };
uniform Material material;
uniform Lamp lamps[2];
uniform vec3 eye;
uniform mat3 tint = mat3(1.0);
in vec3 position;
in vec3 normal;
in vec2 uv;
out vec4 color;

vec3 shade(Lamp lamp, Material m, vec3 n) {
    vec3 l = normalize(lamp.position - position);
    float shine = pow(max(dot(normalize(eye - position), reflect(-l, n)), 0.01), abs(m.shininess));
    return lamp.color * (max(dot(n, l), 0.0) * texture(m.diffuse, uv).rgb + shine * texture(m.gloss, uv).r);
}

void main() {
    color = vec4(0.0, 0.0, 0.0, 1.0);
    for (int i = 0; i < 2; i++)
        if (lamps[i].is_on) color.rgb += tint * shade(lamps[i], material, normalize(normal));
}
