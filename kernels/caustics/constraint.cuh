// How far a chain is from Snell's law, and how that changes as its vertices move (Jakob and Marschner 2012, "Manifold
// Exploration"). A vertex obeys the law where its half vector is its facet's normal.
#pragma once

#include "caustics/chain.cuh"

constexpr float LEAST_PIVOT = 1e-4f;

// The axes in which a vertex moves and its facet is given. A chain's facets all come from one random number, so these
// axes decide how they are correlated, and must be Cycles'.
DEVICE Frame caster_frame(float3 normal) {
  const float3 x = normalize_or(cross(splat(1), normal), normalize(make_float3(1, 1, -2)));
  return {x, cross(normal, x), normal};
}

// One leg, as seen from one of its ends.
struct Leg {
  float3 direction;
  float inverse_length;  // zero if it has no other end

  // How the direction changes as the other end moves.
  DEVICE float3 turn(float3 move) const { return (move - direction * dot(direction, move)) * inverse_length; }
};

DEVICE Leg leg_along(float3 offset) {
  const float inverse_length = rsqrtf(length_squared(offset));
  return {offset * inverse_length, inverse_length};
}

// The half vector at a vertex, in the frame of its smooth normal.
struct HalfVector {
  Frame frame;
  float3 half;
  float inverse_length;  // of the sum that it is made from
  float3 axis;           // from which the frame's x leans away

  DEVICE HalfVector(float3 normal, float3 axis, float3 sum)
      : frame(frame_around(normal, axis)), half(-normalize(sum)), inverse_length(rsqrtf(dot(sum, sum))), axis(axis) {}

  DEVICE float2 along_tangents(float3 a) const { return {dot(frame.x, a), dot(frame.y, a)}; }

  // Its change with the sum's.
  DEVICE float2 by_sum(float3 change) const {
    return along_tangents(half * dot(half, change) - change) * inverse_length;
  }

  // Its change with the normal's, which tilts the frame and twists it.
  DEVICE float2 by_normal(float3 change) const {
    const float2 tilt = along_tangents(change), own = along_tangents(half);
    const float twist = tilt.y * dot(axis, frame.z) / dot(axis, frame.x);
    return make_float2(-own.y, own.x) * twist - tilt * dot(half, frame.z);
  }
};

// How the smooth normal changes with a move in the triangle's plane. Until it is normalised, it is linear.
DEVICE float3 normal_change(const ShadingPoint& point, float3 move) {
  const float3 here = smooth_normal(point);
  return (smooth_normal(point_moved(point, move)) - here) * rsqrtf(length_squared(here));
}

// The two ways in which the direction to the light may vary. For a directional light, Cycles takes them about a
// direction of the same height but another azimuth, which shows in rough glass.
DEVICE Frame light_axes(const Chain& chain, const Frame& frame, float3 direction) {
  if (!chain.directional) return frame_around(direction);
  const float3 local = frame.to_local(direction);
  const float sine = sin_from_cos(local.z);
  return frame_around(frame.to_world({sine * local.x, sine * sin_from_cos(local.x), local.z}));
}

struct ChainFit {
  bool valid;
  float error;   // of the worst vertex
  float spread;  // the area that the first vertex sweeps, for each solid angle that the last leg does
};

// Also sets the steps of Newton's method. The system is block tridiagonal, so one pass eliminates and one substitutes.
DEVICE_CALL ChainFit fit_chain(Chain& chain) {
  ChainFit fit = {true, 0, 1};
  float3 previous = chain.receiver.position, previous_normal = {};
  NO_UNROLL for (uint i = 0; i < chain.count; i++) {
    ChainVertex& vertex = chain.vertices[i];
    const bool last = i + 1 == chain.count;
    const ShadingPoint point = chain.point(i), next = chain.point(last ? i : i + 1);
    const Leg back = leg_along(previous - point.position);
    Leg on = leg_along(last ? chain.to_light(point.position) : next.position - point.position);
    if (!(back.inverse_length <= 1 / SHORTEST_LEG && on.inverse_length <= 1 / SHORTEST_LEG)) return {};
    if (last && chain.directional) on.inverse_length = 0;

    const float eta = dot(back.direction, point.geometric_normal) < 0 ? 1 / chain.etas[i] : chain.etas[i];
    const Frame axes = caster_frame(point.geometric_normal);
    const HalfVector half(point.normal, axes.x, back.direction + on.direction * eta);
    const auto by_own = [&](float3 move, float bend) {
      return half.by_normal(normal_change(point, move) * bend) - half.by_sum(back.turn(move) + on.turn(move) * eta);
    };
    // To Cycles, a mirrored caster curves the other way along the second axis.
    const float handedness = read_only(globals.instances[vertex.instance].mirrored) ? -1.0f : 1.0f;
    Matrix2 pivot = {by_own(axes.x, 1), by_own(axes.y, handedness)};
    float2 error = half.along_tangents(half.half) - vertex.facet;
    fit.error = max(fit.error, sqrtf(dot(error, error)));
    if (i) {
      const Frame before = caster_frame(previous_normal);
      const Matrix2 by_previous = {half.by_sum(back.turn(before.x)), half.by_sum(back.turn(before.y))};
      pivot = pivot - by_previous * chain.vertices[i - 1].coupling;
      error = error - by_previous * chain.vertices[i - 1].step;
    }
    if (!(fabsf(pivot.determinant()) >= LEAST_PIVOT)) return {};

    const Frame after = last ? light_axes(chain, half.frame, on.direction) : caster_frame(next.geometric_normal);
    const auto by_next = [&](float3 move) { return half.by_sum((last ? move : on.turn(move)) * eta); };
    const Matrix2 inverse = pivot.inverse(), coupling = inverse * Matrix2{by_next(after.x), by_next(after.y)};
    vertex.coupling = coupling;
    vertex.step = inverse * error;
    fit.spread *= fabsf(coupling.determinant());
    previous = point.position;
    previous_normal = point.geometric_normal;
  }
  NO_UNROLL for (uint i = chain.count - 1; i > 0; i--) {
    ChainVertex& vertex = chain.vertices[i - 1];
    vertex.step = vertex.step - vertex.coupling * chain.vertices[i].step;
  }
  return fit;
}
