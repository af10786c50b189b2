// Which of a camera ray's descendants a path is, under learnt splitting. It is the branch number in the path's sample.
#pragma once

#include "util/globals.cuh"

struct Lineage {
  uint splits;        // that lie behind it
  uint bits, number;  // it is `number` of the 2^bits paths that these would make, if all split alike

  DEVICE static Lineage of(uint sample) {
    const uint branch = sample >> BRANCH_SHIFT, node = (branch & (ONE_SPLIT - 1)) + 1, bits = highest_bit(node);
    return {branch / ONE_SPLIT, bits, node - (1u << bits)};
  }

  DEVICE Lineage child(uint more_bits, uint index) const {
    return {splits + 1, bits + more_bits, number << more_bits | index};
  }

  DEVICE uint in(uint sample) const {
    return (sample & ((1u << BRANCH_SHIFT) - 1)) | (splits * ONE_SPLIT + (1u << bits) + number - 1) << BRANCH_SHIFT;
  }

 private:
  static constexpr uint ONE_SPLIT = 2u << LINEAGE_BITS;
  static_assert((MAX_SPLITS + 1) * ONE_SPLIT <= 1u << (32 - BRANCH_SHIFT));
};
