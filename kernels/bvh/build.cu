// The module that prepares geometry. It is the same for every scene.
#define SLICED_LAUNCHES 1
#include "bvh/collapse.cuh"
#include "bvh/leaves.cuh"
#include "bvh/orient.cuh"
#include "bvh/refit.cuh"
#include "bvh/sort.cuh"
#include "geometry/normals.cuh"
#include "geometry/pack.cuh"
#include "geometry/palette.cuh"
#include "geometry/probes.cuh"
#include "geometry/tangents.cuh"
#include "texture/bounds.cuh"
