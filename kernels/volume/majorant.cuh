// The rate at which a ray evaluates a varying volume: a grid of cells, each the root of a k-d tree.
#pragma once

#include "geometry/motion.cuh"

// A ray in the coordinates of a volume's cells.
struct GridRay {
  float3 start, speed;

  DEVICE GridRay(const Volume& volume, float3 origin, float3 direction, float time) {
    if (const uint instance = read_only(volume.instance); instance != NONE && instance_moves(instance)) {
      const Transform to_object = instance_to_object(instance, time);
      direction = transform_direction(to_object, direction);
      origin = transform_point(to_object, origin);
    }
    const Transform to_grid = read_only(volume.to_grid);
    start = transform_point(to_grid, origin), speed = transform_direction(to_grid, direction);
  }
};

// A guess at whether a ray has to evaluate a varying volume, which only decides the order of work.
DEVICE bool nears_varying_volume(float3 origin, float3 direction, float t_max) {
  constexpr uint MOST_VOLUMES = 16;
  if (!HAS_VARYING_VOLUMES || globals.volume_count > MOST_VOLUMES) return false;
  bool nears = false;
  NO_UNROLL for (uint i = 0; i < globals.volume_count; i++) {
    const Volume& volume = globals.volumes[i];
    if (read_only(volume.majorants) == NONE) continue;
    const auto [start, speed] = GridRay(volume, origin, direction, MID_SHUTTER);
    const float3 low = -start / speed, high = (read_only(volume.side) - start) / speed;
    nears |= max(largest(min(low, high)), 0.0f) <= min(-largest(-max(low, high)), t_max);
  }
  return nears;
}

// The rate at `t`. Lowers `until` to where the ray leaves that leaf. The outer cells go on for ever.
DEVICE float majorant_at(const Volume& volume, float3 origin, float3 direction, float time, float t, float& until) {
  const GridRay ray(volume, origin, direction, time);
  const float3 start = ray.start, speed = ray.speed;
  const uint side = read_only(volume.side);
  const float last = side - 1;
  const auto cell = [&](float from, float rate) {
    // Looking a little ahead keeps rounding from finding the cell that was just left.
    const float index = clamp(floorf(from + rate * t + copysignf(1.0f / CELLS_PER_MARGIN, rate)), 0.0f, last);
    if (rate > 0 ? index < last : rate < 0 && index > 0)
      until = min(max((index + (rate > 0) - from) / rate, t * (1 + 0x1p-20f)), until);
    return uint(index);
  };
  const uint index = cell(start.x, speed.x) + side * (cell(start.y, speed.y) + side * cell(start.z, speed.z));
  MajorantNode node = read_only(globals.majorants[read_only(volume.majorants) + index]);
  while (node.link) {
    const float rate = component(speed, node.link & 3);
    // The signs of zero and infinity put a ray along the plane on its own side.
    const float crossing = (node.value - component(start, node.link & 3)) / rate;
    const bool before = t < crossing;
    if (before) until = min(crossing, until);
    node = read_only(globals.majorants[(node.link >> 2) + (before == bool(as_uint(rate) >> 31))]);
  }
  return node.value;
}
