// The passes that describe the surfaces which the camera sees.
#pragma once

#include "camera/clip.cuh"
#include "film/albedo.cuh"
#include "film/passes.cuh"
#include "film/roles.cuh"
#include "film/pass_weights.cuh"

// An average of these would mean nothing, so they come from the first sample, which goes through the pixel's centre.
DEVICE void set_point_passes(const PathState& path, float depth, float3 position, float object, float material) {
  if (path.sample || pass_weights_of(path).flags & PASS_FLAG_DESCRIBED) return;
  set_in_pass(PASS_DEPTH, path.pixel, depth);
  set_in_pass(PASS_POSITION, path.pixel, with_w(position, 0));
  set_in_pass(PASS_OBJECT_INDEX, path.pixel, object);
  set_in_pass(PASS_MATERIAL_INDEX, path.pixel, material);
}

DEVICE float3 mean_lobe_normal(const ShadingPoint& point, const Surface& surface) {
  float3 normal = {};
  NO_UNROLL for (uint i = 0; i < surface.count; i++)
    normal += lobe_facing(surface.lobes[i], point) * average(surface.lobes[i].weight);
  return normalize_or(normal + point.normal * average(surface.transparency), point.normal);
}

DEVICE void add_to_color_passes(const PathState& path, const ShadingPoint& point, const Surface& surface) {
  NO_UNROLL for (uint i = 0; i < surface.count; i++) {
    const LobeAlbedo albedo = lobe_albedo(surface.lobes[i], point.incoming);
    add_to_pass(PASS_DIFFUSE_COLOR, path.pixel, albedo.diffuse * path.throughput);
    add_to_pass(PASS_GLOSSY_COLOR, path.pixel, albedo.glossy * path.throughput);
    add_to_pass(PASS_TRANSMISSION_COLOR, path.pixel, albedo.transmitted * path.throughput);
  }
}

DEVICE bool is_opaque_enough(const Surface& surface) {
  return average(opacity_of(surface)) >= globals.film.pass_alpha_threshold;
}

DEVICE void describe_surface(const PathState& path, const ShadingPoint& point, const Surface& surface, uint material) {
  if (!HAS_AVERAGED_DATA_PASSES && path.sample) return;
  const Film& film = globals.film;
  const float2 material_ids = read_only(globals.ids.materials[material]);
  const float3 seen = transform_point(globals.camera.to_camera, point.position);
  const float3 opacity = opacity_of(surface);
  set_point_passes(path, camera_is_panoramic() ? length(seen) : -seen.z, point.position,
                   instance_values(point.instance, globals.ids.index_slot).x, material_ids.x);
  if (!HAS_AVERAGED_DATA_PASSES) return;

  if (!(pass_weights_of(path).flags & PASS_FLAG_DESCRIBED) && is_opaque_enough(surface)) {
    add_to_pass(PASS_NORMAL, path.pixel, mean_lobe_normal(point, surface) * path.relative_weight);
    if (globals.ids.uv_slot != NONE && attribute_exists(point, globals.ids.uv_slot)) {
      const float4 uv = attribute_read(point, globals.ids.uv_slot, {});
      add_to_pass(PASS_UV, path.pixel, make_float3(uv.x, uv.y, 1) * path.relative_weight);
    }
  }

  const float distance = globals.camera.orthographic ? fabsf(seen.z) : length(seen);
  const float mist = quick_pow(saturate((distance - film.mist_start) * film.mist_scale), film.mist_exponent);
  add_to_pass(PASS_MIST, path.pixel, (1 - mist) * average(path.throughput * opacity));

  const float coverage = average(path.throughput) * (1 - average(seen_through(surface)));
  if (film.matte_layers && coverage > 0) {
    const float4 roles = instance_values(point.instance, globals.ids.roles_slot);
    add_to_matte(PASS_CRYPTO_OBJECT, path.pixel, roles.z, coverage);
    add_to_matte(PASS_CRYPTO_ASSET, path.pixel, roles.w, coverage);
    add_to_matte(PASS_CRYPTO_MATERIAL, path.pixel, material_ids.y, coverage);
  }
}
