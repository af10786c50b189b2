// A ray for OptiX, and the judging of what it finds.
//
// Ray offsets, and rays that go on from a transparent surface, rely on how the software tracer rounds a distance. So
// OptiX only proposes triangles, and that arithmetic decides which count, and how far away they are.
#pragma once

#include "bvh/intersect.cuh"
#include "geometry/motion.cuh"

#define HAS_BOXES (HAS_CURVES || HAS_POINTS || HAS_FAR_VERTICES)

// A search's flags.
constexpr uint WITHOUT_ANY_HIT = 1, WITH_ANY_HIT = 2, ENDS_AT_FIRST_HIT = 4;
// In place of the number of a shadow ray's crossings.
constexpr uint SHADOW_BLOCKED = NONE, TOO_MANY_CROSSINGS = MAX_CROSSINGS + 1;

// A hit as OptiX gives it. `place` is NONE for a miss.
struct Candidate {
  float t, u, v;
  uint place, instance;
};

// One function for all programs, so that they round alike. `instance` is NONE for a triangle in world space.
DEVICE_APART float distance_to(uint index, uint instance, float3 origin, float3 direction, float time) {
  Primitive triangle = primitive_at(index);
  if (HAS_INSTANCING && instance != NONE) {
    if (HAS_DEFORMATION) deform_triangle(triangle, instance, time);
    const Transform to_object = instance_to_object(instance, time);
    origin = transform_point(to_object, origin);
    direction = transform_direction(to_object, direction);
  }
  return plane_distance(triangle, origin, direction);
}

// Filters start it as they would a Traversal.
struct Query {
  float3 origin, direction;
  float t_min;
  uint kind;
  Hit hit;
  uint hit_instance, hit_material;
  TIME_MEMBER;

  DEVICE void start(float3 from, float3 towards, float nearest, float farthest, uint ray_kind) {
    origin = from;
    direction = towards;
    t_min = nearest;
    kind = ray_kind;
    hit = {farthest, 0, 0, NONE};
    hit_instance = hit_material = NONE;
  }

  // Takes the candidate as its hit if it lies within the ray and is seen by it, and if `accepts` agrees.
  template <class Accepts>
  DEVICE bool consider(const OptixScene& scene, const Candidate& candidate, Accepts accepts) {
    const uint index = read_only(scene.places[candidate.place]);
    const Primitive primitive = primitive_at(index);
    const bool shared = HAS_INSTANCING && primitive.instance == NONE;
    const uint owner = shared ? candidate.instance : primitive.instance;
    Hit found = {candidate.t, candidate.u, candidate.v, index};
    if (!(HAS_CURVES || HAS_POINTS) || !is_curve_or_point(primitive.triangle))
      found.t = distance_to(index, shared ? owner : NONE, origin, direction, time);
    if (!(found.t > t_min && found.t < hit.t && primitive.tag & kind && accepts(primitive, found, owner))) return false;
    hit = found;
    hit_instance = owner;
    hit_material = primitive.tag >> MATERIAL_SHIFT;
    return true;
  }
};
