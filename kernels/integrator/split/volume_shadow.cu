// Takes the split scheduler's shadow rays through volumes. The shadow kernel has blackened those that are blocked.
#include "film/render_time.cuh"
#include "integrator/split/regroup.cuh"
#include "integrator/volume_shadow.cuh"

KERNEL volume_shadow(const Shadow* shadows, const PoolCounts* counts) {
  take_rows(counts->pool);
  TraversalStack stack;
  const auto is_dear = [&](uint index) {
    const Shadow shadow = load_read_only(shadows, index);
    return !is_zero(shadow.radiance) && nears_varying_volume(shadow.origin, shadow.span, shadow_t_max(shadow));
  };
  for_each_regrouped(counts->shadows, is_dear, [&](uint index) {
    const Shadow shadow = load_read_only(shadows, index);
    const Stopwatch stopwatch = Stopwatch::start();
    if (!is_zero(shadow.radiance)) film_accumulate_shadow(shadow, volume_transmittance(shadow, stack));
    stopwatch.charge_pixel(shadow.pixel);
  });
}
