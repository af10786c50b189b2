// The module that prepares geometry. It is the same for every scene.
#include "bvh/collapse.cuh"
#include "bvh/leaves.cuh"
#include "bvh/sort.cuh"
#include "geometry/pack.cuh"
