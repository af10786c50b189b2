// Moves a chain over its casters until it obeys Snell's law (Hanika et al. 2015, "Manifold Next Event Estimation").
// Light whose walk fails is lost, so the picture depends on these numbers, which are Cycles'.
#pragma once

#include "bvh/boundary.cuh"
#include "caustics/constraint.cuh"

constexpr uint MOST_WALK_TRIALS = 64, MOST_PROJECTION_RAYS = 10;
constexpr float WALK_TOLERANCE = 1e-3f, FIRST_STRIDE = 0.1f, LEAST_STRIDE = 1e-4f, LEAST_PROGRESS = 1e-4f;

enum class Trial : uint { TAKEN, TOO_FAR, STUCK };

// Finds an instance up to twice as far as `aim`. As in Cycles, what this skips of another object is skipped by all
// later rays of the walk too, which ends many walks through nested casters.
DEVICE ChainHit project(float3 origin, float3 aim, uint instance, float& t_min, float time) {
  NO_UNROLL for (uint i = 0; i < MOST_PROJECTION_RAYS; i++) {
    const ChainHit found = trace_for_chain(origin, normalize(aim), t_min, 2 * length(aim), {}, time);
    if (found.spot.primitive == NONE || found.instance == instance) return found;
    t_min = found.past();
  }
  return {{0, 0, NONE}};
}

// Takes the share `stride` of each vertex's step, and finds the caster there with a ray from the vertex before.
DEVICE_CALL Trial try_steps(Chain& chain, float stride, float& t_min) {
  bool refracts = true;
  float3 previous = chain.receiver.position, normal = {};
  float side = 0;  // of the previous trial, on which the one before it lies
  NO_UNROLL for (uint i = 0; i < chain.count; i++) {
    ChainVertex& vertex = chain.vertices[i];
    const Departure start = chain.leg_start(i);
    const ShadingPoint point = chain.point(i);
    const float3 move = caster_frame(point.geometric_normal).to_world({vertex.step.x, vertex.step.y, 0}) * stride;
    float3 aim = point.position - move - start.position;
    if (!i && dot(aim, start.offset) <= 0) aim += move * 2;  // rather backwards than beneath the receiver
    const ChainHit found = project(start.origin(aim), aim, vertex.instance, t_min, chain.time);
    if (found.spot.primitive == NONE) return Trial::TOO_FAR;
    const ShadingPoint landed = point_on_caster(found.spot, vertex.instance, chain.time);
    if (!on_triangle(landed) || length_squared(landed.position - point.position) < square(LEAST_PROGRESS))
      return Trial::STUCK;
    vertex.trial = found.spot;
    if (i) refracts &= side * dot(normal, landed.position - previous) < 0;
    side = dot(landed.normal, previous - landed.position);
    previous = landed.position;
    normal = landed.normal;
  }
  if (!refracts || !(side * dot(normal, chain.to_light(previous)) < 0)) return Trial::TOO_FAR;
  NO_UNROLL for (uint i = 0; i < chain.count; i++)
    chain.vertices[i].spot = chain.vertices[i].trial;
  return Trial::TAKEN;
}

DEVICE ChainFit walk_chain(Chain& chain) {
  float stride = FIRST_STRIDE, t_min = 0;
  Trial trial = Trial::TAKEN;
  NO_UNROLL for (uint i = 0; i < MOST_WALK_TRIALS; i++) {
    if (trial == Trial::TAKEN) {
      const ChainFit fit = fit_chain(chain);
      if (!fit.valid || fit.error < WALK_TOLERANCE) return fit;
    }
    trial = try_steps(chain, stride, t_min);
    stride = trial == Trial::TAKEN ? min(2 * stride, 1.0f) : stride / 2;
    if (trial == Trial::STUCK || stride < LEAST_STRIDE) break;
  }
  return {};
}

// The bounds of volumes that have no surface.
struct BareBoundaries {
  static constexpr bool ANY_HIT = true;

  DEVICE bool accepts(const Primitive& primitive, const Hit&, uint owner) const {
    return !(primitive.tag & RAY_ALL) && read_only(globals.instances[owner].visibility) & RAY_TRANSMISSION;
  }
};

DEVICE_CALL bool crosses_bare_boundary(float3 origin, float3 span, float t_max, float time) {
  TraversalStack stack;
  return globals.boundary_root != NONE &&
         search_boundaries(origin, span, 0, t_max, time, stack, BareBoundaries{}).hit.primitive != NONE;
}

// Whether nothing is in the way up to the last vertex. As in Cycles, a transparent surface is, and so are the bounds of
// a volume.
DEVICE bool is_clear(const Chain& chain) {
  NO_UNROLL for (uint i = 0; i < chain.count; i++) {
    const Departure start = chain.leg_start(i);
    const float3 end = chain.point(i).position, origin = start.origin(end - start.position);
    const ChainFilter others = {false, chain.vertices[i].instance, chain.vertices[i].spot.primitive};
    const float t_max = 1 - SHORTEST_LEG / length(end - origin);
    if (trace_for_chain(origin, end - origin, 0, t_max, others, chain.time).spot.primitive != NONE) return false;
    if (HAS_VOLUMES && crosses_bare_boundary(origin, end - origin, t_max, chain.time)) return false;
  }
  return true;
}
