// The hit with which a bake's path begins. It follows from the pixel and the sample, so no stage has to pass it on.
#pragma once

#include "film/pixel.cuh"
#include "sample/sobol.cuh"

// Such a ray is this long, and has the same `t_min`, so that nothing lies in its way.
constexpr float BAKE_RAY_LENGTH = 1;
constexpr uint BAKE_RAY_FLAGS = RAY_CAMERA | RAY_NO_MIS | RAY_SEES_FILM;

DEVICE bool is_bake_ray(const Ray& ray) {
  return HAS_BAKING && ray.flags == BAKE_RAY_FLAGS && ray.t_min == BAKE_RAY_LENGTH;
}

DEVICE BakeTexel bake_texel(uint pixel) {
  return read_only(globals.bake.texels[(pixel >> 16 & globals.film.row_mask) * globals.film.width + (pixel & 0xffff)]);
}

// Anywhere in the texel's part of its triangle. If a few tries all fall outside, the centre serves.
DEVICE Hit bake_hit(const BakeTexel& texel, uint pixel, uint sample) {
  constexpr uint TRIES = 5;
  constexpr float INSET = 1e-4f;  // or rays from a corner would start in the neighbouring faces
  const uint primitive = texel.triangle == NONE ? NONE : read_only(globals.bake.primitives[texel.triangle]);
  const SampleStream stream(pixel, sample);
  NO_UNROLL for (uint attempt = 0; sample && attempt < 2 * TRIES; attempt++) {
    const float4 random = stream.draw(attempt / 2 << 16);
    const float x = (attempt & 1 ? random.z : random.x) - 0.5f, y = (attempt & 1 ? random.w : random.y) - 0.5f;
    const float u = texel.u + x * texel.du[0] + y * texel.du[1], v = texel.v + x * texel.dv[0] + y * texel.dv[1];
    if (u > 0 && v > 0 && u + v < 1) return {BAKE_RAY_LENGTH, u, v, primitive};
  }
  const bool on_border = min(min(texel.u, texel.v), 1 - texel.u - texel.v) <= 0;
  const float inset = on_border ? INSET : 0;
  return {BAKE_RAY_LENGTH, mix(texel.u, 1.0f / 3, inset), mix(texel.v, 1.0f / 3, inset), primitive};
}
