// Nodes that trace rays from inside a graph. Each is a call with its own traversal stack, so only a module that runs
// one pays for it.
#pragma once

#include "bvh/traverse.cuh"
#include "geometry/attribute.cuh"
#include "geometry/hit.cuh"
#include "node/arithmetic.cuh"
#include "sample/sobol.cuh"
#include "sample/warp.cuh"

// As in Cycles, only the shader of a surface that a path has hit may trace. That one hides this constant with its own.
constexpr bool TRACES = false;

// What these nodes read of the shading point, small enough to pass in registers.
struct TraceOrigin {
  float3 position;
  uint instance, triangle;
  uint seed;  // differs from path to path, since no two meet a surface alike
  TIME_MEMBER;

  DEVICE bool is_on(const Primitive& primitive, uint owner) const {
    return owner == instance && primitive.triangle == triangle;
  }

  // One of `count` points of a randomly shifted Fibonacci lattice.
  DEVICE float2 lattice_point(uint index, uint count) const {
    return {(index + unit_float(seed)) / count, unit_float(mix_bits(seed) + index * 0x9e3779b9u)};
  }
};

DEVICE TraceOrigin trace_origin(const ShadingPoint& point) {
  const uint place = mix_bits(as_uint(point.u) + mix_bits(as_uint(point.v) + point.triangle));
  return at_time(
      TraceOrigin{point.position, point.instance, point.triangle, mix_bits(place + as_uint(point.incoming.x))},
      point.time);
}

template <class Filter>
DEVICE Traversal trace_from_graph(float3 from, float3 direction, float t_max, uint ray_kind, Filter& filter) {
  TraversalStack stack;
  Traversal traversal;
  set_time(traversal, filter.origin.time);
  traversal.start(from, direction, 0, t_max, ray_kind);
  traversal.run(stack, filter);
  return traversal;
}

struct Occluders {
  static constexpr bool ANY_HIT = true;
  const TraceOrigin& origin;
  bool only_local;

  DEVICE bool accepts(const Primitive& primitive, const Hit&, uint owner) const {
    return !origin.is_on(primitive, owner) && (!only_local || owner == origin.instance);
  }
};

// The share of the hemisphere that is open within `t_max`, weighted by the cosine.
DEVICE_CALL float ambient_occlusion(TraceOrigin origin, float3 normal, float t_max, uint rays, bool only_local) {
  if (!(t_max > 0) || !rays || origin.instance == NONE || is_zero(normal)) return 1;
  const Frame frame = frame_around(normalize(normal));
  Occluders occluders = {origin, only_local};
  TraversalStack stack;
  Traversal traversal;
  set_time(traversal, origin.time);
  uint open = 0, started = 0;
  // One loop over the steps of all rays, so that a lane whose ray is blocked early does not wait for the others.
  for (bool busy = false; busy || started < rays;) {
    if (!busy) {
      const float3 direction = frame.to_world(sample_cosine_hemisphere(origin.lattice_point(started++, rays)));
      traversal.start(origin.position, direction, 0, t_max, only_local ? RAY_ALL : RAY_SHADOW);
    }
    traversal.visit_node<FINE_ORDER<Occluders>>(stack);
    while (traversal.has_triangles()) traversal.test_triangle(occluders);
    busy = traversal.advance(stack);
    open += !busy && traversal.hit.primitive == NONE;
  }
  return float(open) / rays;
}

// Sums the object's normals where a probe crosses it, under a cubic falloff. Probes run along the frame's three axes,
// as in King et al. 2013, "BSSRDF Importance Sampling".
struct BevelProbe {
  static constexpr bool ANY_HIT = false;
  const TraceOrigin& origin;
  Frame frame;
  float radius;
  float3 axis, total;
  float axis_probability, disk_falloff;

  DEVICE float falloff(float distance) const {
    const float rest = max(1 - distance / radius, 0.0f);
    return rest * rest * rest;
  }

