// Integrates along a ray through volumes.
//
// Uniform media are integrated exactly. Varying ones are evaluated at random points, by residual ratio tracking (Novak
// et al. 2014) whose control is the extinction at the last point. That is unbiased at any rate above zero, and a smooth
// medium leaves little residual, and so little noise. A rate that is too low can make weights negative.
//
// A `Visitor` has `transmittance`, SCATTERS, and if that is set also
//   void emit(float3 radiance);
//   void add_candidate(float t, const Scatterer& weighted, const VolumeStack&);
#pragma once

#include "bvh/boundary.cuh"
#include "film/roles.cuh"
#include "film/pass_weights.cuh"
#include "geometry/hit.cuh"
#include "integrator/ray.cuh"
#include "light/linking.cuh"
#include "volume/evaluate.cuh"
#include "volume/majorant.cuh"
#include "volume/stack.cuh"

constexpr uint MAX_BOUNDARIES = 1024;
// After so many points the rate falls with each, which bounds the work.
constexpr uint FULL_RATE_POINTS = 1024;
constexpr float EASING = 0.03f;
constexpr float FAINT = 0.04f;  // the transmittance at which a roulette starts
// Points at which a uniform stretch offers to scatter. Only nearby lights make one place better than another.
DEVICE uint uniform_points() { return HAS_POINT_LAMPS || HAS_SPOT_LAMPS || HAS_AREA_LAMPS || HAS_EMITTERS ? 8 : 1; }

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
  const Traversal traversal = trace_boundary(origin, direction, from, to, time, stack);
  const Hit& hit = traversal.hit;
  if (hit.primitive == NONE) return to;
  const ShadingPoint point =
      point_on_primitive(primitive_at(hit.primitive), traversal.hit_instance, hit, -direction, 0, 0, 0, time);
  cross(find_volume(traversal.hit_instance, traversal.hit_material), point.flags & POINT_BACKFACING);
  return hit.t;
}

DEVICE VolumeStack outside_all_objects() {
  return VolumeStack::holding(HAS_WORLD_VOLUME ? globals.world_volume : NONE);
}

// A point is in the volumes that a ray from it leaves without having entered them.
DEVICE VolumeStack volumes_around(float3 position, float time, TraversalStack& stack) {
  VolumeStack around = outside_all_objects(), entered = VolumeStack::holding(NONE);
  float t = 0;
  NO_UNROLL for (uint i = 0; i < MAX_BOUNDARIES && t < FLOAT_MAX; i++)
    t = next_boundary(position, {0, 0, 1}, t, FLOAT_MAX, time, stack, [&](uint volume, bool leaving) {
      if (!leaving) entered.cross(volume, false);
      else if (!entered.replace(volume, NONE)) around.cross(volume, false);
    });
  return around;
}

// The part of a ray between two boundaries.
struct Stretch {
  float from, to;
  VolumeStack volumes;
  uint varying;    // a bit for each of those
  Medium uniform;  // the others together
};

struct March {
  float3 origin, direction;  // of unit length
  uint flags, bounces;
  Random random;
  float offset, pick;  // place the points, and choose among scatterers
  bool met_volume = false, met_varying = false;
  TIME_MEMBER;
  uint receiver = NONE;  // the link set of the ray's origin, or NONE if all that emits is seen
  const ShadowRay* shadow = nullptr;
  float majorant_depth = 0;  // for its pass
  uint light_group = 0;      // of the last volume that was found to emit

  // `open` says that the ray leaves the scene, where only the world's volume can be. As in Cycles, the camera's far
  // clipping distance does not end that.
  template <class Visitor>
  DEVICE void run(float from, float to, bool open, VolumeStack& volumes, TraversalStack& stack, Visitor& visitor) {
    uint boundaries = 0;
    const auto goes_on = [&] { return boundaries < MAX_BOUNDARIES && from < to && !is_zero(visitor.transmittance); };
    while (goes_on()) {
      // Each lane goes on to its next varying stretch, so that the lanes of a warp track those together.
      Stretch stretch = {0, 0, volumes, 0, {}};
      NO_UNROLL for (; goes_on() && !stretch.varying; boundaries++) {
        stretch.volumes = volumes;
        const float end = next_boundary(origin, direction, from, to, time, stack,
                                        [&](uint volume, bool leaving) { volumes.cross(volume, leaving); });
        const bool leaves = open && end == to;
        if (leaves) volumes = stretch.volumes = outside_all_objects();
        stretch.from = from;
        stretch.to = !HAS_WORLD_VOLUME ? end : leaves ? WORLD_EXTENT : min(end, float(WORLD_EXTENT));
        if (!stretch.volumes.empty() && (!HAS_WORLD_VOLUME || from < WORLD_EXTENT)) enter(stretch, visitor);
        from = end;
      }
      if (HAS_VARYING_VOLUMES && stretch.varying) track(stretch, visitor);
    }
  }

