// The denoiser's features. They follow a path through mirrors and glass to the first surface that is rough enough.
#pragma once

#include "camera/clip.cuh"
#include "film/albedo.cuh"
#include "film/passes.cuh"
#include "film/pass_weights.cuh"

// Cycles' thresholds.
constexpr float ROUGH_ALPHA = 0.15f;   // from here a lobe counts as diffuse
constexpr float ROUGH_SHARE = 0.5f;    // of a surface's albedo, from which the features go no further
constexpr float MIN_DEFERRED = 1e-4f;  // of the albedo, for the next surface to count as a reflection

// Along the ray; or along the camera's axis, if reflections are not followed.
DEVICE float feature_distance(const Ray& ray, float t) {
  const bool from_camera = ray.flags & RAY_CAMERA && ray.t_min == 0;
  const float distance =
      t - ray.t_min + (from_camera ? globals.camera.clip_start * clipping_stretch(ray.direction) : 0);
  return HAS_FIRST_SURFACE_FEATURES ? distance / clipping_stretch(ray.direction) : distance;
}

// The path's weight makes a branch count for its share.
DEVICE void write_surface_features(const Ray& ray, PathState& path, const ShadingPoint& point, const Surface& surface) {
  PassWeights pass_weights = pass_weights_of(path);
  if (!pass_weights.feature_weight && !(HAS_DENOISING_MOTION && pass_weights.flags & PASS_FLAG_REFLECTS_SHARPLY))
    return;
  float3 normal = {}, rough = {}, sharp = {}, diffuse = {}, glossy = {};
  float roughness = 0;
  NO_UNROLL for (uint i = 0; i < surface.count; i++) {
    const Lobe& lobe = surface.lobes[i];
    const float3 albedo = lobe_albedo(lobe, point.incoming).total();
    const float alpha = is_portal(lobe) ? 0 : sqrtf(lobe_alpha_squared(lobe)), share = smoothstep(alpha / ROUGH_ALPHA);
    rough += albedo * share;
    sharp += albedo * (1 - share);
    if (lobe.kind & RAY_DIFFUSE) diffuse += albedo;
    else if (lobe.kind & RAY_GLOSSY) glossy += albedo;
    normal += lobe_facing(lobe, point) * average(albedo);
    roughness += sqrtf(alpha) * average(albedo);
  }
  const float total = average(rough + sharp), matte = smoothstep(safe_divide(average(rough), total) / ROUGH_SHARE);
  if (HAS_ALBEDO_BY_LOBE_KIND) {
    rough = diffuse;
    sharp = glossy;
  }
  const float taken = HAS_FIRST_SURFACE_FEATURES ? 1 : matte;
  if (HAS_DENOISING_MOTION) {
    pass_weights.flags &= ~PASS_FLAG_REFLECTS_SHARPLY;
    if (largest(sharp * (1 - matte) + surface.transparency) > MIN_DEFERRED)
      pass_weights.flags |= PASS_FLAG_REFLECTS_SHARPLY;
  }
  const float3 feature_weight = unpack_shares<FEATURE_WEIGHT_BITS>(pass_weights.feature_weight),
               weight = feature_weight * path.relative_weight;
  pass_weights.feature_weight =
      pack_shares<FEATURE_WEIGHT_BITS>(feature_weight * (sharp * (1 - taken) + surface.transparency));
  set_pass_weights(path, pass_weights);
  if (!is_recorded(path) || (HAS_FIRST_SURFACE_FEATURES && path.bounces)) return;

  normal = transform_direction(globals.camera.to_camera, normal) * make_float3(1, 1, -1);
  add_to_pass(PASS_DENOISING_NORMAL, path.pixel,
              normal * safe_divide(taken * average(weight), total + average(surface.transparency)));
  add_to_pass(PASS_DENOISING_ALBEDO, path.pixel, rough * weight * taken);
  add_to_pass(PASS_DENOISING_DEPTH, path.pixel, feature_distance(ray, point.ray_length) * average(weight));
  if (path.bounces) return;
  add_to_pass(PASS_DENOISING_SPECULAR_ALBEDO, path.pixel, sharp * weight);
  add_to_pass(PASS_DENOISING_ROUGHNESS, path.pixel, safe_divide(roughness, total) * average(weight));
}

DEVICE void write_world_features(const Ray& ray, const PathState& path) {
  const float weight = average(unpack_shares<FEATURE_WEIGHT_BITS>(pass_weights_of(path).feature_weight));
  if (ray.flags & RAY_CAMERA && ray.t_min < FLOAT_MAX)
    add_to_pass(PASS_DENOISING_DEPTH, path.pixel, feature_distance(ray, camera_t_max(ray.direction)) * weight);
}

// Where a path scatters in a volume, which faces the camera. Its throughput has taken on the volume's albedo.
DEVICE void write_volume_features(PathState& path) {
  PassWeights pass_weights = pass_weights_of(path);
  if (!pass_weights.feature_weight) return;
  const float3 weight = unpack_shares<FEATURE_WEIGHT_BITS>(pass_weights.feature_weight) * path.relative_weight;
  pass_weights.feature_weight = 0;
  set_pass_weights(path, pass_weights);
  if (!is_recorded(path)) return;
  add_to_pass(PASS_DENOISING_NORMAL, path.pixel, make_float3(0, 0, -average(weight)));
  add_to_pass(PASS_DENOISING_ALBEDO, path.pixel, saturate(path.throughput / path.relative_weight) * weight);
}
