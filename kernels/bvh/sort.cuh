// A stable radix sort of 64-bit keys, least significant digit first (Merrill and Grimshaw 2011). A pass counts the
// digits in each tile of keys, turns the counts into places, and moves the keys there. A block is one warp.
#pragma once

#include "util/parallel.cuh"

constexpr uint DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;

DEVICE uint digit_of(uint64 key, uint shift) { return uint(key >> shift) % DIGITS; }

// `counts` has a row for each digit, and in it a column for each tile.
KERNEL count_digits(uint count, uint tile_size, uint shift, const uint64* keys, uint* counts) {
  SHARED uint in_tile[DIGITS];
  const uint tiles = (count + tile_size - 1) / tile_size;
  for (const uint lane : grid_range(tiles * WARP_SIZE)) {
    const uint tile = lane / WARP_SIZE, first = tile * tile_size;
    for (const uint digit : block_range(DIGITS)) in_tile[digit] = 0;
    block_barrier();
    for (const uint i : block_range(min(tile_size, count - first)))
      atomic_add(&in_tile[digit_of(keys[first + i], shift)], 1);
    block_barrier();
    for (const uint digit : block_range(DIGITS)) counts[digit * tiles + tile] = in_tile[digit];
  }
}

// With scan_runs, gives for each count the sum of those before it. A thread takes a run of them.
KERNEL sum_runs(uint count, uint run_size, const uint* counts, uint* sums) {
  for (const uint run : grid_range((count + run_size - 1) / run_size)) {
    uint sum = 0;
    for (uint i = run * run_size; i < min(count, (run + 1) * run_size); i++) sum += counts[i];
    sums[run] = sum;
  }
}

KERNEL scan_runs(uint count, uint run_size, const uint* sums, const uint* counts, uint* places) {
  for (const uint run : grid_range((count + run_size - 1) / run_size)) {
    uint sum = 0;
    for (uint earlier = 0; earlier < run; earlier++) sum += sums[earlier];
    for (uint i = run * run_size; i < min(count, (run + 1) * run_size); i++) {
      places[i] = sum;
      sum += read_only(counts[i]);
    }
  }
}

// Those of `lanes` that hold the same digit as this one. Every lane must call it.
DEVICE uint lanes_with(uint digit, uint lanes) {
  UNROLL for (uint bit = 0; WARP_SIZE > 1 && bit < DIGIT_BITS; bit++) {
    const bool set = digit >> bit & 1;
    const uint with_bit = warp_ballot(set);
    lanes &= set ? with_bit : ~with_bit;
  }
  return lanes;
}

// `order` has the place at which each key began. The first pass does not read it.
KERNEL move_keys(uint count, uint tile_size, uint shift, const uint* places, const uint64* keys, const uint* order,
                 uint64* next_keys, uint* next_order) {
  SHARED uint next_places[DIGITS];
  CHECK(block_size() == WARP_SIZE);
  const uint tiles = (count + tile_size - 1) / tile_size;
  for (const uint lane : grid_range(tiles * WARP_SIZE)) {
    const uint tile = lane / WARP_SIZE, end = min(count, (tile + 1) * tile_size);
    for (const uint digit : block_range(DIGITS)) next_places[digit] = places[digit * tiles + tile];
    block_barrier();
    for (uint first = tile * tile_size; first < end; first += WARP_SIZE) {
      const uint i = first + lane_index();
      const uint64 key = i < end ? keys[i] : 0;
      const uint origin = i < end && shift ? order[i] : i;
      const uint digit = digit_of(key, shift), peers = lanes_with(digit, warp_ballot(i < end));
      const uint rank = rank_in(peers), place = next_places[digit] + rank;
      block_barrier();
      if (i < end) {
        if (rank == 0) next_places[digit] = place + count_bits(peers);
        next_keys[CHECKED_INDEX(place, count)] = key;
        next_order[CHECKED_INDEX(place, count)] = origin;
      }
      block_barrier();
    }
  }
}
