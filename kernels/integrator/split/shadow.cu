// Traces the split scheduler's shadow queue.
#include "integrator/shadow.cuh"

struct ShadowQueue : ShadowFilter {
  Shadow* shadows;

  DEVICE void start(uint index, Traversal& traversal) { ShadowFilter::start(shadows[index], traversal); }

  DEVICE void finish(uint index, const Traversal& traversal) const {
    const bool blocked = traversal.hit.primitive != NONE;
    if (HAS_VOLUMES) shadows[index].radiance *= blocked ? splat(0) : transmittance;
    else if (!blocked) film_accumulate_shadow(shadows[index], transmittance);
  }
};

KERNEL shadow(Shadow* shadows, PoolCounts* counts) {
  trace_queue(ShadowQueue{{}, shadows}, &counts->shadowed, counts->shadows);
}