  DEVICE bool accepts(const Primitive& primitive, const Hit& hit, uint owner) {
    if (owner != origin.instance || !is_triangle(primitive)) return false;
    const ShadingPoint met = point_on_primitive(primitive, owner, hit, axis, hit.t, 0, 0, origin.time);
    const float3 densities = frame.to_local(met.geometric_normal) * make_float3(0.25f, 0.25f, 0.5f);
    const float weight = axis_probability * fabsf(dot(axis, met.geometric_normal)) / length_squared(densities) *
                         safe_divide(falloff(length(met.position - origin.position)), disk_falloff);
    total += met.normal * (met.flags & POINT_BACKFACING ? -weight : weight);
    return false;
  }
};

// A distance across the unit disk, with the density x (1 - x)^3.
DEVICE float sample_cubic_falloff(float u) {
  float x = 0.5f;
  NO_UNROLL for (float step = 0.25f; step > 2e-4f; step *= 0.5f)
    x += square(square(1 - x)) * (1 + 4 * x) > u ? step : -step;
  return x;
}

// Not of unit length, and not flipped on a back face.
DEVICE_CALL float3 sum_of_nearby_normals(TraceOrigin origin, float3 geometric_normal, float radius, uint rays) {
  BevelProbe probe = {origin, frame_around(geometric_normal), radius};
  NO_UNROLL for (uint ray = 0; ray < rays; ray++) {
    const float2 u = origin.lattice_point(ray, rays);
    const Frame& frame = probe.frame;
    const Frame disk = u.x < 0.5f    ? frame
                       : u.x < 0.75f ? Frame{frame.y, frame.z, frame.x}
                                     : Frame{frame.z, frame.x, frame.y};
    probe.axis = disk.z;
    probe.axis_probability = u.x < 0.5f ? 0.5f : 0.25f;
    const float across = sample_cubic_falloff(u.y), height = sin_from_cos(across);
    const float2 around = unit_circle(TWO_PI * fractional(u.x / probe.axis_probability) - PI);
    probe.disk_falloff = probe.falloff(across * radius);
    const float3 offset = disk.to_world({around.x * across, around.y * across, height}) * radius;
    trace_from_graph(origin.position + offset, -disk.z, 2 * height * radius, RAY_ALL, probe);
  }
  return probe.total;
}

// Like Cycles, it saves the rays once a path has been blurred by a diffuse bounce.
DEVICE float3 bevelled_normal(const ShadingPoint& point, float radius, uint rays) {
  if (!(radius > 0) || !on_triangle(point) || bounce_count(point.bounces, BOUNCE_DIFFUSE)) return point.normal;
  const float3 total = sum_of_nearby_normals(trace_origin(point), point.geometric_normal, radius, rays);
  return normalize_or(point.flags & POINT_BACKFACING ? -total : total, point.normal);
}

struct CastTargets {
  static constexpr bool ANY_HIT = false;
  const TraceOrigin& origin;
  bool only_local, starts_on_surface;
  uint visible_slot;

  DEVICE bool accepts(const Primitive& primitive, const Hit&, uint owner) const {
    if (starts_on_surface && origin.is_on(primitive, owner)) return false;
    if (only_local) return owner == origin.instance;
    ShadingPoint on_owner = {};
    on_owner.instance = owner;
    const float4 visible = attribute_read(on_owner, visible_slot, {});
    return visible.x != 0 || visible.w == 0;
  }
};

DEVICE ShadingPoint missed_point(float t_max) { return point_in_space(splat(0), splat(0), splat(0), t_max); }

// The point that a ray meets, with the instance NONE if there is none. `visible_slot` is that of the objects' setting.
DEVICE_CALL ShadingPoint cast_ray(TraceOrigin origin, float3 from, float3 direction, float t_max, bool only_local,
                                  uint visible_slot) {
  if (!(t_max > 0) || origin.instance == NONE || is_zero(direction)) return missed_point(t_max);
  CastTargets targets = {origin, only_local, is_zero(from - origin.position), visible_slot};
  const Traversal found = trace_from_graph(from, direction, t_max, RAY_ALL, targets);
  if (found.hit.primitive == NONE) return missed_point(t_max);
  return point_on_primitive(primitive_at(found.hit.primitive), found.hit_instance, found.hit, -normalize(direction),
                            found.hit.t, 0, 0, origin.time);
}
