// Owen-scrambled Sobol points, padded four dimensions at a time (Burley 2020, "Practical Hash-based Owen
// Scrambling"). The pixels of a tile take consecutive blocks of one sequence in Morton order, which makes their
// errors blue noise (Ahmed and Wonka 2020).
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

constexpr uint TILE_INDEX_BITS = 8;  // 16 x 16 pixels

DEVICE uint mix_bits(uint x) {
  x = (x ^ x >> 16) * 0x21f0aaadu;
  x = (x ^ x >> 15) * 0x735a2d97u;
  return x ^ x >> 15;
}

// Each bit is flipped by a hash of those below it (Vegdahl 2021, "Building a Better LK Hash").
DEVICE uint scramble_upwards(uint x, uint seed) {
  x ^= x * 0x3d20adeau;
  x = (x + seed) * (seed >> 16 | 1);
  x ^= x * 0x05526c56u;
  return x ^ x * 0x53a22864u;
}

DEVICE float unit_float(uint bits) { return as_float(0x3f800000u | bits >> 9) - BELOW_ONE; }  // never 0 or 1

struct SampleStream {
  uint first_index, tile_seed;

  DEVICE SampleStream(uint pixel, uint sample) {
#if HAS_BAKING
    if (globals.bake.seeds)
      pixel = globals.bake.seeds[(pixel >> 16 & globals.film.row_mask) * globals.film.width + (pixel & 0xffff)];
#endif
    uint morton = pixel & 0x000f000fu;
    morton = (morton | morton << 2) & 0x00330033u;
    morton = (morton | morton << 1) & 0x00550055u;
    morton = (morton | morton >> 15) & 0xffu;
    first_index = morton << globals.sampler.sample_bits | (sample & ((1u << BRANCH_SHIFT) - 1));
    tile_seed = mix_bits(pixel & 0x7ff0fff0u) + globals.sampler.seed + (sample >> BRANCH_SHIFT) * 0x7feb352du;
  }

  // The first two numbers are stratified best. Branches that differ in their `branch_bits` lowest bits take
  // consecutive points, and others independent ones.
  DEVICE float4 draw(uint set, uint branch = 0, uint branch_bits = 0) const {
    const uint seed = mix_bits(tile_seed + set * 0x9e3779b9u + (branch >> branch_bits) * 0x846ca68bu);
    const uint bits = globals.sampler.sample_bits + TILE_INDEX_BITS + branch_bits;
    uint index = first_index << branch_bits | (branch & ((1u << branch_bits) - 1));
    index = reverse_bits(scramble_upwards(reverse_bits(index), seed)) & (NONE >> (32 - bits));
    // The table has the points, bits reversed, for each value of each byte of the index.
    uint4 point = {};
    NO_UNROLL for (uint byte = 0; 8 * byte < bits; byte++, index >>= 8) {
      const uint4 part = read_only(globals.sampler.sobol[256 * byte + (index & 0xff)]);
      point = {point.x ^ part.x, point.y ^ part.y, point.z ^ part.z, point.w ^ part.w};
    }
    const auto finish = [&](uint value, uint salt) {
      const uint stirred = seed * salt;
      return unit_float(reverse_bits(scramble_upwards(value, stirred ^ stirred >> 15)));
    };
    return {finish(point.x, 0x85ebca6bu), finish(point.y, 0xc2b2ae35u), finish(point.z, 0x27d4eb2fu),
            finish(point.w, 0x165667b1u)};
  }
};

DEVICE uint branch_bits(uint count) {
  if (count < 2) return 0;
  return min(highest_bit(count - 1) + 1, 32 - TILE_INDEX_BITS - globals.sampler.sample_bits);
}

// What is left of `u` once it has chosen the interval that starts at `start`.
DEVICE float reuse_random(float u, float start, float width) { return clamp((u - start) / width, 0.0f, BELOW_ONE); }
