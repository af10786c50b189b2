// Adaptive sampling's bookkeeping: which pixels are still noisy, and how many samples each has.
#pragma once

#include "film/pixel.cuh"
#include "util/parallel.cuh"

// Cycles' measure: how far half of the samples are from all of them, against what the eye notices at that brightness.
KERNEL test_convergence(const Film* film, uint count, float exposure, float threshold, unsigned char* settled) {
  for (const uint place : grid_range(count)) {
    const uint index = pixel_index(*film, film->active[place]);
    const float3 first = xyz(film->sums[index]), second = xyz(film->sums[index + film->second_half]);
    const float scale = exposure / film->counts[index], brightness = sum(first + second) * scale;
    const float noticed = brightness < 1 ? safe_sqrt(brightness) : brightness;
    settled[index] = sum(absolute(first - second)) * scale < threshold * (1e-4f + noticed);
  }
}

// A pixel stays active until its eight neighbours have settled too.
KERNEL list_pixels(const Film* film, const unsigned char* settled, uint* count) {
  const uint width = film->region_width, height = film->region_height;
  for (const uint place : grid_range(width * height)) {
    const uint pixel = pixel_in_strips(*film, place);
    const uint x = (pixel & 0xffff) - film->region_x, y = (pixel >> 16) - film->region_y;
    bool done = true;
    for (uint row = max(y, 1u) - 1; row < min(y + 2, height); row++)
      for (uint column = max(x, 1u) - 1; column < min(x + 2, width); column++) done &= settled[row * width + column];
    if (!done) film->active[atomic_add(count, 1)] = pixel;
  }
}

KERNEL count_samples(const Film* film, uint first, uint count, uint samples) {
  for (const uint place : grid_range(count)) film->counts[pixel_index(*film, film->active[first + place])] += samples;
}
