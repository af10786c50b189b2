// Integrates along a ray through volumes.
//
// Uniform media are integrated exactly. Varying ones are sampled at points that are evenly spaced, with a random
// offset, in the optical depth of their majorant: empty space then costs no evaluation, and a majorant that is too
// low costs noise rather than light. A `Visitor` has `transmittance`, SCATTERS, and if that is set also
//   void emit(float3 radiance);   void add_candidate(float t, float3 weight, const Phase&, const VolumeStack&);
#pragma once

#include "bvh/traverse.cuh"
#include "film/roles.cuh"
#include "film/pass_weights.cuh"
#include "geometry/hit.cuh"
#include "integrator/ray.cuh"
#include "volume/evaluate.cuh"
#include "volume/stack.cuh"

constexpr float STEP_DEPTH = 1.0f / STEPS_PER_DEPTH;
constexpr float FARTHEST = 1e9f;  // where the world's volume ends
constexpr uint MAX_BOUNDARIES = 1024;
constexpr uint FINE_STEPS = 256;  // after which the steps grow, which bounds the work
constexpr float FAINT = 0.04f;    // the transmittance at which a roulette starts
// Points at which a uniform stretch offers to scatter. Only nearby lights make one place better than another.
constexpr uint UNIFORM_POINTS = HAS_POINT_LAMPS || HAS_SPOT_LAMPS || HAS_AREA_LAMPS || HAS_EMITTERS ? 8 : 1;

// The integral of exp(-extinction * t) from 0 to `length`.
DEVICE float3 attenuated_length(float3 extinction, float length) {
  const auto channel = [&](float rate) {
    const float depth = rate * length;
    return depth < 1e-2f ? length * (1 - depth / 2) : (1 - quick_exp(-depth)) / rate;
  };
  return {channel(extinction.x), channel(extinction.y), channel(extinction.z)};
}

// Calls cross(volume, leaving) for the next boundary, and returns its distance; or `to` if there is none.
template <class Cross>
DEVICE float next_boundary(float3 origin, float3 direction, float from, float to, float time, TraversalStack& stack,
                           Cross cross) {
  if (globals.boundary_root == NONE) return to;
  Traversal traversal;
  NearestHit nearest;
  set_time(traversal, time);
  traversal.start(origin, direction, from, to, PRIMITIVE_BOUNDARY, globals.boundary_root);
  traversal.run(stack, nearest);
  const Hit& hit = traversal.hit;
  if (hit.primitive == NONE) return to;
  const ShadingPoint point = point_on_primitive(read_only(globals.primitives[hit.primitive]), traversal.hit_instance,
                                                hit, -direction, 0, 0, 0, time);
  cross(find_volume(traversal.hit_instance, traversal.hit_material), point.flags & POINT_BACKFACING);
  return hit.t;
}

// A point is in the volumes that a ray from it leaves without having entered them.
DEVICE VolumeStack volumes_around(float3 position, float time, TraversalStack& stack) {
  VolumeStack around = VolumeStack::holding(globals.world_volume), entered = VolumeStack::holding(NONE);
  float t = 0;
  NO_UNROLL for (uint i = 0; i < MAX_BOUNDARIES && t < FLOAT_MAX; i++)
    t = next_boundary(position, {0, 0, 1}, t, FLOAT_MAX, time, stack, [&](uint volume, bool leaving) {
      if (!leaving) entered.cross(volume, false);
      else if (!entered.replace(volume, NONE)) around.cross(volume, false);
    });
  return around;
}

struct March {
  float3 origin, direction;  // of unit length
  uint flags, bounces;
  Random random;
  float offset, pick;  // place the points, and choose among scatterers
  bool met_volume = false, met_varying = false;
  TIME_MEMBER;
  uint light_group = 0;  // of the last volume that was found to emit

