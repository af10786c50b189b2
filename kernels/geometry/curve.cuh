// The shading point on a subsegment of hair or a sphere.
#pragma once

#include "geometry/subsegment.cuh"
#include "geometry/point.cuh"

DEVICE CurveSet curve_set(uint instance) {
  return read_only(globals.curve_sets[read_only(globals.instances[instance].mesh)]);
}

// A ribbon is flat, but has the normals of a cylinder. They serve as its geometric normals too.
DEVICE ShadingPoint point_on_curve(Primitive primitive, uint instance, const Hit& hit, float3 incoming,
                                   float ray_length, uint flags, uint bounces, float time) {
  deform_subsegment(primitive, instance, time);
  const Subsegment subsegment = subsegment_of(primitive);
  const uint shape = curve_shape(primitive.triangle);
  const bool sphere = HAS_POINTS && (!HAS_CURVES || shape == SHAPE_SPHERE);
  const bool ribbon = !sphere && (!HAS_ROUND_CURVES || shape == SHAPE_RIBBON);
  const bool shared = HAS_INSTANCING && primitive.instance == NONE;
  ShadingPoint point = {{},       incoming,           {},    {},     {}, {}, 0, 0, 0, ray_length,
                        instance, primitive.triangle, flags, bounces};
  set_time(point, time);

  float3 tangent = subsegment.b - subsegment.a, offset;
  if (!sphere && (ribbon || shape == SHAPE_ROUND))
    tangent = normalize_or(mix(subsegment.tangent_a(), subsegment.tangent_b(), hit.u), subsegment.tangent_a()) *
              length(tangent);
  if (ribbon) {
    const float3 viewer = shared ? transform_direction(world_to_object(point), incoming) : incoming;
    const float3 side = safe_normalize(cross(tangent, viewer));
    offset = side * hit.v;
    point.normal = normalize_or(offset + safe_normalize(cross(side, tangent)) * sin_from_cos(hit.v), incoming);
    point.v = hit.v;
  } else {
    point.normal = offset = unpack_direction(as_uint(hit.v));
    if (!sphere && shape == SHAPE_ROUND) point.normal = normalize_or(cross(cross(tangent, offset), tangent), offset);
  }
  point.position = subsegment.center(hit.u) + offset * subsegment.radius(hit.u);
  if (shared) {
    point.position = transform_point(object_to_world(point), point.position);
    point.normal = sphere ? safe_normalize(transform_direction(object_to_world(point), point.normal))
                          : normal_to_world(point, point.normal);
    tangent = transform_direction(object_to_world(point), tangent);
  }
  if (sphere && hit.u != 0) {
    point.normal = -point.normal;
    point.flags |= POINT_BACKFACING;
  }
  point.geometric_normal = point.normal;

  if (sphere) {
    const Frame frame = frame_around(point.normal);
    point.dpdu = frame.x;
    point.dpdv = frame.y;
  } else {
    const CurveSet set = curve_set(instance);
    const float subsegments = 1u << set.subsegment_bits;
    point.u = (subsegment_place(set, primitive.triangle).subsegment + saturate(hit.u)) / subsegments;
    point.dpdu = tangent * subsegments;
    point.dpdv = cross(point.dpdu, point.normal);
    point.flags |= POINT_CURVE;
  }
  return point;
}

// Rays leave a ribbon from where they are, since its test lets them go.
DEVICE float curve_ray_offset(const Primitive& primitive, const ShadingPoint& point) {
  if (!(HAS_POINTS || HAS_ROUND_CURVES) || curve_shape(primitive.triangle) == SHAPE_RIBBON) return 0;
  const Subsegment subsegment = subsegment_of(primitive);
  float radius = max(subsegment.radius_a, subsegment.radius_b), size = largest(absolute(point.position));
  if (HAS_INSTANCING && primitive.instance == NONE) {
    const Transform to_world = object_to_world(point);
    radius *= length(transform_transposed(to_world, point.normal));
    size += largest(absolute(translation(to_world)));
    if (instance_moves(point.instance)) size *= MOVING_ERROR;
  }
  return 0x1p-20f * (size + length(point.dpdu) * bool(point.flags & POINT_CURVE)) + 0x1p-10f * radius;
}
