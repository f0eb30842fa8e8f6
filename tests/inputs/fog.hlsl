cbuffer Fog : register(b0) { float4x4 view; float4x4 model; float3 tint; float density; uint packed; };
Texture2D albedo : register(t1);
SamplerState smooth : register(s2);

struct Varyings { float4 position : SV_Position; float3 world : TEXCOORD0; float2 uv : TEXCOORD1; };

void fade(float depth, out float amount) { amount = saturate(saturate(exp(-depth * density * 2.0))); }

float4 main(Varyings input) : SV_Target {
    float4 colour = albedo.Sample(smooth, input.uv);
    clip(colour.a - 0.1);
    float amount;
    fade(mul(mul(view, model), float4(input.world, 1)).z, amount);
    return float4(lerp(tint, colour.rgb, amount), min((packed >> 24) & 0xffff, 255) / 255.0);
}
