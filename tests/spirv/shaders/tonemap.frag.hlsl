// Exposure and a filmic curve, in HLSL.
struct Varyings { float4 position : SV_Position; float2 uv : TEXCOORD0; };
[[vk::binding(0)]] Texture2D<float4> scene;
[[vk::binding(1)]] SamplerState bilinear;
[[vk::binding(2)]] cbuffer Grading { float3x3 balance; float exposure; int curve; };
[[vk::binding(3)]] StructuredBuffer<float> luminance;

float3 fetch(Texture2D<float4> image, SamplerState state, float2 uv) {
    return image.Sample(state, uv).rgb;
}

float4 main(Varyings input) : SV_Target {
    float3 c = abs(mul(balance, fetch(scene, bilinear, input.uv)) * exposure * luminance[0]);
    [branch] if (curve > 0) return float4(c / (1 + c), 1);
    clip(c.g - 0.01);
    return float4(saturate(c * (2.5 * c + 0.03) / (c * (2.4 * c + 0.6) + 0.14)), 1);
}
