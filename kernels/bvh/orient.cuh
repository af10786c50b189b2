// Turns the boxes of the nodes over hair along its strands, where that makes them smaller. The tree's shape stays.
#pragma once

#include "bvh/collapse.cuh"
#include "bvh/curve_leaves.cuh"
#include "bvh/orientation.cuh"

constexpr uint MAX_ORIENTED_DEPTH = 4;  // of the levels beneath a node. Strands that far apart seldom run alike
constexpr float ORIENTED_AREA = 0.9f;   // of the upright boxes', for which turning a ray pays

// Visits each primitive beneath a slot of a node. Returns false, and stops, if the subtree is too
// deep or holds an instance, or once `visit` does.
template <class Visit>
DEVICE bool each_beneath(const BvhNode* nodes, uint root, uint root_slot, Visit visit) {
  uint path[MAX_ORIENTED_DEPTH + 1] = {root}, slots[MAX_ORIENTED_DEPTH + 1] = {root_slot};
  for (uint depth = 0; slots[0] == root_slot;) {
    if (slots[depth] == 8) {
      slots[--depth]++;
      continue;
    }
    const BvhNode& node = nodes[path[depth]];
    const uint slot = slots[depth];
    if (!node.slots) return false;
    if (node.slots >> (24 + slot) & 1) {
      if (depth == MAX_ORIENTED_DEPTH) return false;
      path[++depth] = node.first_child + count_bits(node.slots >> 24 & ((1u << slot) - 1));
      slots[depth] = 0;
      continue;
    }
    const uint first = node.first_primitive + count_bits(node.slots & ((1u << 3 * slot) - 1));
    for (uint i = 0; i < count_bits(node.slots >> 3 * slot & 7); i++)
      if (!visit(first + i)) return false;
    slots[depth]++;
  }
  return true;
}

// What deforms keeps its upright boxes. `nodes` and `primitives` are indexed as the nodes refer to them.
KERNEL orient_nodes(uint first, uint count, uint may_deform, BvhNode* nodes, const Primitive* primitives) {
  for (const uint i : grid_range(count)) {
    float3 axis = splat(0), anchor = splat(0);
    float upright_area = 0, turned_area = 0;
    Box box;
    const auto add_area = [&](float& area) { area += box.low.x > box.high.x ? 0 : box.half_area(); };
    bool is_hair = true;
    NO_UNROLL for (uint slot = 0; slot < 8 && is_hair; slot++) {
      box = {};
      is_hair = each_beneath(nodes, first + i, slot, [&](uint index) {
        const Primitive strand = read_only(primitives[index]);
        if (!is_curve_or_point(strand.triangle) || is_sphere(strand.triangle)) return false;
        const float3 span = strand.b - strand.a;
        axis += dot(span, axis) < 0 ? -span : span;
        anchor = strand.a;
        box = box.with(curve_box(strand));
        return !(may_deform && strand.instance == NONE);
      });
      add_area(upright_area);
    }
    if (!is_hair || !(largest(absolute(axis)) > 1e-20f)) continue;

    const uint packed = pack_axis(axis);
    const AxisMirror mirrored(packed);
    const float rounding = 0x1p-21f * sum(absolute(anchor));  // of the origin, which is kept in the tree's space
    float3 lows[8], highs[8];                                 // see refit.cuh
    Box whole;
    NO_UNROLL for (uint slot = 0; slot < 8; slot++) {
      box = {};
      each_beneath(nodes, first + i, slot, [&](uint index) {
        box = box.with(curve_box(read_only(primitives[index]), [&](float3 x) { return mirrored(x - anchor); }));
        return true;
      });
      box = {box.low - rounding, box.high + rounding};
      lows[slot] = box.low, highs[slot] = box.high;
      whole = whole.with(box);
      add_area(turned_area);
    }
    if (!(turned_area < ORIENTED_AREA * upright_area)) continue;
    BvhNode node = nodes[first + i];
    quantize_children(whole, [&](uint slot) { return Box{lows[slot], highs[slot]}; }, node, packed);
    node.origin = anchor + mirrored(node.origin);
    nodes[first + i] = node;
  }
}
