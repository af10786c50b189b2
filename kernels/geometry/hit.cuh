// What the integrator asks of a hit, whatever kind of primitive it is on.
#pragma once

#include "geometry/curve.cuh"
#include "geometry/triangle.cuh"

// Whether light samples can land on the primitive.
DEVICE bool is_triangle(const Primitive& primitive) {
  return !(HAS_CURVES || HAS_POINTS) || !is_curve_or_point(primitive.triangle);
}

DEVICE bool in_shared_tree(const Primitive& primitive) { return HAS_INSTANCING && primitive.instance == NONE; }

// On the plane that rays are tested against: that of the triangle in its own space.
DEVICE ShadingPoint point_on_precise_plane(Primitive primitive, const Triangle& in_world, const Hit& hit,
                                           float3 incoming, float ray_length, uint flags, uint bounces) {
  const uint instance = in_world.instance;
  if (in_shared_tree(primitive)) deform_triangle(primitive, instance, in_world.time);
  const PrecisePlane plane(primitive);
  float3 position = plane.at(hit.u, hit.v), area = plane.area();
  if (in_shared_tree(primitive)) {
    position = transform_point(instance_to_world(instance, in_world.time), position);
    area = transform_transposed(instance_to_object(instance, in_world.time), area);
    if (read_only(globals.instances[instance].mirrored)) area = -area;
  }
  return point_on_triangle(in_world, position, area, hit.u, hit.v, incoming, ray_length, flags, bounces);
}

// `incoming` has unit length, and `flags` are the ray's.
DEVICE ShadingPoint point_on_primitive(const Primitive& primitive, uint instance, const Hit& hit, float3 incoming,
                                       float ray_length, uint flags, uint bounces, float time) {
  flags &= ~POINT_CURVE;  // the bit means something else on a ray
  if ((HAS_CURVES || HAS_POINTS) && !is_triangle(primitive))
    return point_on_curve(primitive, instance, hit, incoming, ray_length, flags, bounces, time);
  const Triangle triangle = triangle_in_world(primitive, instance, time);
  if (HAS_FAR_VERTICES) return point_on_precise_plane(primitive, triangle, hit, incoming, ray_length, flags, bounces);
  return point_on_triangle(triangle, hit.u, hit.v, incoming, ray_length, flags, bounces);
}

// How far along its geometric normal a ray must start from `point`; see ray_origin() and shadow_origin().
DEVICE float primitive_ray_offset(const Primitive& primitive, const ShadingPoint& point) {
  if (!is_triangle(primitive)) return curve_ray_offset(primitive, point);
  const bool shared = in_shared_tree(primitive);
  Triangle triangle = triangle_in_world(primitive, point.instance, point.time);
  // With a margin, so that rays from here are sure to be tested in double precision. Then only the point's own rounding
  // counts.
  if (HAS_FAR_VERTICES &&
      reaches_far(primitive, shared ? transform_point(world_to_object(point), point.position) : point.position,
                  2 * FAR_RATIO)) {
    const float least = 0x1p-20f * largest(vertex_extent(triangle.a, triangle.b, triangle.c));
    triangle.a = triangle.b = triangle.c = absolute(point.position) + least;
  }
  return triangle_ray_offset(triangle, point.geometric_normal, shared);
}
