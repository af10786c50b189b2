// What a path carries, and what its flags imply.
//
// The stages hand their results to an `Output`, which is the scheduler's:
//   bool is_first_branch();   false while a hit is replayed for one of its branches
//   void set_branch_count(uint count);
//   bool runs_branch(uint branch);
//   void push_ray(const Ray&, const PathState&);
//   void push_shadow_ray(const Shadow&);
//   void push_subsurface(const Ray&, const PathState&, SubsurfaceEntry);
//   bool take_caustic(uint link, float2 u, Caustic&);   for each sample of a caustic light on a receiver, in order
#pragma once

#include "camera/shutter.cuh"
#include "geometry/point.cuh"
#include "volume/stack.cuh"

// PathState and Shadow, whose members need the types above.
#include "generated/path_state.cuh"

DEVICE float path_time(const Path& path) { return shutter_time(path.pixel, path.sample); }

// In place of a hit's material: the path has ended, or it has only come as far as a lamp.
constexpr uint PATH_ENDED = NONE - 1, PATH_PAUSED = NONE - 2;

constexpr uint TRANSPARENT_DEPTH_BITS = ~(ONE_TRANSPARENT_BOUNCE - 1);

DEVICE uint count_transparent_bounce(uint flags) {
  flags += ONE_TRANSPARENT_BOUNCE;
  return transparent_depth(flags) >= globals.limits.transparent ? flags | RAY_LAST_SURFACE : flags;
}

// The counts of a branched path apply only to a camera ray.
DEVICE bool is_branch_root(const Ray& ray) { return HAS_BRANCHING && ray.flags & RAY_CAMERA && globals.branches.on; }

// Each vertex of a path draws these sets of four random numbers.
enum SampleSet : uint {
  SET_LIGHT = 1,
  SET_BOUNCE,
  SET_BRANCH,
  SET_DISTANCE,
  SET_VOLUME_LIGHT,
  SET_PHASE,
  SETS_A_VERTEX = 8
};
static_assert(SET_PHASE < SET_SHUTTER && SET_SHUTTER < SETS_A_VERTEX);
constexpr uint SET_FACETS = SET_BOUNCE + (1 << 16);  // of shadow caustics

DEVICE uint first_sample_set(const Ray& ray, const Path& path) {
  const uint vertex = 2 * (bounce_total(path.bounces) + transparent_depth(ray.flags));
  return (vertex + (HAS_SUBSURFACE && ray.flags & RAY_SUBSURFACE)) * SETS_A_VERTEX;
}
