// A path's wavelength. Like its time, it follows from the pixel and the sample, so paths do not store it.
#pragma once

#include "closure/surface.cuh"
#include "film/pass_weights.cuh"

DEVICE void show_wavelength([[maybe_unused]] const Path& path, [[maybe_unused]] Surface& surface) {
#if HAS_DISPERSION
  surface.wavelength = SampleStream(path.pixel, path.sample & ((1u << BRANCH_SHIFT) - 1)).draw(SET_SHUTTER).x;
#endif
}

DEVICE void narrow_to_wavelength([[maybe_unused]] PathState& path, [[maybe_unused]] const Surface& surface) {
#if HAS_DISPERSION
  if (is_zero(surface.wavelength_color) || pass_weights_of(path).flags & PASS_FLAG_MONOCHROME) return;
  path.throughput *= surface.wavelength_color;
  set_pass_flag(path, PASS_FLAG_MONOCHROME);
#endif
}
