// Lets a path's ray search past the hits that a mask proves clear, each of which would take a round of its own.
//
// The path is then left just as shading those hits would have left it. So a tracer may as well ignore the masks.
#pragma once

#include "bvh/opacity.cuh"
#include "integrator/roulette.cuh"
#include "integrator/trace.cuh"
#include "light/in_view.cuh"
#include "pilot/log.cuh"

constexpr uint MAX_CLEAR_HITS = 8;  // of one search. A further one counts as a hit, and is shaded

DEVICE_CALL bool meets_lamp(Ray ray, float t_max) {
  bool met = false;
  lamps_in_view(ray, t_max, [&](const Lamp&, const LampView&) { met = true; });
  return met;
}

struct SkippingFilter : PathFilter {
  float* distances;  // of the clear hits. They are kept apart, so that the rest can stay in registers
  unsigned char count, room;

  DEVICE void start(const Ray& ray, const Path& path, Traversal& traversal) {
    PathFilter::start(ray, path, traversal);
    count = room = 0;
    if (!HAS_CLEAR_SKIPPING || ray.flags & (RAY_LAST_SURFACE | RAY_WAITING | RAY_SUBSURFACE) || is_pilot()) return;
    // The first sample writes the depth of every surface that it sees.
    if (HAS_DATA_PASSES && ray.flags & RAY_SEES_FILM && !path.sample) return;
    const uint limit = globals.limits.transparent;
    room = min(limit - min(transparent_depth(ray.flags), limit), MAX_CLEAR_HITS);
  }

  DEVICE bool accepts(const Primitive& primitive, const Hit& hit, uint instance) {
    if (!HAS_CLEAR_SKIPPING || count == room || masked_opacity(primitive, hit) != OPACITY_CLEAR)
      return PathFilter::accepts(primitive, hit, instance);
    distances[CHECKED_INDEX(count++, MAX_CLEAR_HITS)] = hit.t;
    return false;
  }

  DEVICE bool has_skipped() const { return HAS_CLEAR_SKIPPING && count; }

  // Takes the path through the clear hits before the one that was found, where it may end. Lamps among them count as
  // bounces too, and in order: then this starts the search anew, to skip nothing, and returns false.
  DEVICE bool pass_clear_hits(Ray& ray, Path& path, Traversal& traversal) {
    uint passed = 0;
    float last = 0;
    NO_UNROLL for (uint i = 0; i < count; i++) {
      const float t = distances[i];
      bool counts = t < traversal.hit.t;  // and once, since a ray goes on from beyond it
      NO_UNROLL for (uint before = 0; before < i; before++)
        counts &= distances[before] != t;
      passed += counts;
      if (counts) last = max(last, t);
    }
    if ((HAS_POINT_LAMPS || HAS_SPOT_LAMPS || HAS_AREA_LAMPS) && passed && meets_lamp(ray, last)) {
      PathFilter::start(ray, path, traversal);
      count = room = 0;
      return false;
    }
    NO_UNROLL for (; passed && traversal.hit_material != PATH_ENDED; passed--) {
      const uint set = first_sample_set(ray, path) + SET_BOUNCE;
      settle_roulette(ray, path);
      ray.t_min = last;
      ray.flags = count_transparent_bounce(ray.flags);
      if (!survives_roulette(ray, path, [&] { return SampleStream(path.pixel, path.sample).draw(set).w; }))
        traversal.hit_material = PATH_ENDED;
    }
    return true;
  }
};