  // `open` says that the ray leaves the scene, where only the world's volume can be.
  template <class Visitor>
  DEVICE void run(float from, float to, bool open, VolumeStack& volumes, TraversalStack& stack, Visitor& visitor) {
    NO_UNROLL for (uint i = 0; i < MAX_BOUNDARIES && from < to && !is_zero(visitor.transmittance); i++) {
      VolumeStack before = volumes;
      const float end = next_boundary(origin, direction, from, to, time, stack,
                                      [&](uint volume, bool leaving) { volumes.cross(volume, leaving); });
      if (open && end == to) volumes = before = VolumeStack::holding(globals.world_volume);
      if (!before.empty() && from < FARTHEST) stretch(from, min(end, FARTHEST), before, visitor);
      from = end;
    }
  }

 private:
  DEVICE Medium medium_of(uint volume, float t) {
    const Medium medium = medium_at(volume, origin + direction * t, direction, t, flags, bounces, pick AND_TIME(time));
    if (HAS_LIGHT_GROUPS && !is_zero(medium.emission))
      light_group = instance_light_group(read_only(globals.volumes[volume].instance));
    return medium;
  }

  // Past a shadow catcher that is lit as if it were alone, only other catchers count.
  DEVICE bool meets(uint volume) const {
    const Volume& record = globals.volumes[volume];
    if (tracing_for(PURPOSE_UNSHADOWED_CATCHER) && !(flags & RAY_SEES_FILM) &&
        instance_role(read_only(record.instance)) != ROLE_SHADOW_CATCHER)
      return false;
    return read_only(record.visibility) & ray_kind(flags);
  }

  template <class Visitor>
  DEVICE void stretch(float from, float to, const VolumeStack& volumes, Visitor& visitor) {
    met_volume = true;
    Medium uniform = {random.next()};
    VolumeStack varying = VolumeStack::holding(NONE);
    NO_UNROLL for (uint i = 0; i < VOLUME_DEPTH; i++) {
      const uint volume = volumes.entries[i];
      if (volume == NONE || !meets(volume)) continue;
      if (HAS_VARYING_VOLUMES && read_only(globals.volumes[volume].majorants) != NONE) varying.entries[i] = volume;
      else uniform.add(medium_of(volume, from));
    }
    if (HAS_VARYING_VOLUMES && !varying.empty()) return step_through(from, to, uniform, varying, volumes, visitor);
    if constexpr (Visitor::SCATTERS) {
      visitor.emit(visitor.transmittance * uniform.emission * attenuated_length(uniform.extinction, to - from));
      if (uniform.scattering > 0) add_uniform_candidates(from, to - from, uniform, volumes, visitor);
    }
    visitor.transmittance *= exponential(uniform.extinction * (from - to));
  }

  // The points follow the attenuation of one channel, and are weighed against those of all that scatter.
  template <class Visitor>
  DEVICE void add_uniform_candidates(float from, float length, const Medium& medium, const VolumeStack& volumes,
                                     Visitor& visitor) {
    const Scatterer scatterer = medium.scatterer();
    const float3 reach = attenuated_length(medium.extinction, length);
    const float3 probabilities = scatterer.coefficient * reach / dot(scatterer.coefficient, reach);
    const float choice = random.next();
    const uint channel = choice < probabilities.x ? 0 : choice < probabilities.x + probabilities.y ? 1 : 2;
    const float rate = component(medium.extinction, channel), span = component(reach, channel);
    NO_UNROLL for (uint i = 0; i < UNIFORM_POINTS; i++) {
      const float covered = span * (i + offset) / UNIFORM_POINTS, depth = rate * covered;
      const float t = min(depth < 1e-2f ? covered * (1 + depth / 2) : -logf(1 - depth) / rate, length);
      const float3 reached = exponential(medium.extinction * -t);
      const float density = UNIFORM_POINTS * dot(probabilities, reached / reach);
      visitor.add_candidate(from + t, visitor.transmittance * reached * scatterer.coefficient / density,
                            scatterer.phase, volumes);
    }
  }

