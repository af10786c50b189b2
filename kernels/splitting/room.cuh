// Finds room in a pool for the hits that split. One that gets none is traced again in the next round, so the size of
// the pool changes no picture.
#pragma once

#include "splitting/choice.cuh"

// How full a pool may get with paths that have so many bits of lineage. Each bit has some room to itself, so the paths
// that have split most can always go on, and no pool can fill with paths that all wait.
DEVICE uint room_for_lineage(uint bits, uint capacity) {
  return capacity - (LINEAGE_BITS + 1 - bits) * max(capacity / 64, 1u << SPLIT_BITS);
}

// A place is for one path and the shadow rays of a plain hit. Each live path has one already.
DEVICE bool reserve_places(const HitSplit& split, const Path& path, uint capacity, PoolCounts* counts) {
  const uint wanted = (1u << widest_bits(split)) - 1;
  if (!wanted) return true;
  const uint bits = split.bounce_bits ? Lineage::of(path.sample).bits + split.bounce_bits : LINEAGE_BITS + 1;
  const uint most = room_for_lineage(bits, capacity), needed = counts->live + wanted;
  // One that could never fit does not ask, so the first to ask is served.
  return needed <= most && needed + atomic_add(&counts->extra_places, wanted) <= most;
}
