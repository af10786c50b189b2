// Emissive triangles.
#pragma once

#include "geometry/triangle.cuh"
#include "sample/spherical.cuh"

struct EmitterShape {
  float3 a, b, c;      // the directions of the vertices
  float3 first, area;  // from the viewer to the first vertex; and the cross product of the edges
  float solid = 0;     // its solid angle, or zero if it is sampled by area

  DEVICE EmitterShape(const Triangle& triangle, float3 from)
      : a(safe_normalize(triangle.a - from)),
        b(safe_normalize(triangle.b - from)),
        c(safe_normalize(triangle.c - from)),
        first(triangle.a - from),
        area(cross(triangle.b - triangle.a, triangle.c - triangle.a)) {
    const float angle = solid_angle(a, b, c);
    // Near a whole hemisphere, the viewer is all but in the triangle's plane.
    if (angle > SMALL_SOLID_ANGLE && angle < 6.2f) solid = angle;
  }

  // Returns the weights of the second and third vertex.
  DEVICE float2 sample(const Triangle& triangle, float2 u) const {
    if (solid == 0) return sample_triangle(u);
    const float3 direction = sample_spherical_triangle(u, a, b, c, solid), sweep = cross(first, direction);
    const float scale = 1 / dot(area, direction);
    const float along_b = saturate(dot(sweep, triangle.c - triangle.a) * scale);
    return {along_b, clamp(dot(sweep, triangle.b - triangle.a) * -scale, 0.0f, 1 - along_b)};
  }

  DEVICE float pdf(float3 direction, float distance) const {
    return solid > 0 ? 1 / solid : safe_divide(2 * square(distance), fabsf(dot(area, direction)));
  }
};

DEVICE Triangle emitter_triangle(const Emitter& emitter) {
  return {emitter.a, emitter.b, emitter.c, emitter.triangle, emitter.instance};
}

// The light tree knows an emitter only at mid-shutter. That can make it choose badly, but MIS uses the same
// probabilities.
DEVICE Emitter emitter_at(Emitter emitter, float time) {
  if (!instance_moves(emitter.instance) && !instance_deforms(emitter.instance)) return emitter;
  const Transform to_object = read_only(globals.instances[emitter.instance].to_object);
  const Primitive local = {transform_point(to_object, emitter.a), emitter.triangle,
                           transform_point(to_object, emitter.b), NONE,
                           transform_point(to_object, emitter.c), 0};
  const Triangle moved = triangle_in_world(local, emitter.instance, time);
  emitter.a = moved.a;
  emitter.b = moved.b;
  emitter.c = moved.c;
  return emitter;
}

// The leaf of the light tree that holds a triangle whose material has emitters, or NONE.
DEVICE uint emitter_node(const Triangle& triangle) {
  const uint first = read_only(globals.instances[triangle.instance].first_emitter);
  if (first == NONE) return NONE;
  return read_only(globals.lights.emitter_nodes[first + read_only(globals.lights.emitter_ranks[triangle.index])]);
}
