// The one way by which light reaches the film.
#pragma once

#include "film/artefacts.cuh"
#include "film/light_passes.cuh"
#include "integrator/path.cuh"

// Where a contribution comes from, which the pilot of the AUTO integrator tells apart. Five bits.
enum Source : uint { SOURCE_ODD_PAIR = 1, SOURCE_ODD_BRANCH = 2, SOURCE_BRANCH = 4, SOURCE_FIRST_LIGHT = 8 };

DEVICE uint source_of(const Path& path, uint flags) {
  return (path.sample >> 1 & 1) | (path.sample >> BRANCH_SHIFT & 1) * SOURCE_ODD_BRANCH |
         (flags & RAY_CAMERA ? 0 : SOURCE_BRANCH);
}

DEVICE bool pilot_watches(uint pixel) {
  return HAS_PILOT && globals.branches.pilot && is_pilot_pixel(pixel) && !tracing_for_a_pass();
}

DEVICE void pilot_count(uint pixel, uint work, uint amount = 1) {
  if (pilot_watches(pixel)) reduce_add(&globals.branches.work[work], amount);
}

// The difference between the two pairs of samples is all the noise. Taken between the two branches as well, it is
// what branching cures.
DEVICE void pilot_add(uint pixel, uint source, float brightness) {
  const Branches& branches = globals.branches;
  float4& sums = branches.pilot[((pixel >> 17 & 0x3fff) - branches.pilot_y) * branches.pilot_width +
                                (pixel & 0xffff) / 2 - branches.pilot_x];
  const float by_pair = source & SOURCE_ODD_PAIR ? -brightness : brightness;
  if (source & (SOURCE_FIRST_LIGHT | SOURCE_BRANCH))
    reduce_add(source & SOURCE_BRANCH ? &sums.y : &sums.x, source & SOURCE_ODD_BRANCH ? -by_pair : by_pair);
  reduce_add(&sums.z, by_pair);
  reduce_add(&sums.w, brightness);
}

DEVICE void pilot_watch(uint pixel, uint source, float3 radiance) {
  if (pilot_watches(pixel) && !is_zero(radiance)) pilot_add(pixel, source, average(radiance));
}

// Light that a ray with these flags found. The light passes have it already.
DEVICE void film_accumulate(const PathState& path, uint flags, float3 radiance, float transparency = 0) {
  if (tracing_for_occlusion()) return;
  add_to_combined(path, radiance, transparency);
  add_to_volume_passes(path.pixel, pass_weights_of(path).flags, flags & RAY_VOLUME_SCATTER, radiance + transparency);
  tally_artefact(path.pixel, ARTEFACT_LIGHT, sum(radiance));
  pilot_watch(path.pixel, source_of(path, flags), radiance);
}

// A branch, or a survivor of the roulette, is clamped like the plain path of which it is `weight` times. Every
// integrator then converges to the same clamped picture.
DEVICE float3 clamp_weighted(float3 radiance, float weight, bool indirect) {
  return clamp_light(radiance / weight, indirect) * weight;
}

// A shadow ray's flags are the transparent depth, 15 bits of its weight, whether it is unbounded, and its source.
constexpr uint SHADOW_UNBOUNDED = 1 << 5;

DEVICE uint shadow_flags(uint ray_flags, float weight, bool unbounded, uint source) {
  return (ray_flags & TRANSPARENT_DEPTH_BITS) | (as_uint(weight) + 0x8000) >> 16 << 6 | unbounded * SHADOW_UNBOUNDED |
         source;
}

DEVICE Shadow shadow_of(const PathState& path, float3 radiance, uint flags) {
  Shadow shadow;
  shadow.radiance = radiance;
  shadow.flags = flags;
  shadow.bounces = path.bounces;
  shadow.pixel = path.pixel;
  set_time(shadow, path_time(path));
  set_pass_weights(shadow, pass_weights_of(path));
#if MAY_HAVE_VOLUMES
  shadow.volumes = path.volumes;
#endif
  return shadow;
}

DEVICE void film_accumulate_shadow(const Shadow& shadow, float3 transmittance) {
  const float weight = as_float((shadow.flags >> 6 & 0x7fff) << 16);
  const float3 radiance = clamp_weighted(shadow.radiance * transmittance, weight, shadow.bounces);
  add_sampled_light(shadow, radiance);
  pilot_watch(shadow.pixel, shadow.flags & 31, radiance);
  if (is_watched_for_artefacts(shadow.pixel)) {
    tally_artefact(shadow.pixel, ARTEFACT_LIGHT, sum(radiance));
    tally_clamp(shadow.pixel, shadow.flags & 31, shadow.bounces, sum(shadow.radiance * transmittance),
                clamp_limit(shadow.bounces) * weight, weight);
  }
}
