// Going beneath a surface, and coming out again.
#pragma once

#include "integrator/vertex.cuh"

// Refracts through a rough surface. The ray is marked so that the trace stage finds nothing along it.
DEVICE bool enter_subsurface(Ray& ray, Path& path, const SurfaceVertex& vertex, const Lobe& lobe, float3 u,
                             SubsurfaceEntry& entry) {
  const ShadingPoint& point = vertex.point;
  const uint method = subsurface_method(lobe);
  float3 direction = -point.geometric_normal;
  if (method == SUBSURFACE_SKIN_WALK && u.z < 0.5f) {
    direction = frame_around(-lobe.normal).to_world(sample_cosine_hemisphere({u.x, u.y}));
  } else if (method != SUBSURFACE_BURLEY) {
    if (dot(point.incoming, lobe.normal) <= 0) return false;
    const Frame frame = frame_around(lobe.normal);
    const float alpha = max(lobe.alpha_x, 1e-5f);
    const float3 half =
        frame.to_world(Distribution{alpha, alpha}.sample_visible(frame.to_local(point.incoming), {u.x, u.y}));
    const float cosine = dot(point.incoming, half);
    direction = normalize(half * (cosine - sqrtf(square(lobe.eta) - 1 + square(cosine))) - point.incoming);
  }
  if (!(dot(direction, point.geometric_normal) < 0)) return false;

  path.throughput *= lobe.weight * (vertex.total_importance() / lobe.importance);
  path.footprint = point.footprint;
  path.spread = 0;
  ray = {ray_origin(point, vertex.ray_offset, direction), FLOAT_MAX, direction,
         (ray.flags & ~RAY_CAMERA) | RAY_SUBSURFACE};
  entry.albedo = lobe.color;
  entry.radius = lobe.tint * (method == SUBSURFACE_BURLEY || method == SUBSURFACE_LEGACY_WALK ? INV_PI / 4 : 1);
  entry.eta = lobe.eta;
  entry.anisotropy = subsurface_anisotropy(lobe);
  if (method == SUBSURFACE_BURLEY) {
    // A probe starts from the surface itself. It has no use for an albedo, and takes its sample in that place.
    ray.origin = point.position;
    entry.albedo = u;
  }
  entry.method = method | (point.flags & POINT_BACKFACING);
  entry.instance = point.instance;
  entry.normal = pack_direction(point.normal);
  return true;
}

// Light leaves diffusely, about the normal that the subsurface lobes have here.
DEVICE void leave_subsurface(Surface& surface) {
  float3 normal = splat(0);
  NO_UNROLL for (uint i = 0; i < surface.count; i++)
    if (is_subsurface(surface.lobes[i])) normal += surface.lobes[i].normal * average(surface.lobes[i].weight);
  surface.drop_lobes();
  surface.transparency = splat(0);
  surface.takes_light_from_behind = false;
  surface.add(diffuse_lobe(splat(1), normalize_or(normal, surface.normal)), 1);
}
