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
    const bool blocked = traversal.hit.primitive != NONE;
    if (!HAS_VOLUMES) {
      if (!blocked) film_accumulate_shadow(load(shadows, index), transmittance);
      return;
    }
    // The volumes' kernel goes on from here, and needs the rule for blockers too.
    ShadowRay& shadow = queued(shadows, index);
    float3 radiance = shadow.radiance * transmittance;
    radiance.x = with_link_tag(radiance.x, link_tag(shadow.radiance.x));
    shadow.radiance = blocked ? splat(0) : radiance;
  }
};

KERNEL shadow(Shadow* shadows, PoolCounts* counts) {
  take_rows(counts->pool);
  trace_queue(ShadowQueue{{}, shadows}, &counts->shadowed, counts->shadows);
}
