// What training has learnt: for each cell of a k-d tree, a distribution of the directions in which light is found.
#pragma once

#include "pilot/tree.cuh"
#include "sample/warp.cuh"

// The equal-area octahedral map (Clarberg 2008), between the unit square and the sphere.
DEVICE float3 square_to_sphere(float2 place) {
  const float u = 2 * place.x - 1, v = 2 * place.y - 1, inside = 1 - fabsf(u) - fabsf(v), radius = 1 - fabsf(inside);
  const float2 turn = unit_circle((safe_divide(fabsf(v) - fabsf(u), radius) + 1) * (PI / 4));
  const float reach = radius * sqrtf(2 - square(radius));
  return {copysignf(turn.x * reach, u), copysignf(turn.y * reach, v), copysignf(1 - square(radius), inside)};
}

DEVICE float2 sphere_to_square(float3 direction) {
  const float radius = safe_sqrt(1 - fabsf(direction.z));
  const float across = radius * atan2f(fabsf(direction.y), fabsf(direction.x)) * (2 / PI), along = radius - across;
  const float u = direction.z < 0 ? 1 - across : along, v = direction.z < 0 ? 1 - along : across;
  return {(copysignf(u, direction.x) + 1) / 2, (copysignf(v, direction.y) + 1) / 2};
}

DEVICE uint direction_bin(float3 direction) {
  const float2 place = sphere_to_square(direction);
  const auto step = [](float x) { return min(uint(max(x, 0.0f) * GUIDE_SIDE), GUIDE_SIDE - 1); };
  return step(place.y) * GUIDE_SIDE + step(place.x);
}

// Each step has the sum of the chances up to its end.
template <uint STEPS>
struct GuideSteps {
  const unsigned short* ends;

  DEVICE uint start(uint step) const { return step ? ends[step - 1] : 0; }
  DEVICE float chance(uint step) const { return (ends[step] - start(step)) * (1.0f / GUIDE_ONE); }

  // In steps. It keeps off their edges, where rounding could lead to a neighbour's density.
  DEVICE float sample(float u) const {
    const float target = min(u, BELOW_ONE) * GUIDE_ONE;
    uint step = 0;
    UNROLL for (uint stride = STEPS / 2; stride; stride /= 2)
      step += ends[step + stride - 1] <= target ? stride : 0;
    return step + clamp((target - start(step)) / (ends[step] - start(step)), 1e-4f, 1 - 1e-4f);
  }
};

DEVICE GuideSteps<GUIDE_SIDE> guide_row(const GuideCell& cell, uint number) {
  return {cell.ends + (number + 1) * GUIDE_SIDE};
}

DEVICE float3 sample_bins(const GuideCell& cell, float2 u) {
  const float y = GuideSteps<GUIDE_SIDE>{cell.ends}.sample(u.y);
  return square_to_sphere({guide_row(cell, uint(y)).sample(u.x) / GUIDE_SIDE, y / GUIDE_SIDE});
}

DEVICE float bins_density(const GuideCell& cell, float3 direction) {
  const uint bin = direction_bin(direction), y = bin / GUIDE_SIDE;
  return GuideSteps<GUIDE_SIDE>{cell.ends}.chance(y) * guide_row(cell, y).chance(bin % GUIDE_SIDE) *
         (GUIDE_SIDE * GUIDE_SIDE / (4 * PI));
}
