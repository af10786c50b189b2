// What the tree of learnt splitting tells hits apart by, beside their position.
#pragma once

#include "util/math.cuh"

// These take the place of a normal, since a hit is split before its primitive is read.
DEVICE float3 hit_traits(uint bounces_before, uint material) { return make_float3(!bounces_before, material, 0); }
