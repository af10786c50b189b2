// Aims the first ray of a bake's path at its point.
#pragma once

#include "bake/texel.cuh"
#include "geometry/triangle.cuh"

// Towards the camera, but lifted clear of the surface, and turned to its normal as the surface turns away.
DEVICE float3 view_from_camera(float3 position, float3 normal, float3 facing) {
  constexpr float LEAST_COSINE = 0.2f, LEAST_FLAT_COSINE = 1e-5f;
  const Transform& to_world = globals.camera.to_world;
  float3 view = safe_normalize(globals.camera.orthographic ? transform_direction(to_world, {0, 0, 1})
                                                           : translation(to_world) - position);
  const float cosine = dot(view, normal);
  view = normalize(view + normal * max(LEAST_COSINE - cosine, 0.0f));
  view = normalize(mix(view, normal, max(-cosine, 0.0f)));
  return normalize(view + facing * max(LEAST_FLAT_COSINE - dot(view, facing), 0.0f));
}

// The path is as the camera would start it. One from an empty pixel has no throughput, and its ray meets nothing.
DEVICE void aim_at_texel(Ray& ray, Path& path) {
  const BakeTexel texel = bake_texel(path.pixel);
  const Hit hit = bake_hit(texel, path.pixel, path.sample);
  ray = {splat(0), FLOAT_MAX, {0, 0, 1}, BAKE_RAY_FLAGS};
  path.throughput = splat(hit.primitive != NONE);
  path.footprint = path.spread = 0;
  if (hit.primitive == NONE) return;

  const Triangle triangle = triangle_in_world(primitive_at(hit.primitive), globals.bake.instance);
  const ShadingPoint point = point_on_triangle(triangle, hit.u, hit.v, ray.direction, hit.t, 0, 0);
  if (globals.bake.output == BAKE_ENVIRONMENT) {
    ray.direction = normalize_or(point.position, ray.direction);
    return;
  }
  const float side = point.flags & POINT_BACKFACING ? -1 : 1;
  const float3 normal = point.normal * side,
               view = globals.bake.from_camera ? view_from_camera(point.position, normal, point.geometric_normal * side)
                                               : normal;
  ray = {point.position + view * hit.t, hit.t, -view, BAKE_RAY_FLAGS};
  UNROLL for (uint axis = 0; axis < 2; axis++)
    path.footprint += length(point.dpdu * texel.du[axis] + point.dpdv * texel.dv[axis]) / 2;
}
