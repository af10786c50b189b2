// The module that finishes the meshes of an export.
#define SLICED_LAUNCHES 1
#include "geometry/normals.cuh"
#include "subdivision/dice.cuh"
#include "subdivision/refine.cuh"