  // The majorant of a volume at `t`. Lowers `until` to where the ray leaves that cell. The outer cells go on for ever.
  DEVICE float majorant(uint volume, float t, float& until) const {
    const Transform to_grid = read_only(globals.volumes[volume].to_grid);
    float3 speed = direction, start = origin;
    if (const uint instance = read_only(globals.volumes[volume].instance);
        instance != NONE && instance_moves(instance)) {
      const Transform to_object = instance_to_object(instance, time);
      speed = transform_direction(to_object, speed);
      start = transform_point(to_object, start);
    }
    speed = transform_direction(to_grid, speed);
    start = transform_point(to_grid, start);
    const float last = globals.majorant_side - 1;
    const auto cell = [&](float from, float rate) {
      // Looking a little ahead keeps rounding from finding the cell that was just left.
      const float index = clamp(floorf(from + rate * t + copysignf(1e-3f, rate)), 0.0f, last);
      if (rate > 0 ? index < last : rate < 0 && index > 0)
        until = min(max((index + (rate > 0) - from) / rate, t * (1 + 0x1p-20f)), until);
      return uint(index);
    };
    const uint index =
        cell(start.x, speed.x) +
        globals.majorant_side * (cell(start.y, speed.y) + globals.majorant_side * cell(start.z, speed.z));
    return read_only(globals.majorants[read_only(globals.volumes[volume].majorants) + index]);
  }

  template <class Visitor>
  DEVICE void step_through(float t, float to, const Medium& uniform, const VolumeStack& varying,
                           const VolumeStack& volumes, Visitor& visitor) {
    met_varying = true;
    const bool uniform_shows = Visitor::SCATTERS && (uniform.scattering > 0 || !is_zero(uniform.emission));
    const float least_rate = uniform_shows ? max(largest(uniform.extinction), 4 * STEP_DEPTH / (to - t)) : 0;
    float step = STEP_DEPTH, ahead = offset * step, rate = 0, until = t;
    uint occupied = 0;
    for (uint steps = 0; t < to;) {
      // Cells are crossed in a loop of their own, so that the lanes of a warp run their graphs together.
      while (t < to && !(rate * (until - t) > ahead)) {
        ahead -= rate * (until - t);
        visitor.transmittance *= exponential(uniform.extinction * (t - until));
        t = until;
        until = to;
        rate = least_rate;
        occupied = 0;
        UNROLL for (uint i = 0; i < VOLUME_DEPTH; i++) {
          const float bound = varying.entries[i] != NONE && t < to ? majorant(varying.entries[i], t, until) : 0;
          occupied |= uint(bound > 0) << i;
          rate += bound;
        }
      }
      if (!(t < to)) return;
      visitor.transmittance *= exponential(uniform.extinction * (-ahead / rate));
      t += ahead / rate;

      Medium medium = {random.next()};
      NO_UNROLL for (uint rest = occupied; rest; rest ^= 1u << highest_bit(rest))
        medium.add(medium_of(varying.entries[highest_bit(rest)], t));
      const float3 extinction = medium.extinction;
      if constexpr (Visitor::SCATTERS) {
        medium.add(uniform);
        const float3 weight = visitor.transmittance * attenuated_length(extinction, step / rate);
        visitor.emit(weight * medium.emission);
        if (medium.scattering > 0)
          visitor.add_candidate(t, weight * medium.scatterer().coefficient, medium.chosen.phase, volumes);
      }
      visitor.transmittance *= exponential(extinction * (-step / rate));
      if (largest(visitor.transmittance) < FAINT) {
        visitor.transmittance *= random.next() < 0.5f ? 2.0f : 0.0f;
        if (is_zero(visitor.transmittance)) return;
      }
      if (++steps > FINE_STEPS) step *= 1.03f;
      ahead = step;
    }
  }
};
