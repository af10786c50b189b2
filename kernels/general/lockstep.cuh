// Keeps the lanes of a general kernel's warp together.
//
// The assembler lets lanes go on without those that are in a loop with an atomic, and they never meet again unless told
// to. With all features compiled in, many loops have one. Left alone, a scene with 80 lamps shades 30 times as slowly.
#pragma once

#include "util/globals.cuh"
#include "util/parallel.cuh"

// The lanes that make one together leave its `join` together. None of them may return in between.
struct Lockstep {
  uint lanes = GENERAL ? active_lanes() : 0;

  DEVICE void join() const {
    if (GENERAL) wait_for_lanes(lanes);
  }
};

// A general kernel's threads each take several items. A loop over these begins by asking `has_item`.
DEVICE Range lockstep_range(uint count) {
  return grid_range(GENERAL ? (count + WARP_SIZE - 1) / WARP_SIZE * WARP_SIZE : count);
}

DEVICE bool has_item(uint index, uint count) {
  if (GENERAL) wait_for_lanes(ALL_LANES);
  return !GENERAL || index < count;
}
