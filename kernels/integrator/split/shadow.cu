// Traces the split scheduler's shadow queue.
#include "film/render_time.cuh"
#include "integrator/shadow.cuh"

struct ShadowQueue : ShadowFilter {
  Shadow* shadows;
  Stopwatch stopwatch;

  DEVICE void start(uint index, Traversal& traversal) {
    stopwatch = Stopwatch::start();
    ShadowFilter::start(queued(shadows, index), traversal);
  }

  DEVICE void finish(uint index, const Traversal& traversal) const {
    if (HAS_RENDER_TIME) stopwatch.charge_pixel(ray->pixel);
    finish_shadow(shadows, index, traversal.hit.primitive != NONE, transmittance);
  }
};

KERNEL shadow(Shadow* shadows, PoolCounts* counts) {
  take_rows(counts->pool);
  trace_queue(ShadowQueue{{}, shadows}, &counts->shadowed, counts->shadows);
}
