// The shading point on a triangle, and where rays may leave it.
#pragma once

#include "bvh/far_triangle.cuh"
#include "geometry/point.cuh"

struct Triangle {
  float3 a, b, c;  // in world space
  uint index, instance;
  TIME_MEMBER;
};

DEVICE Triangle triangle_in_world(Primitive primitive, uint instance, float time = MID_SHUTTER) {
  if (!HAS_INSTANCING || primitive.instance != NONE)
    return at_time(Triangle{primitive.a, primitive.b, primitive.c, primitive.triangle, instance}, time);
  deform_triangle(primitive, instance, time);
  const Transform to_world = instance_to_world(instance, time);
  return at_time(Triangle{transform_point(to_world, primitive.a), transform_point(to_world, primitive.b),
                          transform_point(to_world, primitive.c), primitive.triangle, instance},
                 time);
}

// In world space: not of unit length, and not flipped.
DEVICE float3 smooth_normal(const ShadingPoint& point) {
  const TriangleShading shading = shading_of(point.triangle);
  const auto in_world = [&](float3 normal) { return transform_transposed(world_to_object(point), normal); };
  const auto corner = [&](uint i, float weight) {
    const float3 normal = corner_normal(point, shading, i);
    return normal * (shading.face & FACE_STRETCHED ? weight * rsqrtf(length_squared(in_world(normal))) : weight);
  };
  return in_world(corner(0, 1 - point.u - point.v) + corner(1, point.u) + corner(2, point.v));
}

// `area` is along the cross product of the edges, and `flags` are the ray's.
DEVICE ShadingPoint point_on_triangle(const Triangle& triangle, float3 position, float3 area, float u, float v,
                                      float3 incoming, float ray_length, uint flags, uint bounces) {
  const float3 dpdu = triangle.b - triangle.a, dpdv = triangle.c - triangle.a;
  float3 facing = normalize_or(area / largest(absolute(area)), incoming);
  if (read_only(globals.instances[triangle.instance].mirrored)) facing = -facing;
  ShadingPoint point = {position,   incoming,          facing,         facing, dpdu,   dpdv, u, v, 0,
                        ray_length, triangle.instance, triangle.index, flags,  bounces};
  set_time(point, triangle.time);
  if (shading_of(triangle.index).face & FACE_SMOOTH) {
    point.flags |= POINT_SMOOTH;
    point.normal = normalize_or(smooth_normal(point), facing);
  }
  if (dot(facing, incoming) < 0) {
    point.flags |= POINT_BACKFACING;
    point.normal = -point.normal;
    point.geometric_normal = -facing;
    point.dpdu = -dpdu;
    point.dpdv = -dpdv;
  }
  return point;
}

DEVICE ShadingPoint point_on_triangle(const Triangle& triangle, float u, float v, float3 incoming, float ray_length,
                                      uint flags, uint bounces) {
  const float3 dpdu = triangle.b - triangle.a, dpdv = triangle.c - triangle.a;
  return point_on_triangle(triangle, triangle.a + (dpdu * u + dpdv * v), accurate_cross(dpdu, dpdv), u, v, incoming,
                           ray_length, flags, bounces);
}

// How far off the triangle a ray must start or end for rounding not to put it on the other side.
DEVICE float triangle_ray_offset(const Triangle& triangle, float3 normal, bool in_shared_tree) {
  float3 size = vertex_extent(triangle.a, triangle.b, triangle.c);
  // The trip to object space mixes the errors of all axes.
  if (in_shared_tree)
    size = splat(largest(size + absolute(translation(read_only(globals.instances[triangle.instance].to_world)))));
  if (instance_moves(triangle.instance)) size *= MOVING_ERROR;
  return 0x1p-21f * dot(absolute(normal), size) + 0x1p-30f * largest(size);
}

// The step from a flat triangle out to the curved surface that its normals imply, on the side that `side` points to.
// Shadow rays that graze start there, which hides the facets at the terminator.
DEVICE float3 step_to_smooth_surface(const ShadingPoint& point, float3 side) {
  const TriangleShading shading = shading_of(point.triangle);
  const Transform to_object = world_to_object(point);
  const float flip = point.flags & POINT_BACKFACING ? -1.0f : 1.0f;
  const float3 corners[3] = {splat(0), point.dpdu * flip, point.dpdv * flip};
  const float weights[3] = {1 - point.u - point.v, point.u, point.v};
  const float3 here = corners[1] * point.u + corners[2] * point.v;
  const float outwards = dot(point.normal, side) > 0 ? flip : -flip;

  float3 normals[3], blended = splat(0);
  UNROLL for (uint i = 0; i < 3; i++) {
    normals[i] = outwards * safe_normalize(transform_transposed(to_object, corner_normal(point, shading, i)));
    blended += normals[i] * weights[i];
  }
  // Half the height of a quadratic patch, or the lowest of the corners' tangent planes where that is more.
  float patch = 0, planes = FLOAT_MAX;
  UNROLL for (uint i = 0; i < 3; i++) {
    const uint j = (i + 1) % 3, k = (i + 2) % 3;
    patch += weights[i] * weights[j] * dot(normals[j] - normals[i], corners[j] - corners[i]);
    const float overhang =
        max(max(dot(corners[j] - corners[i], normals[i]), dot(corners[k] - corners[i], normals[i])), 0.0f);
    planes = min(planes, max(dot(corners[i] - here, normals[i]) + overhang, 0.0f));
  }
  return blended * max(planes, patch / 2);
}

DEVICE float3 ray_origin(const ShadingPoint& point, float ray_offset, float3 direction) {
  return point.position + point.geometric_normal * copysignf(ray_offset, dot(point.geometric_normal, direction));
}

DEVICE float3 shadow_origin(const ShadingPoint& point, float ray_offset, float3 direction) {
  if (point.flags & POINT_SMOOTH) {
    const float cutoff = read_only(globals.instances[point.instance].terminator_geometry);
    const float smooth_cosine = dot(point.normal, direction);
    const float3 side = smooth_cosine < 0 ? -point.geometric_normal : point.geometric_normal;
    const float flat = dot(side, direction) / cutoff, smooth = fabsf(smooth_cosine) / cutoff;
    const float amount = saturate(smooth < 1 ? 2 - flat - smooth : 1 - flat);
    if (cutoff > 0 && amount > 0)
      return point.position + side * ray_offset + step_to_smooth_surface(point, side) * amount;
  }
  return ray_origin(point, ray_offset, direction);
}
