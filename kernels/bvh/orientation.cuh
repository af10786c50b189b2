// A node over hair may have its boxes along the strands (Woop et al. 2014), where upright ones would be mostly empty.
// Their axis rides in the low half of the node's `scale_z`, which is zero if they are upright.
#pragma once

#include "util/frame.cuh"

constexpr uint AXIS_BITS = 0xffff;

DEVICE uint node_axis(const BvhNode& node) { return as_uint(node.scale_z) & AXIS_BITS; }

// The upper half of the octahedral map, turned to fill a square of 255 steps a side. Never zero.
DEVICE uint pack_axis(float3 axis) {
  axis = axis * (copysignf(127.0f, axis.z) / sum(absolute(axis)));
  return uint(axis.x + axis.y + 128.5f) | uint(axis.x - axis.y + 128.5f) << 8;
}

DEVICE Frame axis_frame(uint bits) {
  const float u = as_float(0x4b000000u | (bits & 0xff)) - (0x1p23f + 128),
              v = as_float(0x4b000000u | bits >> 8) - (0x1p23f + 128);
  return frame_around(normalize(make_float3(u + v, u - v, 254 - fabsf(u + v) - fabsf(u - v))));
}
