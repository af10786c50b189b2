// How pixels are named and ordered. A pixel is x | y << 16, in the whole frame.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

// Adaptive sampling keeps two sums, and a path's pixel says in this bit to which it adds.
constexpr uint SECOND_HALF = 1u << 31;

// Row by row, within the region.
DEVICE uint pixel_index(const Film& film, uint pixel) {
  return CHECKED_INDEX(((pixel >> 16) - film.region_y) & film.row_mask, film.region_height) * film.region_width +
         CHECKED_INDEX((pixel & 0xffff) - film.region_x, film.region_width);
}

// Batches take the pixels in strips: neighbouring paths then begin alike.
DEVICE uint pixel_in_strips(const Film& film, uint place) {
  const uint bottom = place / (STRIP_ROWS * film.region_width) * STRIP_ROWS;
  const uint rows = min(STRIP_ROWS, film.region_height - bottom), in_strip = place - bottom * film.region_width;
  return (film.region_x + in_strip / rows) | (film.region_y + bottom + in_strip % rows) << 16;
}

// Splits a Sobol sequence so that each half is well stratified (Christensen et al. 2018, "Progressive Multi-Jittered
// Sample Sequences").
DEVICE uint pixel_with_half(uint pixel, uint sample) {
  return (pixel & ~SECOND_HALF) | count_bits(sample & 0xaaaaaaaau) << 31;
}
