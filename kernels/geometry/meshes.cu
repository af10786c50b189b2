// The module that finishes the meshes of an export.
#include "geometry/normals.cuh"
#include "subdivision/dice.cuh"
#include "subdivision/refine.cuh"
