// The shade stage: gathers the light that a ray found, samples lights, and makes the next rays.
#pragma once

#include "integrator/emission_hit.cuh"
#include "bake/surface.cuh"
#include "integrator/bounce.cuh"
#include "integrator/occlusion.cuh"
#include "integrator/write_passes.cuh"
#include "integrator/wavelength.cuh"
#include "texture/claims.cuh"

DEVICE void leave_scene(const Ray& ray, const PathState& path, float3 light) {
  record_miss(ray, path);
  const bool sees_film = globals.film.transparent && ray.flags & RAY_SEES_FILM;
  film_accumulate(path, ray.flags, sees_film ? light : light + light_from_afar(ray, path),
                  sees_film ? average(path.throughput) : 0);
}

// If a graph lacks a page of a texture, this only calls output.wait(). The ray is then WAITING when it comes again,
// and what precedes the graph has been counted.
template <class Output>
DEVICE void shade(Ray ray, PathState path, const Hit& hit, uint instance, uint material_index, Output& output) {
  const bool waited = HAS_PAGED_TEXTURES && ray.flags & RAY_WAITING;
  if (waited) ray.flags &= ~RAY_WAITING;
  const uint set = first_sample_set(ray, path);
  const Ray traced = ray;
  set_pass_flag(path, PASS_FLAG_REPLAYED, waited || !output.is_first_branch());
  const bool exiting = HAS_SUBSURFACE && ray.flags & RAY_SUBSURFACE;
  const float3 lamplight = exiting ? splat(0) : light_from_lamps(ray, path, hit.t, !waited);
  if (!waited && output.is_first_branch())
    pilot_count(path.pixel, ray.flags & RAY_CAMERA ? WORK_FIRST_RAY : WORK_LATER_RAY);
  if (material_index == NONE) return leave_scene(ray, path, lamplight);
  if (output.is_first_branch()) film_accumulate(path, ray.flags, lamplight);
  if (ray.flags != traced.flags && transparent_depth(ray.flags) >= globals.limits.transparent) return;
  if (HAS_VOLUMES && material_index == PATH_PAUSED) {
    ray.t_min = hit.t;
    output.push_ray(ray, path);
    return;
  }
  if (HAS_SHADOW_CATCHER && !exiting) catch_path(ray, path, instance);
  const Material material = read_only(globals.materials[CHECKED_INDEX(material_index, globals.material_count)]);
  if (material.flags & MATERIAL_ONLY_SCATTERS && ray.flags & (RAY_LAST_BOUNCE | RAY_LAST_SURFACE)) return;

  const Primitive primitive = primitive_at(CHECKED_INDEX(hit.primitive, globals.primitive_count));
  const uint flags = ray.flags | (material.flags & MATERIAL_BUMP_CORRECTION ? POINT_BUMP_CORRECTION : 0);
  ShadingPoint point =
      point_on_primitive(primitive, instance, hit, -ray.direction, hit.t, flags, path.bounces, path_time(path));
  point.footprint = path.footprint + path.spread * hit.t;
  const float ray_offset = primitive_ray_offset(primitive, point);

  LobeStorage storage;
  Surface surface = {storage.lobes(), safe_sqrt(1 - path.lowest_pdf * globals.limits.inverse_filter_glossy) / 2};
  if (has_caustic_flag(path, CAUSTIC_SHARP)) surface.blur = 0;
  show_wavelength(path, surface);
  if (HAS_PAGED_TEXTURES) begin_claims(path.pixel, path.sample);
  surface_shader(material.surface, point, surface);
  if (HAS_PAGED_TEXTURES && (page_was_missing() || has_caustic_flag(path, CAUSTIC_LACKS_PAGE))) return output.wait();
  if (waited) set_pass_flag(path, PASS_FLAG_REPLAYED, false);
  const Receiver of_caustics = caustic_receiver(point);
  point.normal = surface.normal;
  if (HAS_BAKING && !bake_keeps(BAKE_KEEPS_EMIT)) surface.emission = splat(0);  // at every hit, as in Cycles
  if (HAS_BAKING && is_bake_ray(ray) && !bake_surface(path, point, surface)) return;
  if (exiting) {
    leave_subsurface(surface);
  } else {
    if (hold_out(ray, path, instance, surface, output.is_first_branch())) return;
    if (HAS_EMISSION && !is_zero(surface.emission) && output.is_first_branch())
      film_accumulate(path, ray.flags,
                      noted(path, light_from_surface(ray, path, hit, instance, surface.emission, material.flags),
                            instance_light_group(instance)));
    settle_roulette(traced, path);
  }
  if (ray.flags & RAY_LAST_SURFACE) return;
  if (ray.flags & RAY_LAST_BOUNCE) surface.drop_lobes();
  if (!exiting) record_surface(ray, path, point, surface, material_index);
  if (is_bake_ray(ray) && globals.bake.output == BAKE_NOTHING && !tracing_for_occlusion()) return;
  set_pass_flag(path, PASS_FLAG_REPLAYED, false);
  if (!exiting) narrow_to_wavelength(path, surface);

  const uint volume =
      HAS_VOLUMES && material.flags & MATERIAL_HAS_VOLUME ? find_volume(instance, material_index) : NONE;
  const uint role = caustic_role(instance);
  const Receiver receiver =
      role & CAUSTIC_RECEIVER ? of_caustics : Receiver{point.position, point.normal, surface.takes_light_from_behind};
  const SurfaceVertex vertex = {
      point, surface, receiver, ray_offset, volume, role, surface.takes_light ? guide_at(point) : nullptr};
  if (output.is_first_branch()) log_point(path, point);
  // A general kernel ends with the light, for its DeferredGraph.
  if (GENERAL) continue_path(ray, path, vertex, set, output);
  if ((HAS_OCCLUSION_PASS || HAS_ADDED_OCCLUSION) && tracing_for_occlusion() && output.is_first_branch())
    sample_occlusion(vertex, ray, path, set + SET_LIGHT, output);
  if (HAS_LIGHTS && surface.takes_light && output.is_first_branch())
    sample_direct_light(vertex, ray, path, set + SET_LIGHT, NONE, output, vertex.guide);
  if (!GENERAL) continue_path(ray, path, vertex, set, output);
}
