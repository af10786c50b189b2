// The module that runs graphs ahead of the render, to learn where the light, the volumes and displaced surfaces are.
#define SLICED_LAUNCHES 1
#include "geometry/displace.cuh"
#include "light/measure.cuh"
#include "volume/evaluate.cuh"

// One kernel does them all, since each kernel gets its own copy of the interpreter.
KERNEL measure(uint task, uint count, void* results, const void* inputs, const float3* positions) {
  take_rows(0);
  float* numbers = static_cast<float*>(results);
  if (HAS_EMITTERS && task == MEASURE_EMITTERS) measure_emitters(count, numbers);
  if (HAS_LAMP_GRAPHS && task == MEASURE_LAMPS) measure_lamps(count, numbers);
  if (HAS_WORLD_MAP && task == MEASURE_SUN_DISC) measure_disc(count, numbers);
  if (HAS_WORLD_MAP && task == MEASURE_WORLD) measure_world();
  if (HAS_VARYING_VOLUMES && task == MEASURE_VOLUMES)
    probe_volumes(count, static_cast<const ProbeBox*>(inputs), numbers);
  if (HAS_DISPLACEMENT && task == MEASURE_DISPLACEMENT)
    displace_points(count, static_cast<const uint4*>(inputs), positions, static_cast<float3*>(results));
}
