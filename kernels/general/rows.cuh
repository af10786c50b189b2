// Where the general kernels keep the arrays whose sizes depend on the scene.
//
// The driver reserves a stack frame for every thread that the GPU could hold, which is four times as many as these
// kernels run. So each thread that does run has a row in a buffer instead. A warp's rows are interleaved.
#pragma once

#include "util/check.cuh"
#include "util/globals.cuh"
#include "util/parallel.cuh"

#if GENERAL

BLOCK_GLOBAL uint first_row_of_block;

// Each kernel that uses rows begins with this. The pools' kernels run side by side.
DEVICE void take_rows(uint pool) {
  CHECK((block_index() + 1) * block_size() <= globals.general.pool_rows);
  if (thread_in_block() == 0) first_row_of_block = pool * globals.general.pool_rows + block_index() * block_size();
  block_barrier();
}

// A section of this thread's row, which begins at word `first`.
template <class Piece>
struct RowSection {
  Piece* pieces;

  DEVICE static RowSection at(uint first) {
    const uint first_of_warp = first_row_of_block + thread_in_block() - lane_index();
    uint* words = globals.general.rows + (first_of_warp * globals.general.row_words + first * WARP_SIZE);
    return {reinterpret_cast<Piece*>(words) + lane_index()};
  }

  DEVICE Piece& operator[](uint index) const { return in_global_memory(pieces)[index * WARP_SIZE]; }

  template <class T>
  DEVICE T load(uint first) const {
    const RowSection from = {&(*this)[first]};
    Pieces<T> copy;
    UNROLL for (uint i = 0; i < sizeof(T) / sizeof(Piece); i++)
      copy.items[i] = from[i];
    return with_same_bytes<T>(copy);
  }

  template <class T>
  DEVICE void store(uint first, const T& value) const {
    const RowSection to = {&(*this)[first]};
    const Pieces<T> copy = with_same_bytes<Pieces<T>>(value);
    UNROLL for (uint i = 0; i < sizeof(T) / sizeof(Piece); i++)
      to[i] = copy.items[i];
  }

  template <class T>
  struct Pieces {
    Piece items[sizeof(T) / sizeof(Piece)];
  };
};

#else

DEVICE void take_rows(uint) {}

#endif

// A general kernel has a thread for each row, which takes several items. A loop over `items` begins with `has_item`,
// where the lanes that a queue's atomics have parted meet again.
DEVICE Range items(uint count) {
  return grid_range(GENERAL ? (count + block_size() - 1) / block_size() * block_size() : count);
}

DEVICE bool has_item(uint index, uint count) {
  if (GENERAL) warp_barrier();
  return !GENERAL || index < count;
}
