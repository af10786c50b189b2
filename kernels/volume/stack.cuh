// The volumes around a point. A volume is a material inside one instance, or the world's.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

// The table is ordered by instance and material, so the world's volume is the last.
DEVICE uint find_volume(uint instance, uint material) {
  return last_not_above(globals.volume_count, uint64(instance) << 32 | material, [](uint i) {
    return uint64(read_only(globals.volumes[i].instance)) << 32 | read_only(globals.volumes[i].material);
  });
}

#if MAY_HAVE_VOLUMES

// Its entries are in no order, and an unused one is NONE. The general kernels have room for more than VOLUME_DEPTH.
struct alignas(16) VolumeStack {
  uint entries[VOLUME_ROOM];

  DEVICE static VolumeStack holding(uint volume) {
    VolumeStack stack;
    UNROLL for (uint i = 0; i < VOLUME_ROOM; i++)
      stack.entries[i] = i ? NONE : volume;
    return stack;
  }

  // An index that is not a constant would drive the stack, and all that holds it, out of the registers.
  DEVICE uint at(uint index) const {
    uint entry = entries[0];
    UNROLL for (uint i = 1; i < VOLUME_ROOM; i++)
      entry = i == index ? entries[i] : entry;
    return entry;
  }

  DEVICE bool replace(uint old_entry, uint new_entry) {
    bool done = false;
    UNROLL for (uint i = 0; i < VOLUME_ROOM; i++) {
      const bool match = !done && i < VOLUME_DEPTH && entries[i] == old_entry;
      if (match) entries[i] = new_entry;
      done |= match;
    }
    return done;
  }

  // A full stack ignores further volumes.
  DEVICE void cross(uint volume, bool leaving) {
    if (!replace(volume, leaving ? NONE : volume) && !leaving) replace(NONE, volume);
  }

  DEVICE bool empty() const {
    uint all = NONE;
    UNROLL for (uint i = 0; i < VOLUME_ROOM; i++)
      all &= entries[i];
    return all == NONE;
  }
};

// In a new path's stack: what is around the camera has yet to be found.
constexpr uint VOLUMES_UNKNOWN = NONE - 1;

#endif
