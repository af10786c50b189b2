// What the film takes from a hit besides its light: holdouts, shadow catchers and passes.
#pragma once

#include "film/vector.cuh"
#include "film/data_passes.cuh"
#include "film/denoising_features.cuh"
#include "integrator/emission_hit.cuh"

// A caught path leaves a hole in the matte, through which the world shows.
DEVICE void catch_path(const Ray& ray, PathState& path, uint instance) {
  if (!(ray.flags & RAY_SEES_FILM) || pass_weights_of(path).flags & PASS_FLAG_CAUGHT ||
      instance_role(instance) != ROLE_SHADOW_CATCHER)
    return;
  if (is_recorded(path)) {
    add_to_pass(PASS_SHADOW_CATCHER, path.pixel, splat(0), CATCHER_MATTE, average(path.throughput));
    if (!globals.film.transparent && has_pass(PASS_ENVIRONMENT))
      add_to_pass(PASS_ENVIRONMENT, path.pixel, light_from_world(ray, path));
  }
  set_pass_flag(path, PASS_FLAG_CAUGHT);
}

// Cuts a hole in the picture. Returns whether nothing of the surface is left.
DEVICE bool hold_out(const Ray& ray, const PathState& path, uint instance, Surface& surface, bool is_first_branch) {
  if (!(HAS_HOLDOUT || HAS_HOLDOUT_OBJECTS) || !(ray.flags & RAY_SEES_FILM)) return false;
  const bool whole = HAS_HOLDOUT_OBJECTS && instance_role(instance) == ROLE_HOLDOUT;
  const float3 held = whole ? 1 - surface.transparency : splat(surface.holdout);
  if (is_first_branch) film_accumulate(path, ray.flags, splat(0), average(held * path.throughput));
  if (whole) {
    surface.drop_lobes();
    surface.emission = splat(0);
  }
  return held == splat(1);
}

DEVICE void record_aovs(const PathState& path, uint material, const ShadingPoint& point) {
  if (HAS_AOVS && !(pass_weights_of(path).flags & PASS_FLAG_DESCRIBED))
    aov_shader(read_only(globals.materials[material].aovs), point, path.pixel);
}

DEVICE void record_surface(const Ray& ray, PathState& path, const ShadingPoint& point, const Surface& surface,
                           uint material) {
  if (HAS_DENOISING_MOTION && HAS_VECTOR_PASS && is_recorded(path)) {
    if (is_opaque_enough(surface)) add_backward_motion(path, point);
    add_specular_motion(ray, path, point);
  }
  if (HAS_DENOISING_PASSES) write_surface_features(ray, path, point, surface);
  if (!(ray.flags & RAY_SEES_FILM)) return;
  if (is_recorded(path)) {
    record_aovs(path, material, point);
    if (HAS_COLOR_PASSES) add_to_color_passes(path, point, surface);
    if (HAS_DATA_PASSES) describe_surface(path, point, surface, material);
    if (HAS_VECTOR_PASS && is_opaque_enough(surface)) add_vector(path, point);
  }
  if ((HAS_DATA_PASSES || HAS_AOVS) && is_opaque_enough(surface)) set_pass_flag(path, PASS_FLAG_DESCRIBED);
}

DEVICE void record_miss(const Ray& ray, const PathState& path) {
  if (!is_recorded(path)) return;
  if (HAS_DENOISING_PASSES) write_world_features(ray, path);
  if (HAS_DENOISING_MOTION && HAS_VECTOR_PASS) add_backward_motion_of_world(ray, path);
  if (!(ray.flags & RAY_SEES_FILM)) return;
  if (HAS_DATA_PASSES) set_point_passes(path, 0, {}, 0, 0);
  const bool shows_environment = HAS_LIGHT_PASSES && has_pass(PASS_ENVIRONMENT);
  if (globals.film.transparent && shows_environment)
    add_found_light(path, light_from_world(ray, path), globals.world.group, PASS_ENVIRONMENT);
  if (HAS_AOVS && globals.world.material != NONE && (!globals.film.transparent || shows_environment)) {
    ShadingPoint point = point_in_space(ray.direction, -ray.direction, -ray.direction, FLOAT_MAX);
    point.flags = ray.flags | POINT_WORLD;
    record_aovs(path, globals.world.material, point);
  }
}
