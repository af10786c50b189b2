// Chooses how a path goes on from a surface.
#pragma once

#include "guiding/steer.cuh"
#include "integrator/branch.cuh"
#include "integrator/linked_light.cuh"
#include "integrator/roulette.cuh"
#include "integrator/vertex.cuh"
#include "subsurface/entry.cuh"

// Fast GI ends paths early. Transmission does not count towards that, nor does one glossy bounce.
DEVICE bool is_short(uint bounces) {
  const uint free = bounce_count(bounces, BOUNCE_TRANSMISSION) + min(bounce_count(bounces, BOUNCE_GLOSSY), 1u);
  return HAS_SHORT_RAYS && bounce_total(bounces) - free >= globals.film.occlusion_bounces;
}

// Gives a short ray the length that the object which it leaves asks for.
DEVICE void set_short_length(const Ray& ray, Path& path, uint instance) {
  if (!HAS_OWN_OCCLUSION_DISTANCE || !(ray.flags & RAY_SHORT)) return;
  const float own = instance_values(instance, globals.ids.occlusion_distance_slot).x;
  path.lowest_pdf = own > 0 ? own : globals.film.occlusion_distance;
}

// A purpose's paths end where they can no longer serve it.
DEVICE bool serves_purpose(const Ray& ray, const PathState& path) {
  if (tracing_for(PURPOSE_OCCLUSION_PASS)) return ray.flags & RAY_CAMERA;
  return !tracing_for(PURPOSE_UNSHADOWED_CATCHER) || ray.flags & RAY_SEES_FILM ||
         pass_weights_of(path).flags & PASS_FLAG_CAUGHT;
}

// Counts a bounce of a kind that has `limit`, and returns the flags that the next ray keeps or gains by it.
DEVICE uint count_bounce(uint flags, uint& bounces, BounceKind kind, uint limit) {
  bounces += 1u << kind;
  const bool last = bounce_count(bounces, kind) > limit || bounce_total(bounces) > globals.limits.bounces;
  return (flags & TRANSPARENT_DEPTH_BITS) | (last ? RAY_LAST_BOUNCE : 0) |
         (is_short(bounces) ? RAY_SHORT | RAY_LAST_BOUNCE : 0);
}

DEVICE uint count_bounce(uint flags, uint& bounces, const Lobe& lobe, const LobeSample& sample) {
  const PathLimits& limits = globals.limits;
  const bool glossy = is_glossy(lobe);
  const BounceKind kind = sample.through ? BOUNCE_TRANSMISSION : glossy ? BOUNCE_GLOSSY : BOUNCE_DIFFUSE;
  const uint limit = sample.through ? limits.transmission : glossy ? limits.glossy : limits.diffuse;
  const bool clear_glass =
      sample.through && is_microfacet(lobe) && alpha_squared(lobe) <= globals.film.glass_alpha_squared;
  return count_bounce(flags, bounces, kind, limit) | (clear_glass ? flags & RAY_SEES_FILM : 0) |
         (glossy ? RAY_GLOSSY : RAY_DIFFUSE) | (sample.through ? RAY_TRANSMISSION : RAY_REFLECTION) |
         (sample.singular ? RAY_SINGULAR | RAY_NO_MIS : 0);
}

// The ray keeps its origin, so that MIS and Ray Length still refer to the last real bounce.
DEVICE void pass_through(Ray& ray, PathState& path, const SurfaceVertex& vertex) {
  const float3 transparency = vertex.surface.transparency;
  path.throughput *= transparency * (vertex.total_importance() / fabsf(average(transparency)));
  vertex.cross_if_entered(ray.direction, path);
  ray.t_min = vertex.point.ray_length;
  ray.flags = count_transparent_bounce(ray.flags);
}

// A portal's `color` is where the ray comes out, and its `normal` the direction.
DEVICE void pass_portal(Ray& ray, Path& path, const SurfaceVertex& vertex, const Lobe& lobe) {
  const bool moved = length_squared(lobe.color - vertex.point.position) > 1e-9f;
  path.throughput *= lobe.weight * (vertex.total_importance() / lobe.importance);
  path.footprint = vertex.point.footprint;
  ray = {moved ? lobe.color : ray_origin(vertex.point, vertex.ray_offset, lobe.normal), 0, lobe.normal,
         count_transparent_bounce(ray.flags) | RAY_NO_MIS};
}

