// Sums the log of a training pass into the histograms of a tree's cells, and clears it.
#include "guiding/field.cuh"
#include "util/frame.cuh"
#include "util/parallel.cuh"

// A bounce counts in so many places around it, within the size of its cell. Rare light then reaches the neighbours too.
constexpr uint SPLATS = 4;

// In [-1, 1) along each axis, by the additive recurrence of the root of x^4 = x + 1.
DEVICE float3 splat_offset(uint step) {
  return make_float3(int(step * 0xd1b54a33u), int(step * 0xabc98389u), int(step * 0x8cb92ba7u)) * 0x1p-31f;
}

// The density of least variance goes with the root of the light's mean square (Rath et al. 2020), so squares are
// summed. `scale` brings the light of a typical path near 1. `counts` gets each cell's splats.
KERNEL sum_log(uint paths, LoggedBounce* log, const GuideNode* nodes, const float3* extents, float scale,
               uint64* histograms, uint* counts) {
  for (const uint path : grid_range(paths)) {
    float light = 0;
    NO_UNROLL for (uint bounce = LOGGED_BOUNCES; bounce--;) {
      const LoggedBounce entry = log[path * LOGGED_BOUNCES + bounce];
      log[path * LOGGED_BOUNCES + bounce] = {};
      light += entry.light * (scale / FIXED_ONE);
      if (!(entry.density > 0)) continue;
      const float3 extent = extents[guide_cell(nodes, entry.position, entry.normal)];
      const uint bin = direction_bin(unpack_direction(entry.direction));
      const uint64 amount = uint64(min(square(light) * entry.density, 0x1p24f) * FIXED_ONE);
      NO_UNROLL for (uint splat = 0; splat < SPLATS; splat++) {
        const float3 place = entry.position + extent * splat_offset(entry.direction + splat);
        const uint cell = guide_cell(nodes, place, entry.normal);
        if (amount) atomic_add(&histograms[cell * GUIDE_SIDE * GUIDE_SIDE + bin], amount);
        atomic_add(&counts[cell], 1);
      }
    }
  }
}
