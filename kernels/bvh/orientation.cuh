// A node over hair may have its boxes along the strands (Woop et al. 2014), where upright ones would be mostly empty.
// Their axis rides in the low half of the node's `scale_z`, which is zero if they are upright.
#pragma once

#include "util/frame.cuh"

constexpr uint AXIS_BITS = 0xffff;

DEVICE uint node_axis(const BvhNode& node) { return as_uint(node.scale_z) & AXIS_BITS; }

// The stereographic map of the upper hemisphere, in 255 steps a side. Never zero.
DEVICE uint pack_axis(float3 axis) {
  axis = axis / largest(absolute(axis));
  axis = axis * (copysignf(127.0f, axis.z) / (length(axis) + fabsf(axis.z)));
  return uint(axis.x + 128.5f) | uint(axis.y + 128.5f) << 8;
}

// The reflection that swaps an axis with -z, in a third of the instructions of a frame.
struct AxisMirror {
  float3 normal;
  float factor;

  DEVICE explicit AxisMirror(uint bits) {
    const auto byte = [&](uint weights) {
      return as_float(add_weighted_bytes(as_uint(0x1p23f), weights, bits, false)) - (0x1p23f + 128);
    };
    normal = {byte(1), byte(1 << 16), 127};
    factor = 2 / length_squared(normal);
  }

  DEVICE float3 operator()(float3 x) const { return x - normal * (dot(x, normal) * factor); }
};
