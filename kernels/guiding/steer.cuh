// Guides bounces off broad lobes, by drawing some of their directions from the guide (Vorba et al. 2019).
//
// A path takes the ratio of the densities as its weight relative to the plain path. MIS, Filter Glossy and the clamps
// all see that plain path, so guiding changes nothing but the noise.
#pragma once

#include "closure/surface.cuh"
#include "guiding/field.cuh"
#include "guiding/spots.cuh"
#include "integrator/roulette.cuh"
#include "pilot/log.cuh"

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

// Null where paths are not guided.
DEVICE const GuideCell* guide_at(const ShadingPoint& point) {
  const Guiding& guiding = globals.guiding;
  if (!HAS_PILOT || !guiding.nodes || on_curve(point)) return nullptr;
  return guiding.cells + find_cell(guiding.nodes, point.position, point.geometric_normal);
}

// Samples the lobe `chosen`, which may become another. The sample has no direction if the path ends.
DEVICE LobeSample sample_guided(const GuideCell* cell, Path& path, const ShadingPoint& point, const Surface& surface,
                                uint& chosen, float3 u) {
  const bool guidable = HAS_PILOT && (cell || is_survey()) && is_guidable(surface.lobes[chosen]) && !on_curve(point);
  if (!guidable) log_unguidable_bounce(path);
  const float share = guidable && cell ? cell->share : 0;
  const Spots* spots = share > 0 ? spots_at(globals.guiding, point.position, point.geometric_normal) : nullptr;
  const float spot_share = spots ? share * cell->spot_share : 0;
  const bool spotted = u.z < spot_share, guided = u.z < share;
  if (share > 0) {
    const float start = spotted ? 0 : guided ? spot_share : share;
    u.z = reuse_random(u.z, start, (spotted ? spot_share : guided ? share : 1) - start);
  }
  LobeSample sample = {};
  if (spotted) sample.direction = sample_spots(*spots, {u.x, u.y});
  else if (guided) sample.direction = sample_bins(*cell, {u.x, u.y});
  else sample = sample_lobe(surface.lobes[chosen], point.incoming, u);
  if (!guidable || is_zero(sample.direction)) return sample;

  const float3 direction = normalize(sample.direction);
  const GuidableLobes lobes(surface, point.incoming, direction, u.z);
  if (lobes.drawn == NONE) return {};
  if (guided) sample.through = is_translucent(surface.lobes[chosen = lobes.drawn]);
  const float from_bins = share > 0 ? (share - spot_share) * bins_density(*cell, direction) : 0;
  const float from_spots = spots ? spot_share * spots_density(*spots, direction) : 0;
  const float density = (1 - share) * lobes.density + from_bins + from_spots;
  take_share(path, lobes.density / density);
  log_bounce(path, direction, density, from_bins, from_spots);
  return sample;
}
