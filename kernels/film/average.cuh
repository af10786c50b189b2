// Turns sums of samples into a picture.
#pragma once

#include "util/parallel.cuh"

// `second_half` leads to the other half of the sums, or is 0. Runs of `sharers` pixels have one count of samples.
// The fourth sum is of transparency, and becomes alpha.
KERNEL average(uint pixels, const float4* sums, uint second_half, const uint* counts, uint sharers, float exposure,
               float4* picture) {
  for (const uint i : grid_range(pixels)) {
    const float4 first = sums[i], second = second_half ? sums[i + second_half] : float4{};
    const uint count = counts[i / sharers];
    const float3 color = (xyz(first) + xyz(second)) * (exposure / max(count, 1u));
    const float alpha = saturate(1 - (first.w + second.w) / max(count, 1u));
    picture[i] = count ? float4{color.x, color.y, color.z, alpha} : float4{};
  }
}
