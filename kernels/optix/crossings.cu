// Finishes the shadow rays that OptiX has traced, by shading the transparent surfaces that they crossed.
#include "film/render_time.cuh"
#include "integrator/shadow.cuh"
#include "optix/query.cuh"

KERNEL shade_crossings(Shadow* shadows, const uint* outcomes, const ShadowCrossing* crossings,
                       const PoolCounts* counts) {
  for (const uint index : grid_range(counts->shadows)) {
    const Stopwatch stopwatch = Stopwatch::start();
    const uint outcome = outcomes[index];
    bool blocked = outcome == SHADOW_BLOCKED;
    ShadowFilter filter;
    Traversal traversal;
    filter.start(queued(shadows, index), traversal);
    if (HAS_TRANSPARENT_SHADOWS) {
      NO_UNROLL for (uint i = 0; !blocked && i < min(outcome, MAX_CROSSINGS); i++) {
        const ShadowCrossing at = crossings[index * MAX_CROSSINGS + i];
        blocked = filter.accepts(primitive_at(at.primitive), {at.t, at.u, at.v, at.primitive}, at.instance);
      }
      // Leaves and their like have mostly stopped the ray by now. The software tracer takes the rest from the start.
      if (!blocked && outcome == TOO_MANY_CROSSINGS) {
        TraversalStack stack;
        filter.start(queued(shadows, index), traversal);
        traversal.run(stack, filter);
        blocked = traversal.hit.primitive != NONE;
      }
    }
    if (HAS_RENDER_TIME) stopwatch.charge_pixel(filter.ray->pixel);
    finish_shadow(shadows, index, blocked, filter.transmittance);
  }
}
