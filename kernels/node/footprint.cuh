// The size of a ray's footprint in a texture's coordinates, by finite differences.
#pragma once

#include "node/bump.cuh"

constexpr float FOOTPRINT_STEP = 1.0f / 16;  // of its width: few steps then cross a seam

DEVICE ShadingPoint footprint_neighbour(const ShadingPoint& point, uint axis) {
  return bump_neighbour(point, axis, FOOTPRINT_STEP);
}

// A coordinate that wraps around jumps by a whole number, which is no part of its slope.
DEVICE float footprint_width(float here, float along_x, float along_y) {
  const auto slope = [&](float there) { return there - here - floorf(there - here + 0.5f); };
  return sqrtf(square(slope(along_x)) + square(slope(along_y))) / FOOTPRINT_STEP;
}

DEVICE float3 footprint_widths(float2 here, float2 x, float2 y) {
  return {footprint_width(here.x, x.x, y.x), footprint_width(here.y, x.y, y.y), 0};
}

DEVICE float3 footprint_widths(float3 here, float3 x, float3 y) {
  return {footprint_width(here.x, x.x, y.x), footprint_width(here.y, x.y, y.y), footprint_width(here.z, x.z, y.z)};
}
