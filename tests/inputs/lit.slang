struct Light { float3 colour; float strength; };
ConstantBuffer<Light> light;

[shader("fragment")]
float4 main(float3 albedo : COLOR, nointerpolation uint bits : BITS) : SV_Target {
    float shade = saturate(float(bits & 255u) / 255.0);
    float row = float(int((bits >> 8) & 1023u) / 7);
    return float4(albedo * light.colour * shade * 0.3, min(row, 1000.0));
}
