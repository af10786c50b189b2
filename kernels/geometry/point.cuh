// The record that shader graphs and closures read.
#pragma once

#include "geometry/motion.cuh"

// Vectors are in world space. For the world, `position` is the ray's direction. The world and lamps have the
// instance NONE. `triangle` is NONE in the world and in volumes, and else the number of a triangle, curve or lamp.
struct ShadingPoint {
  float3 position;
  float3 incoming;                  // towards the viewer
  float3 normal, geometric_normal;  // both flipped on a back face
  float3 dpdu, dpdv;                // the triangle's edges from its first vertex; on hair, dpdu runs along it
  float u, v;                       // the weights of its second and third vertex; on hair, along and across
  float footprint;                  // a pixel's width here, which sets the step of bump mapping
  float ray_length;
  uint instance, triangle;
  uint flags;    // RAY_ and POINT_ bits, and the transparent depth
  uint bounces;  // see bounce_count()
  TIME_MEMBER;
};

enum BounceKind : uint { BOUNCE_DIFFUSE = 0, BOUNCE_GLOSSY = 8, BOUNCE_TRANSMISSION = 16, BOUNCE_VOLUME = 24 };

DEVICE uint bounce_count(uint bounces, BounceKind kind) { return bounces >> kind & 0xff; }
DEVICE uint bounce_total(uint bounces) {
  const uint pairs = (bounces & 0x00ff00ff) + (bounces >> 8 & 0x00ff00ff);
  return (pairs & 0xffff) + (pairs >> 16);
}
DEVICE uint transparent_depth(uint flags) { return flags / ONE_TRANSPARENT_BOUNCE; }

DEVICE bool on_triangle(const ShadingPoint& point) {
  return point.instance != NONE && !(point.triangle & CURVE_PRIMITIVE);
}
// On hair or a sphere.
DEVICE bool on_curve_or_point(const ShadingPoint& point) {
  return (HAS_CURVES || HAS_POINTS) && point.triangle != NONE && point.triangle & CURVE_PRIMITIVE;
}
DEVICE bool on_lamp(const ShadingPoint& point) {
  return HAS_LAMP_GRAPHS && point.instance == NONE && point.triangle != NONE;
}

// A point on no mesh: on a lamp, or in the world.
DEVICE ShadingPoint point_in_space(float3 position, float3 normal, float3 incoming, float ray_length) {
  const Frame frame = frame_around(normal);
  return {position, incoming, normal, normal, frame.x, frame.y, 0, 0, 0, ray_length, NONE, NONE, 0, 0};
}

DEVICE ShadingPoint point_with_normal(ShadingPoint point, float3 normal) {
  point.normal = normal;
  return point;
}

// The same surface, a small step away in the tangent plane.
DEVICE ShadingPoint point_moved(ShadingPoint point, float3 step) {
  const float3 area = cross(point.dpdu, point.dpdv);
  const float scale = safe_divide(1, dot(area, point.geometric_normal));
  point.u += dot(cross(step, point.dpdv), point.geometric_normal) * scale;
  point.v += dot(cross(point.dpdu, step), point.geometric_normal) * scale;
  point.position += step;
  return point;
}

DEVICE Transform object_to_world(const ShadingPoint& point) {
  if (on_lamp(point)) return read_only(globals.lights.lamp_spaces[point.triangle].to_world);
  if (point.instance == NONE) return {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
  return instance_to_world(point.instance, point.time);
}

DEVICE Transform world_to_object(const ShadingPoint& point) {
  if (on_lamp(point)) return read_only(globals.lights.lamp_spaces[point.triangle].to_object);
  if (point.instance == NONE) return {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
  return instance_to_object(point.instance, point.time);
}

DEVICE float3 normal_to_world(const ShadingPoint& point, float3 normal) {
  return safe_normalize(transform_transposed(world_to_object(point), normal));
}

DEVICE float3 normal_to_object(const ShadingPoint& point, float3 normal) {
  return safe_normalize(transform_transposed(object_to_world(point), normal));
}

DEVICE float3 corner_normal(const ShadingPoint& point, const TriangleShading& shading, uint corner) {
  const float3 normal = unpack_direction(shading.normals[corner]);
  return HAS_DEFORMATION ? normal + normal_shift(point.instance, point.triangle, corner, point.time) : normal;
}

// The corners' normals blended, in object space: not of unit length, and not flipped. Needs POINT_SMOOTH.
DEVICE float3 blended_corner_normals(const ShadingPoint& point) {
  const TriangleShading shading = shading_of(point.triangle);
  return corner_normal(point, shading, 0) * (1 - point.u - point.v) + corner_normal(point, shading, 1) * point.u +
         corner_normal(point, shading, 2) * point.v;
}
