// What the integrator asks of a hit, whatever kind of primitive it is on.
#pragma once

#include "geometry/curve.cuh"
#include "geometry/triangle.cuh"

// Whether light samples can land on the primitive.
DEVICE bool is_triangle(const Primitive& primitive) {
  return !(HAS_CURVES || HAS_POINTS) || !is_curve_or_point(primitive.triangle);
}

// `incoming` has unit length, and `flags` are the ray's.
DEVICE ShadingPoint point_on_primitive(const Primitive& primitive, uint instance, const Hit& hit, float3 incoming,
                                       float ray_length, uint flags, uint bounces, float time) {
  flags &= ~POINT_CURVE;  // the bit means something else on a ray
  if (!is_triangle(primitive))
    return point_on_curve(primitive, instance, hit, incoming, ray_length, flags, bounces, time);
  return point_on_triangle(triangle_in_world(primitive, instance, time), hit.u, hit.v, incoming, ray_length, flags,
                           bounces);
}

// How far along its geometric normal a ray must start from `point`; see ray_origin() and shadow_origin().
DEVICE float primitive_ray_offset(const Primitive& primitive, const ShadingPoint& point) {
  if (!is_triangle(primitive)) return curve_ray_offset(primitive, point);
  return triangle_ray_offset(triangle_in_world(primitive, point.instance, point.time), point.geometric_normal,
                             HAS_INSTANCING && primitive.instance == NONE);
}
