// The one way by which light reaches the film.
#pragma once

#include "film/artefacts.cuh"
#include "film/light_passes.cuh"
#include "integrator/path.cuh"
#include "pilot/log.cuh"

// Light that a ray with these flags found. The light passes have it already.
DEVICE void film_accumulate(const PathState& path, uint flags, float3 radiance, float transparency = 0) {
  if (tracing_for_occlusion()) return;
  add_to_combined(path, radiance, transparency);
  add_to_volume_passes(path.pixel, pass_weights_of(path).flags, flags & RAY_VOLUME_SCATTER, radiance + transparency);
  tally_artefact(path.pixel, ARTEFACT_LIGHT, sum(radiance));
  pilot_add_light(path.pixel, path.bounces, radiance, false);
}

// A branch, or a survivor of the roulette, is clamped like the plain path of which it is `weight` times. Every
// integrator then converges to the same clamped picture.
DEVICE float3 clamp_weighted(float3 radiance, float weight, bool indirect) {
  return clamp_light(radiance / weight, indirect) * weight;
}

// A shadow ray's flags are the transparent depth, 15 bits of its weight, whether it is unbounded, and its doubt.
constexpr uint SHADOW_UNBOUNDED = 1 << 5;

DEVICE uint shadow_flags(uint ray_flags, float weight, bool unbounded, uint doubt) {
  return (ray_flags & TRANSPARENT_DEPTH_BITS) | (as_uint(weight) + 0x8000) >> 16 << 6 | unbounded * SHADOW_UNBOUNDED |
         doubt;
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
  pilot_add_light(shadow.pixel, shadow.bounces, radiance, true);
  if (is_watched_for_artefacts(shadow.pixel)) {
    tally_artefact(shadow.pixel, ARTEFACT_LIGHT, sum(radiance));
    tally_clamp(shadow.pixel, shadow.flags & 31, shadow.bounces, sum(shadow.radiance * transmittance),
                clamp_limit(shadow.bounces) * weight, weight);
  }
}
