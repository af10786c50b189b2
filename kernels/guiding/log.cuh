// The log of training paths. A pass has one path for each pixel, so a path needs no state to find its entries.
#pragma once

#include "film/pixel.cuh"
#include "geometry/point.cuh"

DEVICE bool is_training() { return HAS_GUIDING && globals.guiding.log; }

// Of a path's first entry, in an order in which the first paths are a fair sample of all.
DEVICE uint log_place(uint pixel_index, uint mask) { return (pixel_index * 0x9e3779b9u & mask) * LOGGED_BOUNCES; }

DEVICE uint64 fixed_light(float light) { return uint64(min(light, 0x1p20f) * FIXED_ONE); }

DEVICE LoggedBounce* logged_path(uint pixel) {
  return globals.guiding.log + log_place(pixel_index(globals.film, pixel), globals.guiding.log_mask);
}

// `bounces` are those before this one.
DEVICE void log_bounce(uint pixel, uint bounces, const ShadingPoint& point, float3 direction, float density) {
  if (!is_training() || bounce_total(bounces) >= LOGGED_BOUNCES) return;
  LoggedBounce& entry = logged_path(pixel)[bounce_total(bounces)];
  entry.position = point.position, entry.normal = point.geometric_normal;
  entry.direction = pack_direction(direction), entry.density = density;
}

// Light that reaches the film is entered with the last of the `bounces` that led to it.
DEVICE void log_light(uint pixel, uint bounces, float3 radiance) {
  if (!is_training() || !bounces || !(sum(radiance) > 0)) return;
  const uint last = min(bounce_total(bounces), LOGGED_BOUNCES) - 1;
  reduce_add(&logged_path(pixel)[last].light, fixed_light(sum(radiance)));
}
