// How many light samples and bounces a hit takes: its throughput, over its pixel's brightness, times the root of the
// variance that follows over the work that follows (Rath et al. 2022, "EARS").
#pragma once

#include "film/pixel.cuh"
#include "guiding/field.cuh"
#include "integrator/path.cuh"
#include "splitting/traits.cuh"

DEVICE bool is_splitting() { return HAS_SPLITTING && (globals.splitting.nodes || globals.pilot.log); }

DEVICE float pixel_importance(uint pixel) {
  const Film& film = globals.film;
  const uint column = (pixel & 0xffff) * IMPORTANCE_SIDE / film.width,
             row = (pixel >> 16 & film.row_mask) * IMPORTANCE_SIDE / film.height;
  return read_only(globals.splitting.importance[row * IMPORTANCE_SIDE + column]);
}

// The exponent of the nearest power of two.
DEVICE char count_bits_near(float count, uint most) {
  return highest_bit(uint(clamp(count * 1.4142f, 1.0f, float(1u << most))));
}

// The survey takes two light samples, whose difference shows their variance.
DEVICE HitSplit choose_split(const Ray& ray, const Path& path, float t, uint material) {
  if (!is_splitting() || material >= PATH_PAUSED || ray.flags & (RAY_SUBSURFACE | RAY_LAST_BOUNCE | RAY_LAST_SURFACE))
    return {};
  const Splitting& splitting = globals.splitting;
  if (!splitting.nodes) return {0, 1, 0};
  const SplitCell cell = read_only(
      splitting.cells[guide_cell(splitting.nodes, ray.origin + ray.direction * t, hit_traits(path.bounces, material))]);
  const float importance = pixel_importance(path.pixel), weight = importance * average(absolute(path.throughput));
  const Lineage lineage = Lineage::of(path.sample);
  const uint room = lineage.splits < MAX_SPLITS ? min(LINEAGE_BITS - lineage.bits, SPLIT_BITS) : 0;
  return {importance * cell.survival, count_bits_near(weight * cell.lights, SPLIT_BITS),
          count_bits_near(weight * cell.bounces, room)};
}

DEVICE uint widest_bits(const HitSplit& split) { return max(uint(split.light_bits), uint(split.bounce_bits)); }
