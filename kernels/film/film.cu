// The module that works on whole films. It is the same for every scene.
#include "film/adaptive.cuh"
#include "film/average.cuh"
