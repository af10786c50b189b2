// How a hit's bounces are shared among its lobes.
#pragma once

#include "closure/surface.cuh"
#include "integrator/path.cuh"

constexpr uint LOBE_CLASSES = 4;

// The index into Branches::counts.
DEVICE uint lobe_class(const Lobe& lobe) {
  return is_subsurface(lobe) ? 3 : lobe.kind & RAY_DIFFUSE ? 0 : lobe.kind & RAY_TRANSMISSION ? 2 : 1;
}

// One of the `count` bounces off the lobes of a class, or with class NONE off all lobes.
struct Branch {
  uint lobes, index, count;
  float importance;

  DEVICE bool includes(const Lobe& lobe) const { return !HAS_BRANCHING || lobes == NONE || lobe_class(lobe) == lobes; }

  // Leaves `u` uniform again.
  DEVICE uint choose_lobe(const Surface& surface, float& u) const {
    uint chosen = 0;
    float rest = u * importance, start = 0;
    NO_UNROLL for (uint i = 0; i < surface.count && rest >= 0; i++) {
      if (!includes(surface.lobes[i])) continue;
      chosen = i;
      start = rest;
      rest -= surface.lobes[i].importance;
    }
    u = reuse_random(start, 0, surface.lobes[chosen].importance);
    return chosen;
  }
};

// Returns branch `number`, or past the last one a branch with no count, whose index says how far past.
DEVICE Branch find_branch(const Surface& surface, bool is_root, uint number) {
  if (!is_root) return {NONE, 0, 1, surface.importance};
  NO_UNROLL for (uint lobes = 0; lobes < LOBE_CLASSES; lobes++) {
    Branch branch = {lobes, number, globals.branches.counts[lobes], 0};
    NO_UNROLL for (uint i = 0; i < surface.count; i++)
      if (branch.includes(surface.lobes[i])) branch.importance += surface.lobes[i].importance;
    if (branch.importance == 0) continue;
    if (number < branch.count) return branch;
    number -= branch.count;
  }
  return {NONE, number, 0, 0};
}

DEVICE uint count_branches(const Surface& surface) { return NONE - find_branch(surface, true, NONE).index; }
