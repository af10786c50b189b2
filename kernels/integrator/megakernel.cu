// The megakernel scheduler: each lane carries a path through all stages, and starts another when it ends. A hit that
// branches is saved, and shaded again for each further branch.
#include "film/render_time.cuh"
#include "integrator/clear_hits.cuh"
#include "integrator/shade.cuh"
#include "integrator/shadow.cuh"
#include "integrator/start.cuh"
#include "integrator/subsurface.cuh"
#include "generated/stages.cuh"

DEVICE_CALL void trace_shadow(Shadow shadow, TraversalStack& stack) {
  ShadowFilter filter;
  Traversal traversal;
  filter.start(shadow, traversal);
  traversal.run(stack, filter);
  if (traversal.hit.primitive != NONE) return;
#if MAY_HAVE_VOLUMES
  filter.transmittance *= volume_transmittance(shadow, stack);
#endif
  film_accumulate_shadow(shadow, filter.transmittance);
}

// A ray with what it hit.
struct PathSegment {
  Ray ray;
  PathState path;
  Hit hit;
  uint instance, material;
};

struct Lane {
  TraversalStack& stack;
#if MAY_HAVE_SHADOW_CAUSTICS
  LaneCaustics& caustics;  // apart, or the calls that take it would keep all of this out of registers
#endif
  Ray ray;
  PathState path;
  SubsurfaceEntry entered;
  bool alive;
  uint branch, branches;
  uint shadow_nanoseconds;  // which count for no material

  DEVICE bool is_first_branch() const { return !HAS_BRANCHING || branch == 0; }
  DEVICE void set_branch_count(uint count) { branches = count; }
  DEVICE bool runs_branch(uint number) const { return !HAS_BRANCHING || number == branch; }

  DEVICE void wait() const {}  // only the split scheduler gets paged textures

  DEVICE void push_shadow_ray(const Shadow& shadow) {
    const Stopwatch stopwatch = Stopwatch::start();
    trace_shadow(shadow, stack);
    shadow_nanoseconds += stopwatch.nanoseconds();
  }

  DEVICE void push_ray(const Ray& next_ray, const PathState& next) {
    ray = next_ray;
    path = next;
    alive = true;
  }

  DEVICE void push_subsurface(const Ray& next_ray, const PathState& next, const SubsurfaceEntry& into) {
    push_ray(next_ray, next);
    entered = into;
  }

  DEVICE bool take_caustic([[maybe_unused]] uint link, [[maybe_unused]] float2 u, [[maybe_unused]] Caustic& caustic) {
#if MAY_HAVE_SHADOW_CAUSTICS
    return caustics.take(link, u, caustic);
#else
    return false;
#endif
  }

  DEVICE PathSegment trace() const {
    PathSegment segment = {ray, path};
    Traversal traversal;
    if (HAS_SUBSURFACE && ray.flags & RAY_SUBSURFACE) {
      SubsurfaceWalk walk;
      walk.start(entered, ray, path, traversal);
      do traversal.run(stack, walk);
      while (walk.advance(traversal));
      segment.instance = entered.instance;
      segment.material = walk.exit_point(traversal, segment.ray, segment.path, segment.hit);
      return segment;
    }
    float distances[MAX_CLEAR_HITS];
    SkippingFilter filter = {{}, distances};
    filter.start(ray, path, traversal);
    do traversal.run(stack, filter);
    while (filter.has_skipped() && !filter.pass_clear_hits(segment.ray, segment.path, traversal));
    return {segment.ray, segment.path, traversal.hit, traversal.hit_instance, traversal.hit_material};
  }

  DEVICE void advance(PathSegment segment, uint number) {
    alive = false;
    branch = number;
    branches = 1;
#if MAY_HAVE_VOLUMES
    if (!(segment.ray.flags & RAY_SUBSURFACE))
      integrate_volume(segment.ray, segment.path, segment.hit, segment.material, stack, *this);
#endif
#if MAY_HAVE_SHADOW_CAUSTICS
    if (receives_caustics(segment.ray, segment.instance, segment.material))
      caustics.seek(segment.ray, segment.path, segment.hit, segment.instance);
#endif
    const Stopwatch stopwatch = Stopwatch::start();
    shadow_nanoseconds = 0;
    if (segment.material != PATH_ENDED)
      shade(segment.ray, segment.path, segment.hit, segment.instance, segment.material, *this);
    charge_material(segment.material, stopwatch.nanoseconds() - shadow_nanoseconds);
  }
};

KERNEL megakernel(Batch* batch, uint kilocycles) {
  SHARED Deadline deadline;  // which spares each lane a register
  if (thread_in_block() == 0) deadline = Deadline::after(kilocycles);
  block_barrier();
  WarpWorkQueue<128> work;
  TraversalStack stack;
#if MAY_HAVE_SHADOW_CAUSTICS
  LaneCaustics caustics;
  Lane lane = {stack, caustics};
#else
  Lane lane = {stack};
#endif
  PathSegment root;
  uint next_branch = 0, branches = 0;
  while (true) {
    const bool replay = HAS_BRANCHING && !lane.alive && next_branch < branches;
    if (!work.drained) {
      const uint fetched = work.fetch(&batch->started, batch->paths, !lane.alive && !replay, deadline);
      if (fetched != NONE) start_state(*batch, fetched, lane.ray, lane.path);
      lane.alive |= fetched != NONE;
    }
    if (!warp_ballot(lane.alive || replay)) return;
    if (!lane.alive && !replay) continue;

    const Stopwatch stopwatch = Stopwatch::start();
    const PathSegment segment = replay ? root : lane.trace();
    const bool fresh_root = !replay && is_branch_root(segment.ray);
    if (fresh_root) root = segment;
    lane.advance(segment, replay ? next_branch++ : 0);
    stopwatch.charge_pixel(segment.path.pixel);
    if (fresh_root) {
      next_branch = 1;
      branches = lane.branches;
    }
  }
}
