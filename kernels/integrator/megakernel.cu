// The megakernel scheduler: each lane carries a path through all stages, and starts another when it ends. A hit that
// branches is saved, and shaded again for each further branch.
#include "integrator/shade.cuh"
#include "integrator/shadow.cuh"
#include "integrator/start.cuh"
#include "integrator/subsurface.cuh"
#include "integrator/trace.cuh"
#include "generated/volumes.cuh"

DEVICE_CALL void trace_shadow(Shadow shadow, TraversalStack& stack) {
  ShadowFilter filter;
  Traversal traversal;
  filter.start(shadow, traversal);
  traversal.run(stack, filter);
  if (traversal.hit.primitive != NONE) return;
#if HAS_VOLUMES
  filter.transmittance *= volume_transmittance(shadow, stack);
#endif
  deposit_shadow(shadow, filter.transmittance);
}

// A ray with what it hit.
struct Leg {
  Ray ray;
  PathState path;
  Hit hit;
  uint instance, material;
};

struct Lane {
  TraversalStack& stack;
  Ray ray;
  PathState path;
  Dive dived;
  bool alive;
  uint branch, branches;

  DEVICE bool gathers() const { return !HAS_BRANCHING || branch == 0; }
  DEVICE void fan_out(uint count) { branches = count; }
  DEVICE bool wants(uint number) const { return !HAS_BRANCHING || number == branch; }
  DEVICE void cast(const Shadow& shadow) const { trace_shadow(shadow, stack); }

  DEVICE void go_on(const Ray& next_ray, const PathState& next) {
    ray = next_ray;
    path = next;
    alive = true;
  }

  DEVICE void dive(const Ray& next_ray, const PathState& next, const Dive& into) {
    go_on(next_ray, next);
    dived = into;
  }

  DEVICE Leg trace() const {
    Leg leg = {ray, path};
    Traversal traversal;
    if (HAS_SUBSURFACE && ray.flags & RAY_SUBSURFACE) {
      Diver diver;
      diver.start(dived, ray, path, traversal);
      do traversal.run(stack, diver);
      while (diver.advance(traversal));
      leg.instance = dived.instance;
      leg.material = diver.emerge(traversal, leg.ray, leg.path, leg.hit);
      return leg;
    }
    PathFilter filter;
    filter.start(ray, path_time(path), traversal);
    traversal.run(stack, filter);
    return {ray, path, traversal.hit, traversal.hit_instance, traversal.hit_material};
  }

  DEVICE void advance(Leg leg, uint number) {
    alive = false;
    branch = number;
    branches = 1;
#if HAS_VOLUMES
    if (!(leg.ray.flags & RAY_SUBSURFACE)) travel(leg.ray, leg.path, leg.hit, leg.material, stack, *this);
#endif
    if (leg.material != PATH_ENDED) shade(leg.ray, leg.path, leg.hit, leg.instance, leg.material, *this);
  }
};

KERNEL megakernel(Batch* batch) {
  WorkDealer<128> dealer;
  TraversalStack stack;
  Lane lane = {stack};
  Leg trunk;
  uint next_branch = 0, branches = 0;
  while (true) {
    const bool replay = HAS_BRANCHING && !lane.alive && next_branch < branches;
    if (!dealer.drained) {
      const uint dealt = dealer.deal(&batch->started, batch->paths, !lane.alive && !replay);
      if (dealt != NONE) start_state(*batch, dealt, lane.ray, lane.path);
      lane.alive |= dealt != NONE;
    }
    if (!warp_ballot(lane.alive || replay)) return;
    if (!lane.alive && !replay) continue;

    const Leg leg = replay ? trunk : lane.trace();
    const bool fresh_trunk = !replay && is_trunk(leg.ray, leg.path);
    if (fresh_trunk) trunk = leg;
    lane.advance(leg, replay ? next_branch++ : 0);
    if (fresh_trunk) {
      next_branch = 1;
      branches = lane.branches;
    }
  }
}
