// Hair is cut into short straight subsegments, which take a triangle's place in the BVH. So do a point cloud's spheres.
#pragma once

#include "util/frame.cuh"

DEVICE bool is_curve_or_point(uint id) { return id & CURVE_PRIMITIVE; }
DEVICE uint curve_shape(uint id) { return id >> SHAPE_SHIFT & 3; }
DEVICE bool is_sphere(uint id) { return is_curve_or_point(id) && curve_shape(id) == SHAPE_SPHERE; }
DEVICE uint subsegment_number(uint id) { return id & ((1u << SHAPE_SHIFT) - 1); }

// Radii have 16 bits: no sign, a six-bit exponent from 2^-40, and ten of mantissa.
constexpr uint RADIUS_BIAS = (127 - 40) << 23;

DEVICE uint pack_radius(float radius) {
  return (as_uint(clamp(radius, 0x1p-40f, 0x1p23f)) - RADIUS_BIAS + (1u << 12)) >> 13;
}
DEVICE float unpack_radius(uint bits) { return as_float((bits << 13) + RADIUS_BIAS); }

// Ribbons and round hair end in the planes across the curve's tangents, which they share with their neighbours. A
// linear subsegment ends in a ball, of which the next subsegment hides a part.
struct Subsegment {
  float3 a, b;
  float radius_a, radius_b;
  uint joint_a, joint_b;

  DEVICE float3 tangent_a() const { return unpack_direction(joint_a); }
  DEVICE float3 tangent_b() const { return unpack_direction(joint_b); }

  // Of linear subsegments, whose tangent_b() is the next one's direction.
  DEVICE bool starts_curve() const { return joint_a & 1; }
  DEVICE float hidden_above() const { return as_float(joint_a); }  // a cosine to tangent_b()

  DEVICE float3 center(float u) const { return mix(a, b, u); }
  DEVICE float radius(float u) const { return mix(radius_a, radius_b, u); }
  DEVICE float3 packed() const {
    return {as_float(joint_a), as_float(joint_b), as_float(pack_radius(radius_a) | pack_radius(radius_b) << 16)};
  }
};

DEVICE Subsegment subsegment_of(const Primitive& primitive) {
  const uint radii = as_uint(primitive.c.z);
  return {primitive.a,
          primitive.b,
          unpack_radius(radii & 0xffff),
          unpack_radius(radii >> 16),
          as_uint(primitive.c.x),
          as_uint(primitive.c.y)};
}

struct SubsegmentPlace {
  uint segment, subsegment;  // in the scene, and in that segment
};

DEVICE SubsegmentPlace subsegment_place(const CurveSet& set, uint id) {
  const uint number = subsegment_number(id) - set.first_subsegment;
  return {set.first_segment + (number >> set.subsegment_bits), number & ((1u << set.subsegment_bits) - 1)};
}
