// The light that a ray finds by itself: lamps on its way, an emissive surface, or the world.
#pragma once

#include "caustics/roles.cuh"
#include "film/roles.cuh"
#include "geometry/hit.cuh"
#include "integrator/accumulate.cuh"
#include "light/in_view.cuh"
#include "light/sample.cuh"
#include "volume/visibility.cuh"

// The weight of what a ray finds, against the light sample that its origin took: from the tree's leaf `node`, with
// density `light_pdf` once chosen.
DEVICE float bounce_share(const Ray& ray, const PathState& path, uint node, float light_pdf) {
  if (ray.flags & RAY_NO_MIS || node == NONE) return 1;
  const Receiver origin = {ray.origin, unpack_direction(path.origin_normal), bool(ray.flags & RAY_TWO_SIDED_ORIGIN),
                           HAS_VOLUMES && ray.flags & RAY_VOLUME_SCATTER};
  return power_heuristic(path.scatter_pdf,
                         light_pdf * nominal_pmf(light_pmf(origin, node), node, bounce_total(path.bounces) - 1));
}

DEVICE float3 arriving_light(const Ray& ray, const PathState& path, float3 radiance, uint node, float light_pdf) {
  if (is_zero(radiance)) return radiance;
  if (HAS_BAKING && bounce_total(path.bounces) == 1 && !(globals.bake.kept & BAKE_KEEPS_DIRECT)) return splat(0);
  radiance *= bounce_share(ray, path, node, light_pdf);
  return clamp_weighted(path.throughput * radiance, path.relative_weight, bounce_total(path.bounces) > 1);
}

// Enters the light in the passes, and hands it on for Combined.
DEVICE float3 noted(const PathState& path, float3 light, uint group, uint seen_in = PASS_EMISSION) {
  add_found_light(path, light, group, seen_in);
  return light;
}

DEVICE bool shown_to_ray(uint visibility, uint flags) {
  if (HAS_SCATTER_VISIBILITY && flags & RAY_VOLUME_SCATTER) return lights_volumes(visibility);
  const uint kinds =
      flags & RAY_VOLUME_SCATTER ? RAY_DIFFUSE : flags & (flags & RAY_REFLECTION ? RAY_ALL : RAY_ALL & ~RAY_GLOSSY);
  return (visibility & kinds) == kinds;
}

DEVICE float3 light_from_lamp(const Ray& ray, const PathState& path, const Lamp& lamp, const LampView& view) {
  if (!link_lets_arrive(lamp.rules, ray, path, true)) return splat(0);
  const float3 radiance = lamp_emission(lamp, view, ray.origin, ray.flags, path.bounces);
  return noted(path, arriving_light(ray, path, radiance, lamp.node, view.pdf), lamp.group);
}

// Lamps block nothing, but each that a ray crosses counts as a transparent bounce, also if its light is not `wanted`.
DEVICE float3 light_from_lamps(Ray& ray, const PathState& path, float t_max, bool wanted) {
  float3 light = splat(0);
  float last_distance = 0;
  lamps_in_view(ray, t_max, [&](const Lamp& lamp, const LampView& view) {
    if (is_culled(path, lamp)) return;
    if (transparent_depth(ray.flags) <= globals.limits.transparent) ray.flags += ONE_TRANSPARENT_BOUNCE;
    const float3 found =
        wanted && shown_to_ray(lamp.visibility, ray.flags) ? light_from_lamp(ray, path, lamp, view) : splat(0);
    light += found;
    if (fabsf(view.distance - last_distance) <= 0x1p-22f * view.distance)
      tally_artefact(path.pixel, ARTEFACT_SECOND_LAMP, sum(found));
    last_distance = view.distance;
  });
  return light;
}

DEVICE float3 light_from_world(const Ray& ray, const PathState& path) {
  if (globals.world.material == NONE || !shown_to_ray(globals.world.visibility, ray.flags)) return splat(0);
  if (is_world_culled(path)) return splat(0);
  float3 radiance = world_emission(ray.direction, path.spread, ray.flags, path.bounces);
  if (HAS_SHORT_RAYS && ray.flags & RAY_SHORT) radiance *= globals.film.occlusion_factor;
  const bool sampled = HAS_WORLD_MAP && globals.world.node != NONE && !(ray.flags & RAY_NO_MIS);
  return arriving_light(ray, path, radiance, sampled ? globals.world.node : NONE,
                        sampled ? world_pdf_from(ray.origin, ray.direction) : 0);
}

// Calls visit(lamp, view) for each sun that the ray points at.
template <class Visit>
DEVICE void suns_in_view(const Ray& ray, Visit visit) {
  for (uint index = 0; HAS_SUN_LAMPS && index < globals.lights.suns; index++) {
    const Lamp lamp = read_only(globals.lights.lamps[index]);
    if (!(lamp.flags & LAMP_MIS) || !shown_to_ray(lamp.visibility, ray.flags)) continue;
    const LampView view = sun_intersect(lamp, ray.direction);
    if (view.pdf != 0) visit(lamp, view);
  }
}

DEVICE float3 light_from_afar(const Ray& ray, const PathState& path) {
  float3 light = splat(0);
  suns_in_view(ray, [&](const Lamp& lamp, const LampView& view) {
    if (!is_culled(path, lamp)) light += light_from_lamp(ray, path, lamp, view);
  });
  return light + noted(path, light_from_world(ray, path), globals.world.group, PASS_ENVIRONMENT);
}

DEVICE float3 light_from_surface(const Ray& ray, const PathState& path, const Hit& hit, uint instance, float3 radiance,
                                 uint material_flags) {
  if (HAS_SCATTER_VISIBILITY && ray.flags & RAY_VOLUME_SCATTER &&
      !lights_volumes(read_only(globals.instances[instance].visibility)))
    return splat(0);
  // Fetched again, to free its registers while the graph runs.
  const Primitive primitive = primitive_again(hit.primitive);
  const Triangle triangle = triangle_in_world(primitive, instance, path_time(path));
  const bool sampled =
      HAS_EMITTERS && material_flags & MATERIAL_HAS_EMITTERS && !(ray.flags & RAY_NO_MIS) && is_triangle(primitive);
  if (HAS_LINKING) {
    const bool from_volume = (ray.flags & (RAY_VOLUME_SCATTER | RAY_NO_MIS)) == RAY_VOLUME_SCATTER;
    const bool connected =
        from_volume ? sampled && emitter_node(triangle) != NONE : material_flags & MATERIAL_HAS_EMITTERS;
    if (!link_lets_arrive(emitter_rules(instance), ray, path, connected)) return splat(0);
  }
  return arriving_light(ray, path, radiance, sampled ? emitter_node(triangle) : NONE,
                        sampled ? EmitterShape(triangle, ray.origin).pdf(ray.direction, hit.t) : 0);
}
