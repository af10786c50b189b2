// Keeps lanes together through a loop whose turns they take at different speeds.
#pragma once

#include "util/platform.cuh"

// The lanes that make one together must all make the same calls of it.
struct Lockstep {
  uint lanes = active_lanes();

  DEVICE bool any(bool vote) const { return any_lane(lanes, vote); }
  DEVICE void join() const { wait_for_lanes(lanes); }
};
