// Where photons have landed, a few narrow lobes towards where they came from. Bins are too coarse to find a lamp
// through water, and paths from the camera find it too seldom to learn better.
#pragma once

#include "pilot/tree.cuh"
#include "sample/warp.cuh"
#include "util/frame.cuh"

// One minus the cosine.
DEVICE float off_axis(float3 axis, float3 direction) { return length_squared(direction - axis) / 2; }

// Null where there are none.
DEVICE const Spots* spots_at(const Guiding& guiding, float3 position, float3 normal) {
  if (!guiding.spot_nodes) return nullptr;
  const Spots* spots = guiding.spots + find_cell(guiding.spot_nodes, position, normal);
  return length_squared(position - spots->center) < spots->reach_squared ? spots : nullptr;
}

// A spot's tail is long, so that light which it just misses makes no fireflies.
DEVICE float spots_density(const Spots& spots, float3 direction) {
  float total = 0;
  NO_UNROLL for (uint i = 0; i < SPOTS; i++) {
    const GuideSpot spot = read_only(spots.each[i]);
    total += spot.width * (spot.width + 2) / square(spot.width + off_axis(unpack_direction(spot.axis), direction));
  }
  return total / (4 * PI * SPOTS);
}

DEVICE float3 sample_spots(const Spots& spots, float2 u) {
  const uint index = min(uint(u.y * SPOTS), SPOTS - 1);
  const GuideSpot spot = read_only(spots.each[index]);
  const float off = 2 * spot.width * u.x / (spot.width + 2 * (1 - u.x));
  const float2 across = unit_circle(TWO_PI * (u.y * SPOTS - index)) * safe_sqrt(off * (2 - off));
  return frame_around(unpack_direction(spot.axis)).to_world({across.x, across.y, 1 - off});
}
