// Keeps a few dear items from holding up a warp of cheap ones.
#pragma once

#include "general/rows.cuh"

constexpr uint LARGEST_BLOCK = WARP_SIZE == 1 ? 1 : 1024;

// Calls work(item) for this thread's share of [0, count). A warp puts the items for which is_dear(item) holds aside,
// until it has one for each lane.
template <class IsDear, class Work>
DEVICE void for_each_regrouped(uint count, IsDear is_dear, Work work) {
  SHARED uint put_aside[2 * LARGEST_BLOCK];
  uint* const aside = put_aside + 2 * (thread_in_block() - lane_index());
  const Range share = grid_range(count);
  for (uint next = share.first, waiting = 0;;) {
    uint item = NONE;
    if (waiting < WARP_SIZE && warp_ballot(next < share.limit)) {
      const bool dear = next < share.limit && is_dear(next);
      const uint dear_lanes = warp_ballot(dear);
      if (dear) aside[waiting + rank_in(dear_lanes)] = next;
      else if (next < share.limit) item = next;
      waiting += count_bits(dear_lanes);
      next += share.step;
    } else if (waiting) {
      const uint taken = min(waiting, WARP_SIZE);
      waiting -= taken;
      if (lane_index() < taken) item = aside[waiting + lane_index()];
    } else {
      return;
    }
    if (item != NONE) work(item);
    warp_barrier();
  }
}
