// The boundaries of volumes. The spheres of a point cloud bound one volume together, however they overlap.
#pragma once

#include "bvh/traverse.cuh"

struct NearestBoundary : NearestHit {};
template <>
constexpr SphereTest SPHERE_TEST<NearestBoundary> = SPHERE_ENTRY_OR_EXIT;

struct SpheresAround {
  static constexpr bool ANY_HIT = true;
  uint met, instance;  // the sphere that was met

  DEVICE bool accepts(const Primitive& primitive, const Hit& hit, uint owner) const {
    return owner == instance && hit.primitive != met && is_sphere(primitive.triangle);
  }
};
template <>
constexpr SphereTest SPHERE_TEST<SpheresAround> = SPHERE_CONTAINS_START;

template <class Filter>
DEVICE Traversal search_boundaries(float3 origin, float3 direction, float from, float to, float time,
                                   TraversalStack& stack, Filter filter) {
  Traversal traversal;
  set_time(traversal, time);
  traversal.start(origin, direction, from, to, PRIMITIVE_BOUNDARY, globals.boundary_root);
  traversal.run(stack, filter);
  return traversal;
}

// The nearest boundary between two distances. There must be a tree of boundaries.
DEVICE Traversal trace_boundary(float3 origin, float3 direction, float from, float to, float time,
                                TraversalStack& stack) {
  while (true) {
    const Traversal found = search_boundaries(origin, direction, from, to, time, stack, NearestBoundary{});
    const uint met = found.hit.primitive;
    if (!HAS_POINTS || met == NONE || !is_sphere(primitive_triangle(met))) return found;
    from = found.hit.t;
    const SpheresAround others = {met, found.hit_instance};
    if (search_boundaries(origin, direction, from, from, time, stack, others).hit.primitive == NONE) return found;
  }
}
