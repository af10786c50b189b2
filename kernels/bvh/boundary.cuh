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

// The nearest boundary between two distances. There must be a tree of boundaries.
DEVICE Traversal trace_boundary(float3 origin, float3 direction, float from, float to, float time,
                                TraversalStack& stack) {
  const auto trace = [&](float t_min, float t_max, auto filter) {
    Traversal traversal;
    set_time(traversal, time);
    traversal.start(origin, direction, t_min, t_max, PRIMITIVE_BOUNDARY, globals.boundary_root);
    traversal.run(stack, filter);
    return traversal;
  };
  while (true) {
    const Traversal found = trace(from, to, NearestBoundary{});
    const uint met = found.hit.primitive;
    if (!HAS_POINTS || met == NONE || !is_sphere(read_only(globals.primitives[met].triangle))) return found;
    from = found.hit.t;
    if (trace(from, from, SpheresAround{met, found.hit_instance}).hit.primitive == NONE) return found;
  }
}
