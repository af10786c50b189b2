// The module that runs graphs ahead of the render, to learn where the light, the volumes and displaced surfaces are.
#define SLICED_LAUNCHES 1
#include "geometry/displace.cuh"
#include "light/measure.cu"
#include "volume/evaluate.cuh"

KERNEL measure_volumes(uint count, const ProbeBox* boxes, float* peaks) {
  if (HAS_VARYING_VOLUMES) probe_volumes(count, boxes, peaks);
}
