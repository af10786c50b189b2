// Guides bounces off broad lobes, by drawing some of their directions from the guide (Vorba et al. 2019).
//
// A path takes the ratio of the densities as its weight relative to the plain path. MIS, Filter Glossy and the clamps
// all see that plain path, so guiding changes nothing but the noise.
#pragma once

#include "closure/surface.cuh"
#include "guiding/field.cuh"
#include "guiding/log.cuh"
#include "integrator/roulette.cuh"

constexpr float GUIDED_SHARE = 0.5f;  // of the bounces, so that none weighs over twice a plain one
constexpr float BROAD_ALPHA = 0.16f;  // a narrower lobe samples better than a guide that knows no view

DEVICE bool is_guidable(const Lobe& lobe) {
  if (!is_microfacet(lobe)) return lobe.kind == LOBE_LAMBERT || lobe.kind == LOBE_OREN_NAYAR || is_translucent(lobe);
  return !(lobe.kind & MICROFACET_REFRACTS) && !is_phong(lobe) && !is_flipped(lobe) &&
         alpha_squared(lobe) >= square(BROAD_ALPHA);
}

// The guidable lobes together, in one direction.
struct GuidableLobes {
  float density = 0;
  uint drawn = NONE;  // one of them, with the chance that it would have had of making this direction

  DEVICE GuidableLobes(const Surface& surface, float3 view, float3 direction, float u) {
    float importance = 0;
    NO_UNROLL for (uint i = 0; i < surface.count; i++) {
      const Lobe& lobe = surface.lobes[i];
      if (!is_guidable(lobe)) continue;
      importance += lobe.importance;
      const float part = lobe.importance * (is_microfacet(lobe) ? evaluate_microfacet(lobe, view, direction).pdf
                                                                : max(dot(lobe.normal, direction), 0.0f) * INV_PI);
      if (!(part > 0)) continue;
      density += part;
      const float chance = part / density;
      drawn = u < chance ? i : drawn;
      u = u < chance ? reuse_random(u, 0, chance) : reuse_random(u, chance, 1 - chance);
    }
    density /= importance;
  }
};

// Samples the lobe `chosen`, which may become another. The sample has no direction if the path ends.
DEVICE LobeSample sample_guided(Path& path, const ShadingPoint& point, const Surface& surface, uint& chosen, float3 u) {
  const bool guidable = HAS_GUIDING && is_guidable(surface.lobes[chosen]) && !on_curve(point);
  const GuideCell cell =
      guidable ? GuideCell::at(globals.guiding, point.position, point.geometric_normal) : GuideCell{};
  const bool guided = cell.table && u.z < GUIDED_SHARE;
  LobeSample sample = {};
  if (guided) sample.direction = cell.sample({u.x, u.y});
  else sample = sample_lobe(surface.lobes[chosen], point.incoming, u);
  if (!guidable || !(cell.table || is_training()) || is_zero(sample.direction)) return sample;

  const float3 direction = normalize(sample.direction);
  const GuidableLobes lobes(surface, point.incoming, direction, guided ? reuse_random(u.z, 0, GUIDED_SHARE) : 0);
  if (lobes.drawn == NONE) return {};
  if (guided) sample.through = is_translucent(surface.lobes[chosen = lobes.drawn]);
  const float density = cell.table ? mix(lobes.density, cell.density(direction), GUIDED_SHARE) : lobes.density;
  take_share(path, lobes.density / density);
  log_bounce(path.pixel, path.bounces, point, direction, density);
  return sample;
}
