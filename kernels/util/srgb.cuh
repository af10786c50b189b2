// The sRGB transfer function, of IEC 61966-2-1.
#pragma once

#include "util/math.cuh"

DEVICE float decode_srgb(float x) {
  return x < 0.04045f ? max(x, 0.0f) * (1 / 12.92f) : quick_pow((x + 0.055f) * (1 / 1.055f), 2.4f);
}
