// Sorts the light that reaches the film into Combined and the passes.
#pragma once

#include "film/volume_passes.cuh"

// `source` is a path or a shadow ray.
template <class Source>
DEVICE void add_to_combined(const Source& source, float3 radiance, float transparency = 0) {
  const bool caught = HAS_SHADOW_CATCHER && pass_weights_of(source).flags & PASS_FLAG_CAUGHT;
  if (tracing_for(PURPOSE_UNSHADOWED_CATCHER)) {
    if (caught) add_to_pass(PASS_SHADOW_CATCHER, source.pixel, radiance, CATCHER_UNSHADOWED);
    return;
  }
  film_add(source.pixel, radiance, transparency);
  if (HAS_SHADOW_CATCHER && !caught)
    add_to_pass(PASS_SHADOW_CATCHER, source.pixel, radiance, CATCHER_MATTE, transparency);
}

DEVICE void add_to_light_group(uint pixel, float3 radiance, uint group) {
  if (HAS_LIGHT_GROUPS && group) add_to_pass(PASS_LIGHT_GROUP, pixel, radiance, group - 1);
}

// Light goes to the passes of the lobes that scattered it last on its way to the camera.
DEVICE void add_scattered_light(uint pixel, const PassWeights& pass_weights, float3 radiance, bool indirect) {
  if (!HAS_LIGHT_PASSES) return;
  if (pass_weights.flags & PASS_FLAG_VOLUME) return add_to_pass(PASS_VOLUME_DIRECT + indirect, pixel, radiance);
  const float3 diffuse = radiance * unpack_shares<SHARE_BITS>(pass_weights.diffuse_share);
  add_to_pass(PASS_DIFFUSE_DIRECT + indirect, pixel, diffuse);
  const uint other = pass_weights.flags & PASS_FLAG_THROUGH ? PASS_TRANSMISSION_DIRECT : PASS_GLOSSY_DIRECT;
  add_to_pass(other + indirect, pixel, radiance - diffuse);
}

// Light that a path found by itself. `seen_in` is its pass if nothing scattered it.
DEVICE void add_found_light(const PathState& path, float3 radiance, uint group, uint seen_in) {
  if (!is_recorded(path)) return;
  const PassWeights pass_weights = pass_weights_of(path);
  if (HAS_DENOISING_PASSES && pass_weights.feature_weight)
    add_to_pass(PASS_DENOISING_ALBEDO, path.pixel,
                radiance * unpack_shares<FEATURE_WEIGHT_BITS>(pass_weights.feature_weight));
  if (pass_weights.flags & PASS_FLAG_CAUGHT) return;
  add_to_light_group(path.pixel, radiance, group);
  if (path.bounces) add_scattered_light(path.pixel, pass_weights, radiance, bounce_total(path.bounces) > 1);
  else if (HAS_LIGHT_PASSES || HAS_SHADOW_CATCHER) add_to_pass(seen_in, path.pixel, radiance);
}

// What is left of a shadow ray's light, once clamped.
DEVICE void add_sampled_light(const Shadow& shadow, float3 radiance) {
  if (tracing_for(PURPOSE_OCCLUSION_PASS)) return add_to_pass(PASS_OCCLUSION, shadow.pixel, radiance);
  add_to_combined(shadow, radiance);
  const PassWeights pass_weights = pass_weights_of(shadow);
  add_to_volume_passes(shadow.pixel, pass_weights.flags, pass_weights.flags & PASS_FLAG_SCATTERED, radiance);
  if (tracing_for_a_pass() || pass_weights.flags & PASS_FLAG_CAUGHT) return;
  add_to_light_group(shadow.pixel, radiance, pass_weights.flags / ONE_LIGHT_GROUP);
  add_scattered_light(shadow.pixel, pass_weights, radiance, shadow.bounces);
}

// Notes which lobes scatter the light between the camera and `direction`. `value` is what all of them do.
DEVICE void note_lobes(PassWeights& pass_weights, const ShadingPoint& point, float3 direction, float3 diffuse,
                       float3 value) {
  const float3 share = {safe_divide(diffuse.x, value.x), safe_divide(diffuse.y, value.y),
                        safe_divide(diffuse.z, value.z)};
  pass_weights.diffuse_share = pack_shares<SHARE_BITS>(share);
  if (dot(direction, point.geometric_normal) < 0 && !(point.flags & POINT_CURVE))
    pass_weights.flags |= PASS_FLAG_THROUGH;
}
