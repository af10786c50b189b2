// Writes to the passes. A pass that the film lacks takes nothing.
#pragma once

#include "film/film.cuh"

DEVICE bool has_pass(uint kind) { return globals.film.passes[kind]; }

template <class T>
DEVICE T* pass_element(uint kind, uint pixel, uint layer = 0) {
  const Film& film = globals.film;
  const uint64 layer_size = film.region_width * film.region_height;
  return reinterpret_cast<T*>(film.passes[kind]) + layer * layer_size + pixel_index(film, pixel);
}

DEVICE void add_to_pass(uint kind, uint pixel, float value, uint layer = 0) {
  if (has_pass(kind) && value != 0 && is_finite(value)) reduce_add(pass_element<float>(kind, pixel, layer), value);
}

DEVICE void add_to_pass(uint kind, uint pixel, float3 value, uint layer = 0, float w = 0) {
  if (has_pass(kind) && (!is_zero(value) || w != 0) && is_finite(value))
    add_to_sums(pass_element<float4>(kind, pixel, layer), value, w);
}

template <class T>
DEVICE void set_in_pass(uint kind, uint pixel, T value) {
  if (has_pass(kind)) *pass_element<T>(kind, pixel) = value;
}

// A pixel has two pairs of id and coverage in each layer. An id takes the first pair that is free or its own, and the
// last pair takes all that come too late.
DEVICE void add_to_matte(uint kind, uint pixel, float id, float coverage) {
  const uint pairs = has_pass(kind) ? 2 * globals.film.matte_layers : 0;
  NO_UNROLL for (uint pair = 0; pair < pairs; pair++) {
    float* words = &pass_element<float4>(kind, pixel, pair / 2)->x + pair % 2 * 2;
    const uint owner = atomic_claim(reinterpret_cast<uint*>(words), as_uint(id));
    if (!owner || owner == as_uint(id) || pair + 1 == pairs) return reduce_add(words + 1, coverage);
  }
}
