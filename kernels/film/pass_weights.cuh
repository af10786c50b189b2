// What a path or a shadow ray remembers for the passes. Without passes it is not stored, and reads as zero.
#pragma once

#include "film/pixel.cuh"
#include "integrator/path.cuh"

template <uint BITS>
DEVICE uint64 pack_shares(float3 shares) {
  const float3 steps = saturate(shares) * float((1u << BITS) - 1) + 0.5f;
  return uint(steps.x) | uint64(uint(steps.y)) << BITS | uint64(uint(steps.z)) << 2 * BITS;
}

template <uint BITS>
DEVICE float3 unpack_shares(uint64 packed) {
  constexpr uint MASK = (1u << BITS) - 1;
  return make_float3(uint(packed) & MASK, uint(packed >> BITS) & MASK, uint(packed >> 2 * BITS) & MASK) / float(MASK);
}

constexpr uint FEATURE_WEIGHT_BITS = 10, SHARE_BITS = 21;

#if MAY_HAVE_PATH_PASS_WEIGHTS
DEVICE PassWeights pass_weights_of(const PathState& path) {
  return HAS_PATH_PASS_WEIGHTS ? path.pass_weights : PassWeights{};
}
DEVICE void set_pass_weights(PathState& path, const PassWeights& pass_weights) { path.pass_weights = pass_weights; }
#else
DEVICE PassWeights pass_weights_of(const PathState&) { return {}; }
DEVICE void set_pass_weights(PathState&, const PassWeights&) {}
#endif

#if MAY_HAVE_SHADOW_PASS_WEIGHTS
DEVICE PassWeights pass_weights_of(const Shadow& shadow) {
  return HAS_SHADOW_PASS_WEIGHTS ? shadow.pass_weights : PassWeights{};
}
DEVICE void set_pass_weights(Shadow& shadow, const PassWeights& pass_weights) { shadow.pass_weights = pass_weights; }
#else
DEVICE PassWeights pass_weights_of(const Shadow&) { return {}; }
DEVICE void set_pass_weights(Shadow&, const PassWeights&) {}
#endif

DEVICE void set_pass_flag(PathState& path, uint flags, bool on = true) {
  PassWeights pass_weights = pass_weights_of(path);
  pass_weights.flags = on ? pass_weights.flags | flags : pass_weights.flags & ~flags;
  set_pass_weights(path, pass_weights);
}

// Some passes need rays of their own. Each batch is then run again for them, with the same random numbers.
DEVICE bool tracing_for(uint purpose) {
  const bool compiled = purpose == PURPOSE_OCCLUSION_PASS    ? HAS_OCCLUSION_PASS
                        : purpose == PURPOSE_ADDED_OCCLUSION ? HAS_ADDED_OCCLUSION
                                                             : HAS_SHADOW_CATCHER;
  return compiled && read_only(*globals.film.purpose) == purpose;
}

DEVICE bool tracing_for_occlusion() {
  return tracing_for(PURPOSE_OCCLUSION_PASS) || tracing_for(PURPOSE_ADDED_OCCLUSION);
}
DEVICE bool tracing_for_a_pass() { return tracing_for_occlusion() || tracing_for(PURPOSE_UNSHADOWED_CATCHER); }

// Whether what the path meets goes into the passes.
DEVICE bool is_recorded(const PathState& path) {
  return HAS_PATH_PASS_WEIGHTS && !(pass_weights_of(path).flags & PASS_FLAG_REPLAYED) && !tracing_for_a_pass();
}
