// Fits shared trees to points that have moved, a level at a time from the bottom. Their shape stays.
#pragma once

#include "bvh/collapse.cuh"
#include "bvh/leaves.cuh"

// `fits` is indexed as the nodes are.
KERNEL refit_level(uint first, uint count, const BuildInput* input, BvhNode* nodes, Primitive* primitives,
                   NodeFit* fits) {
  for (const uint i : grid_range(count)) {
    BvhNode node = nodes[first + i];
    float3 lows[8], highs[8];  // of an array of Box, NVRTC 13.0 reads `high.x` as it was constructed
    Box box;
    float cost = 0;
    uint child = node.first_child, place = node.first_primitive;
    for (uint slot = 0; slot < 8; slot++) {
      Box part;
      if (node.slots >> (24 + slot) & 1) {
        part = {fits[child].low, fits[child].high};
        cost += fits[child++].cost;
      }
      const uint triangles = count_bits(node.slots >> 3 * slot & 7);
      for (const uint end = place + triangles; place < end; place++) {
        const Primitive primitive = primitives[place] = triangle_place(*input, primitives[place].triangle, NONE);
        part = part.with(input->point_sweeps ? swept_box(*input, primitive) : primitive_box(primitive));
      }
      if (triangles) cost += triangles * part.half_area();
      lows[slot] = part.low, highs[slot] = part.high;
      box = box.with(part);
    }
    quantize_children(box, [&](uint slot) { return Box{lows[slot], highs[slot]}; }, node);
    nodes[first + i] = node;
    fits[first + i] = {box.low, cost + box.half_area(), box.high};
  }
}
