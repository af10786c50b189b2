// How generated code reads its material's buffer.
#pragma once

#include "util/globals.cuh"
#include "util/texture.cuh"

DEVICE uint value_index(const float* value) { return as_uint(read_only(*value)); }
DEVICE float3 value_vector(const float* value) {
  return {read_only(value[0]), read_only(value[1]), read_only(value[2])};
}
DEVICE float4 value_row(const float* value) { return with_w(value_vector(value), read_only(value[3])); }
DEVICE Transform value_transform(const float* value) {
  return {value_row(value), value_row(value + 4), value_row(value + 8)};
}
DEVICE Texture texture_at(uint slot) { return read_only(globals.textures[slot]); }
DEVICE const float* table_at(const float* values, uint offset) { return values + offset; }

// A mode as specialised code passes it, which takes no register. The general kernels pass a uint.
template <uint VALUE>
struct Fixed {
  DEVICE constexpr operator uint() const { return VALUE; }
};

// A branch that is mixed away gives nothing, even where it is not finite.
DEVICE float3 weighted(float3 color, float weight) { return weight != 0 ? color * weight : splat(0); }

// A piece of a long graph, as a function of its own.
template <class Piece>
DEVICE_APART auto called_apart(Piece piece) {
  return piece();
}
