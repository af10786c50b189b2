// A chain: the points at which light crosses casters on its way to a receiver, counted from the receiver.
#pragma once

#include "bvh/traverse.cuh"
#include "caustics/roles.cuh"
#include "geometry/hit.cuh"

// Lengths here and in the files beside this are in scene units. They are Cycles', since they decide what light is
// found.
constexpr uint MOST_CHAIN_VERTICES = 6;
constexpr float SHORTEST_LEG = 1e-3f;

// By its columns.
struct Matrix2 {
  float2 x, y;

  DEVICE float2 operator*(float2 a) const { return x * a.x + y * a.y; }
  DEVICE Matrix2 operator*(const Matrix2& a) const { return {*this * a.x, *this * a.y}; }
  DEVICE Matrix2 operator-(const Matrix2& a) const { return {x - a.x, y - a.y}; }
  DEVICE float determinant() const { return x.x * y.y - x.y * y.x; }
  DEVICE Matrix2 inverse() const {
    const float scale = 1 / determinant();
    return {make_float2(y.y, -x.y) * scale, make_float2(-y.x, x.x) * scale};
  }
};

// A hit without its distance.
struct Spot {
  float u, v;
  uint primitive;
};

// A vertex's geometry is fetched again whenever it is needed, which keeps a chain small.
struct ChainVertex {
  Spot spot;
  uint instance;
  float2 facet;  // the normal that is to refract, along the two tangents
  float2 step;   // towards that, likewise
  union {
    Matrix2 coupling;  // while steps are worked out: by how much this one shrinks with the next
    Spot trial;        // while they are tried
  };
};

// Where a ray leaves a surface.
struct Departure {
  float3 position, offset;  // the second is along the geometric normal

  DEVICE float3 origin(float3 direction) const { return position + offset * copysignf(1, dot(offset, direction)); }
};

DEVICE Departure departure_from(const Primitive& primitive, const ShadingPoint& point) {
  return {point.position, point.geometric_normal * primitive_ray_offset(primitive, point)};
}

// The point on a caster as seen from `incoming`. Without that, it is seen from the front.
DEVICE ShadingPoint point_on_caster(Spot spot, uint instance, float time, float3 incoming = {}) {
  return point_on_primitive(primitive_at(CHECKED_INDEX(spot.primitive, globals.primitive_count)), instance,
                            {0, spot.u, spot.v, spot.primitive}, incoming, 0, 0, 0, time);
}

struct Chain {
  ChainVertex vertices[MOST_CHAIN_VERTICES];
  float etas[MOST_CHAIN_VERTICES];  // the index behind each surface's back over that before its front
  uint count;
  Departure receiver;
  float3 light;  // a point on it, or if it is `directional` the direction towards it
  bool directional;
  TIME_MEMBER;

  DEVICE ShadingPoint point(uint index) const {
    return point_on_caster(vertices[index].spot, vertices[index].instance, time);
  }

  DEVICE float3 to_light(float3 from) const { return directional ? light : light - from; }

  // Of the leg that ends at vertex `index`.
  DEVICE Departure leg_start(uint index) const {
    if (!index) return receiver;
    return departure_from(primitive_at(vertices[index - 1].spot.primitive), point(index - 1));
  }
};

struct ChainFilter {
  static constexpr bool ANY_HIT = false;
  bool only_casters = false;
  uint instance = NONE, primitive = NONE;  // of the one that it ignores

  DEVICE bool accepts(const Primitive&, const Hit& hit, uint owner) const {
    return only_casters ? caustic_role(owner) & CAUSTIC_CASTER : owner != instance || hit.primitive != primitive;
  }
};

struct ChainHit {
  Spot spot;  // whose primitive is NONE for a miss
  uint instance;
  float t;

  // Also past a neighbour that the ray meets on their edge.
  DEVICE float past() const { return t * (1 + 0x1p-18f); }
};

// As in Cycles, these rays meet what transmitted ones do.
DEVICE_CALL ChainHit trace_for_chain(float3 origin, float3 direction, float t_min, float t_max, ChainFilter filter,
                                     float time) {
  TraversalStack stack;
  Traversal traversal;
  set_time(traversal, time);
  traversal.start(origin, direction, t_min, t_max, RAY_TRANSMISSION);
  traversal.run(stack, filter);
  return {{traversal.hit.u, traversal.hit.v, traversal.hit.primitive}, traversal.hit_instance, traversal.hit.t};
}
