// Russian roulette. Cycles plays it once a ray has been traced and its emission counted; playing it before saves the
// ray, and the path's weight keeps the clamp where Cycles has it.
#pragma once

#include "integrator/path.cuh"

// The probability that Cycles gives a path whose last ray has these flags.
DEVICE float plain_survival(const Ray& ray, const Path& path) {
  const bool exempt = ray.t_min > 0 ? transparent_depth(ray.flags) <= globals.limits.min_transparent + 1
                                    : bounce_total(path.bounces) <= globals.limits.min_bounces + 1;
  return exempt ? 1 : min(sqrtf(largest(absolute(path.throughput)) / path.relative_weight), 1.0f);
}

// `draw` gives a random number.
template <class Draw>
DEVICE bool survives_roulette(const Ray& ray, Path& path, Draw draw) {
  if (is_zero(path.throughput) || !is_finite(path.throughput)) return false;
  const float probability = min(plain_survival(ray, path) * globals.limits.survival_boost, 1.0f);
  path.throughput /= probability;
  path.relative_weight /= probability;
  return probability == 1 || draw() < probability;
}

DEVICE bool survives_roulette(const Ray& ray, Path& path, float u) {
  return survives_roulette(ray, path, [=] { return u; });
}

// Once the ray's emission is counted, the plain path has been through its roulette too.
DEVICE void settle_roulette(const Ray& ray, Path& path) { path.relative_weight *= plain_survival(ray, path); }

DEVICE void take_share(Path& path, float share) {
  path.throughput *= share;
  path.relative_weight *= share;
}
