// Gives a long triangle several leaves, each with the box of one fragment of it (Karras and Aila 2013, section 4).
// Cuts lie on the planes of the Morton grid, where the tree is likely to part.
#pragma once

#include "bvh/box.cuh"

struct Cut {
  uint axis;
  float place, weight;  // which halves with each level of the grid, and is 0 if no plane crosses the box

  // `cube` is the grid's corner and 1 / size.
  DEVICE Cut(const Box& box, float4 cube) : axis(0), place(0), weight(0) {
    for (uint along = 0; along < 3; along++) {
      const auto cell = [&](float3 x) { return uint(saturate(component(x - xyz(cube), along) * cube.w) * 0x1p20f); };
      const float3 inset = (box.high - box.low) * 0.03f;  // or a plane would cut again what it has just bounded
      const uint low = cell(box.low + inset), high = cell(box.high - inset);
      if (low == high || float(1u << highest_bit(low ^ high)) * 0x1p-20f <= weight) continue;
      const uint bit = highest_bit(low ^ high);
      axis = along;
      place = component(xyz(cube), along) + float(high >> bit << bit) * 0x1p-20f / cube.w;
      weight = float(1u << bit) * 0x1p-20f;
    }
  }
};

// Its fragments are in proportion to this. Only opaque triangles in world space have any.
DEVICE float need_of_cuts(const Primitive& triangle, float4 cube) {
  if (triangle.instance == NONE || triangle.triangle & CURVE_PRIMITIVE || triangle.tag & PRIMITIVE_TRANSPARENT_SHADOW)
    return 0;
  const Box box = Box().with(triangle.a).with(triangle.b).with(triangle.c);
  // Six times what the finest fragments would have. To cut a fuller one, such as a wall, only takes it deeper in the
  // tree.
  const float tolerated = 3 * sum(absolute(cross(triangle.b - triangle.a, triangle.c - triangle.a)));
  const float excess = (box.half_area() - tolerated) * cube.w * cube.w;
  return excess > 0 ? cbrtf(excess * Cut(box, cube).weight) : 0;
}

DEVICE uint fragment_count(const Primitive& triangle, const BuildInput& input) {
  return input.cut_rate ? uint(min(1 + need_of_cuts(triangle, input.cube) * input.cut_rate, float(MAX_FRAGMENTS))) : 1;
}

// Around the part of the triangle that is in the box and on one side of the cut. It errs outwards.
DEVICE Box clipped(const Primitive& triangle, const Box& box, const Cut& cut, bool upper) {
  Box part;
  const auto edge = [&](float3 from, float3 to) {
    const float start = component(from, cut.axis) - cut.place, end = component(to, cut.axis) - cut.place;
    if (upper ? start >= 0 : start <= 0) part = part.with(from);
    if ((start < 0) == (end < 0)) return;
    const float3 crossing = mix(from, to, start / (start - end)), error = 0x1p-20f * (absolute(from) + absolute(to));
    part = part.with(crossing - error).with(crossing + error);
  };
  edge(triangle.a, triangle.b), edge(triangle.b, triangle.c), edge(triangle.c, triangle.a);
  const float3 low = max(part.low, box.low), high = min(part.high, box.high);
  return {min(low, box.high), max(high, min(low, box.high))};
}

DEVICE Box fragment_box(const Primitive& triangle, uint number, uint count, float4 cube) {
  Box box = Box().with(triangle.a).with(triangle.b).with(triangle.c);
  while (count > 1) {
    const Cut cut(box, cube);
    if (!cut.weight) break;
    const Box lower = clipped(triangle, box, cut, false), upper = clipped(triangle, box, cut, true);
    const float below = largest(lower.high - lower.low), above = largest(upper.high - upper.low);
    const uint in_lower = uint(clamp(count * safe_divide(below, below + above) + 0.5f, 1.0f, count - 1.0f));
    box = number < in_lower ? lower : upper;
    count = number < in_lower ? in_lower : count - in_lower;
    number -= number < in_lower ? 0 : in_lower;
  }
  return box;
}