 private:
  DEVICE Medium medium_of(uint volume, float t) {
    Medium medium = medium_at(volume, origin + direction * t, direction, t, flags, bounces, pick AND_TIME(time));
#if MAY_HAVE_LINKING
    if (const uint instance = read_only(globals.volumes[volume].instance); HAS_LINKING && instance != NONE) {
      medium.chosen.receiver_set = receiver_set(instance);
      if (receiver != NONE && !lights_receiver(emitter_rules(instance), receiver)) medium.emission = splat(0);
    }
#endif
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
    if (HAS_LINKING && shadow && record.instance != NONE && !blocks_light(record.instance, *shadow)) return false;
    return read_only(record.visibility) & ray_kind(flags);
  }

  // Fills in the stretch's media, and crosses it unless one of them varies.
  template <class Visitor>
  DEVICE void enter(Stretch& stretch, Visitor& visitor) {
    auto& [from, to, volumes, varying, uniform] = stretch;
    met_volume = true;
    uniform = {random.next()};
    NO_UNROLL for (uint i = 0; i < VOLUME_DEPTH; i++) {
      const uint volume = volumes.at(i);
      if (volume == NONE || !meets(volume)) continue;
      if (HAS_VARYING_VOLUMES && read_only(globals.volumes[volume].majorants) != NONE) varying |= 1u << i;
      else uniform.add(medium_of(volume, from));
    }
    if (HAS_VOLUME_PASSES) majorant_depth += largest(uniform.extinction) * (to - from);
    if (HAS_VARYING_VOLUMES && varying) return;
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
    NO_UNROLL for (uint i = 0; i < uniform_points(); i++) {
      const float covered = span * (i + offset) / uniform_points(), depth = rate * covered;
      const float t = min(depth < 1e-2f ? covered * (1 + depth / 2) : -logf(1 - depth) / rate, length);
      const float3 reached = exponential(medium.extinction * -t);
      const float density = uniform_points() * dot(probabilities, reached / reach);
      visitor.add_candidate(from + t, scatterer.times(visitor.transmittance * reached / density), volumes);
    }
  }

  template <class Visitor>
  DEVICE void track(const Stretch& stretch, Visitor& visitor) {
    const auto& [from, to, volumes, varying, uniform] = stretch;
    float t = from;
    met_varying = true;
    const bool uniform_shows = Visitor::SCATTERS && (uniform.scattering > 0 || !is_zero(uniform.emission));
    const float least_rate = uniform_shows ? OVERSAMPLING * max(largest(uniform.extinction), 1 / (to - t)) : 0;
    float3 control = {};
    // `ahead` is the way to the next point, in units of 1 / rate. The first point only sets the control.
    float ahead = 0, leaf_rate = 0, control_rate = 0, until = t;
    uint occupied = 0;
    for (uint points = 0;; points++) {
      const float easing = quick_exp(-EASING * (max(points, FULL_RATE_POINTS) - FULL_RATE_POINTS));
      float rate = max(leaf_rate, control_rate) * easing;
      // Leaves are crossed in a loop of their own, so that the lanes of a warp run their graphs together.
      while (t < to && !(rate * (until - t) > ahead)) {
        ahead -= rate * (until - t);
        visitor.transmittance *= exponential((uniform.extinction + control) * (t - until));
        t = until;
        until = to;
        leaf_rate = least_rate;
        occupied = 0;
        NO_UNROLL for (uint rest = t < to ? varying : 0; rest; rest &= rest - 1) {
          const uint i = highest_bit(rest & -rest);
          const float bound = majorant_at(globals.volumes[volumes.at(i)], origin, direction, time, t, until);
          occupied |= uint(bound > 0) << i;
          leaf_rate += bound;
        }
        if (HAS_VOLUME_PASSES) majorant_depth += (leaf_rate - least_rate) * (until - t) / OVERSAMPLING;
        if (!occupied) control = splat(control_rate = 0);
        rate = max(leaf_rate, control_rate) * easing;
      }
      if (!(t < to)) return;
      visitor.transmittance *= exponential((uniform.extinction + control) * (-ahead / rate));
      t += ahead / rate;

      Medium medium = {random.next()};
      NO_UNROLL for (uint rest = occupied; rest; rest ^= 1u << highest_bit(rest))
        medium.add(medium_of(volumes.at(highest_bit(rest)), t));
      const float3 extinction = medium.extinction;
      ahead = -logf(1 - (points ? random.next() : offset));
      if (points) {
        if constexpr (Visitor::SCATTERS) {
          // A point stands for a length whose mean is 1 / rate. Tying that to the next gap makes the sum telescope.
          medium.add(uniform);
          const float3 weight = visitor.transmittance * attenuated_length(medium.extinction, ahead / rate) *
                                (1 + medium.extinction / rate);
          visitor.emit(weight * medium.emission);
          if (medium.scattering > 0) visitor.add_candidate(t, medium.scatterer().times(weight), volumes);
        }
        visitor.transmittance *= 1 - (extinction - control) / rate;
      }
      const float3 carried = absolute(visitor.transmittance);
      if (largest(carried) < FAINT) {
        visitor.transmittance *= random.next() < 0.5f ? 2.0f : 0.0f;
        if (is_zero(visitor.transmittance)) return;
      }
      control = extinction;
      control_rate = OVERSAMPLING * largest(extinction * carried) / largest(carried);
    }
  }
};
