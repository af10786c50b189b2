// Attributes that keep four values in one word.
#pragma once

#include "util/frame.cuh"
#include "util/srgb.cuh"

// The sign of the bitangent takes the lowest bit of the direction, which turns that by under 0.01 degrees.
DEVICE uint pack_tangent(float4 tangent) { return (pack_direction(xyz(tangent)) & ~1u) | (tangent.w < 0); }

DEVICE bool is_packed(const AttributeLayout& layout) { return layout.channels > 4; }

DEVICE float4 unpack_attribute(uint packing, uint word) {
  if (packing == PACKING_TANGENT) return with_w(unpack_direction(word), word & 1 ? -1 : 1);
  const auto level = [&](uint channel) { return (word >> 8 * channel & 0xff) * (1.0f / 255); };
  return with_w(decode_srgb(make_float3(level(0), level(1), level(2))), level(3));
}
