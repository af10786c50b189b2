// The Render Time pass: the milliseconds that threads spend on each pixel. Without it, all this compiles to nothing.
#pragma once

#include "film/passes.cuh"

struct Stopwatch {
  uint started;

  DEVICE static Stopwatch start() { return {HAS_RENDER_TIME ? clock_nanoseconds() : 0}; }
  DEVICE uint nanoseconds() const { return HAS_RENDER_TIME ? clock_nanoseconds() - started : 0; }

  DEVICE void charge_pixel(uint pixel) const {
    if (HAS_RENDER_TIME) add_to_pass(PASS_RENDER_TIME, pixel, 1e-6f * nanoseconds());
  }
};

// `material` may also be a mark for a path that hit nothing.
DEVICE void charge_material(uint material, uint nanoseconds) {
  if (HAS_RENDER_TIME && globals.ids.shading_times && material < globals.material_count)
    reduce_add(globals.ids.shading_times + material * TIME_SLOTS + thread_in_block() % TIME_SLOTS, uint64(nanoseconds));
}
