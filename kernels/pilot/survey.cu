// The kernels that learn from the survey's log.
#include "guiding/photons.cuh"
#include "guiding/train.cuh"
