// Fits shared trees to points that have moved, a level at a time from the bottom. Their shape stays.
#pragma once

#include "bvh/collapse.cuh"
#include "bvh/leaves.cuh"

// `fits` is indexed as the nodes are.
KERNEL refit_level(uint first, uint count, const BuildInput* input, BvhNode* nodes, Primitive* primitives,
                   NodeFit* fits) {
  for (const uint i : grid_range(count)) {
    BvhNode node = nodes[first + i];
    Box box, children[8];
    float cost = 0;
    uint child = node.first_child, place = node.first_primitive;
    for (uint slot = 0; slot < 8; slot++) {
      if (node.slots >> (24 + slot) & 1) {
        children[slot] = {fits[child].low, fits[child].high};
        cost += fits[child++].cost;
      }
      const uint triangles = count_bits(node.slots >> 3 * slot & 7);
      for (const uint end = place + triangles; place < end; place++) {
        const Primitive primitive = primitives[place] = triangle_place(*input, primitives[place].triangle, NONE);
        children[slot] =
            children[slot].with(input->point_sweeps ? swept_box(*input, primitive) : primitive_box(primitive));
      }
      if (triangles) cost += triangles * children[slot].half_area();
      box = box.with(children[slot]);
    }
    quantize_children(box, [&](uint slot) { return children[slot]; }, node);
    nodes[first + i] = node;
    fits[first + i] = {box.low, cost + box.half_area(), box.high};
  }
}