// Returns false if the path ends here.
DEVICE bool scatter(Ray& ray, PathState& path, const SurfaceVertex& vertex, uint chosen, float3 u) {
  const Surface& surface = vertex.surface;
  const ShadingPoint& point = vertex.point;
  const LobeSample sample = sample_guided(vertex.guide, path, point, surface, chosen, u);
  const Lobe& lobe = surface.lobes[chosen];
  if (!clears_surface(point, lobe, sample)) return false;
  const float3 direction = normalize(sample.direction);

  const bool first = HAS_LIGHT_PASSES && !path.bounces;
  PassWeights pass_weights = pass_weights_of(path);
  if (sample.singular) {
    if (first) note_lobes(pass_weights, point, direction, splat(0), splat(1));
    const float shading = sample.through ? 1 : terminator_shading(point, lobe, direction);
    path.throughput *= lobe.weight * sample.singular_weight * (shading * vertex.total_importance() / lobe.importance);
  } else {
    const SurfaceScatter total = evaluate_surface(surface, point, direction, RAY_ALL, chosen, sample.singular_weight);
    if (!(total.pdf > 0)) return false;
    if (first) vertex.note(pass_weights, direction, RAY_ALL, total.value, chosen);
    const float pdf = total.pdf / vertex.total_importance();
    path.throughput *= total.value / pdf;
    path.scatter_pdf = pdf;
    path.lowest_pdf = min(pdf, path.lowest_pdf);
    path.spread = max(sqrtf(total.alpha_squared / total.pdf), path.spread);
  }
  set_pass_weights(path, pass_weights);
  path.footprint = point.footprint;
  path.scatter_pdf = with_link_tag(path.scatter_pdf, vertex.link_set());
  path.origin_normal = pack_direction(vertex.receiver.normal);
  vertex.cross_if_entered(direction, path);
  const uint flags = count_bounce(ray.flags, path.bounces, lobe, sample);
  ray = {ray_origin(point, vertex.ray_offset, direction), 0, direction,
         flags | (vertex.receiver.two_sided ? RAY_TWO_SIDED_ORIGIN : 0)};
  return true;
}

// A branch root either passes through or branches, so that it never needs room for more than one set of branches.
template <class Output>
DEVICE void continue_path(Ray ray, PathState path, const SurfaceVertex& vertex, uint set, Output& output) {
  const Surface& surface = vertex.surface;
  const SampleStream stream(path.pixel, path.sample);
  float4 u = stream.draw(set + SET_BOUNCE);
  if (HAS_TRANSPARENCY && vertex.total_importance() > surface.importance) {
    const float opacity = surface.importance / vertex.total_importance();
    if (u.z >= opacity) {
      pass_through(ray, path, vertex);
      note_departure(ray, path, vertex.caustic_role);
      set_short_length(ray, path, vertex.point.instance);
      if (survives_roulette(ray, path, u.w)) output.push_ray(ray, path);
      return;
    }
    u.z = reuse_random(u.z, 0, opacity);
  }
  if (!surface.count || tracing_for(PURPOSE_OCCLUSION_PASS)) return;

  // A ray that leaves a portal is still a branch root, so a hit with one does not branch.
  bool is_root = is_branch_root(ray);
  for (uint i = 0; HAS_PORTAL && i < surface.count; i++) is_root &= !is_portal(surface.lobes[i]);
  const uint count = is_root ? count_branches(surface) : 1;
  output.set_branch_count(count);
  NO_UNROLL for (uint number = 0; number < count; number++) {
    if (!output.runs_branch(number)) continue;
    const Branch branch = find_branch(surface, is_root, number);
    Ray next_ray = ray;
    PathState next = path;
    if (is_root) {
      u = stream.draw(set + SET_BRANCH + (branch.lobes << 16), branch.index, branch_bits(branch.count));
      take_share(next, branch.importance / (surface.importance * branch.count));
      next.sample |= number << BRANCH_SHIFT;
    }
    const uint chosen = branch.choose_lobe(surface, u.z);
    CHECK(chosen < surface.count);
    if (HAS_BSSRDF && is_subsurface(surface.lobes[chosen])) {
      SubsurfaceEntry entry;
      if (enter_subsurface(next_ray, next, vertex, surface.lobes[chosen], xyz(u), entry))
        output.push_subsurface(next_ray, next, entry);
      continue;
    }
    if (is_portal(surface.lobes[chosen])) pass_portal(next_ray, next, vertex, surface.lobes[chosen]);
    else if (!scatter(next_ray, next, vertex, chosen, xyz(u)) || !serves_purpose(next_ray, next)) continue;
    if (!survives_roulette(next_ray, next, u.w)) continue;
    note_departure(next_ray, next, vertex.caustic_role);
    set_short_length(next_ray, next, vertex.point.instance);
    if constexpr (MAY_HAVE_SHADOW_LINKING)
      if (HAS_SHADOW_LINKING) connect_linked_light(next_ray, next, path.bounces, output);
    output.push_ray(next_ray, next);
  }
}
