// The sRGB transfer function, of IEC 61966-2-1.
#pragma once

#include "util/math.cuh"

DEVICE float decode_srgb(float x) {
  return x < 0.04045f ? max(x, 0.0f) * (1 / 12.92f) : quick_pow((x + 0.055f) * (1 / 1.055f), 2.4f);
}

DEVICE float3 decode_srgb(float3 a) { return {decode_srgb(a.x), decode_srgb(a.y), decode_srgb(a.z)}; }
