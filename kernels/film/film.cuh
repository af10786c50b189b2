// Sums of radiance and transparency for each pixel.
#pragma once

#include "film/pixel.cuh"

DEVICE float clamp_limit(bool indirect) {
  return indirect ? globals.limits.clamp_indirect : globals.limits.clamp_direct;
}

// Cycles' clamp, which applies to each contribution on its own.
DEVICE float3 clamp_light(float3 radiance, bool indirect) {
  const float total = sum(absolute(radiance));
  const float limit = clamp_limit(indirect);
  if (!is_finite(total)) return splat(0);
  return total > limit ? radiance * (limit / total) : radiance;
}

DEVICE void add_to_sums(float4* sums, float3 color, float w) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(sums)), "f"(color.x),
               "f"(color.y), "f"(color.z), "f"(w));
#else
  reduce_add(&sums->x, color.x);
  reduce_add(&sums->y, color.y);
  reduce_add(&sums->z, color.z);
  if (w != 0) reduce_add(&sums->w, w);
#endif
}

DEVICE void film_add(uint pixel, float3 radiance, float transparency = 0) {
  if (is_zero(radiance) && transparency == 0) return;
  const Film& film = globals.film;
  add_to_sums(film.sums + (pixel_index(film, pixel) + (pixel >> 31) * film.second_half), radiance, transparency);
}
