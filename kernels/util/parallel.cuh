// Ways to share work among threads.
#pragma once

#include "util/math.cuh"

struct Range {
  struct Iterator {
    uint index, step;
    DEVICE uint operator*() const { return index; }
    DEVICE void operator++() { index += step; }
    DEVICE bool operator!=(uint end) const { return index < end; }
  };
  uint first, limit, step;
  DEVICE Iterator begin() const { return {first, step}; }
  DEVICE uint end() const { return limit; }
};

#if SLICED_LAUNCHES && defined(__CUDACC__)
// The host runs a large grid in several launches, each over the items from x to y. So all kernels of such a module must
// take their work from grid_range.
extern "C" {
GLOBAL uint2 grid_slice = {0, ~0u};
}

DEVICE Range grid_range(uint count) {
  const uint thread = block_index() * block_size() + thread_in_block();
  return {thread + grid_slice.x, min(count, grid_slice.y), block_count() * block_size()};
}
#else
// This thread's share of [0, count): interleaved on the GPU, for coalescing; in one piece on the host, for its caches.
DEVICE Range grid_range(uint count) {
  if (WARP_SIZE > 1) return {block_index() * block_size() + thread_in_block(), count, block_count() * block_size()};
  const uint64 threads = block_count();
  return {uint(count * uint64(block_index()) / threads), uint(count * uint64(block_index() + 1) / threads), 1};
}
#endif

DEVICE Range block_range(uint count) { return {thread_in_block(), count, block_size()}; }

DEVICE uint lane_index() { return thread_in_block() % WARP_SIZE; }
DEVICE uint rank_in(uint lanes) { return count_bits(lanes & ((1u << lane_index()) - 1)); }

struct Deadline {
  uint kilocycles;
  DEVICE static Deadline after(uint kilocycles) { return {clock_kilocycles() + kilocycles}; }
  DEVICE bool passed() const { return int(clock_kilocycles() - kilocycles) >= 0; }
};

struct NoDeadline {
  DEVICE bool passed() const { return false; }
};

// Deals the items [0, count) to the idle lanes of persistent warps. A warp draws CHUNK items at a time from the
// shared cursor, so that its lanes work on neighbours and seldom wait for an atomic.
template <uint CHUNK>
struct WarpWorkQueue {
  static_assert(CHUNK >= WARP_SIZE);
  uint next = 0, limit = 0;
  bool drained = false;

  // Returns an item, or NONE. Every lane must call it. Past the deadline only a warp's first chunk is drawn, and the
  // cursor shows where the next launch must go on.
  template <class Limit = NoDeadline>
  DEVICE uint fetch(uint* cursor, uint count, bool idle, Limit deadline = {}) {
    const uint lanes = warp_ballot(idle), rank = rank_in(lanes), wanted = count_bits(lanes);
    uint item = next + rank;
    next += wanted;
    if (next > limit) {
      uint first = 0;
      if (lane_index() == 0) first = limit && deadline.passed() ? count : atomic_add(cursor, CHUNK);
      first = warp_first_lane(first);
      if (item >= limit) item += first - limit;
      next += first - limit;
      limit = first + CHUNK;
    }
    drained = next >= count;
    return idle && item < count ? item : NONE;
  }
};
