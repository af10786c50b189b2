// Collapses the binary trees into compressed 8-wide ones, a level at a time from the top.
#pragma once

#include "bvh/cluster.cuh"

// Follows the cheapest way to share eight slots among the subtrees of `root`. Returns how many were used.
DEVICE uint choose_children(const BinaryTree& tree, uint root, uint children[8]) {
  children[0] = root;
  if (root < tree.leaves) return 1;
  uint slots[8] = {8}, count = 1;
  for (uint i = 0; i < count;) {
    const uint node = children[i];
    if (node < tree.leaves || slots[i] == 1) {
      i++;
      continue;
    }
    const uint left = tree.nodes[node].left, right = tree.nodes[node].right;
    const SlotSplit split = split_slots(tree.costs(left), tree.costs(right), slots[i]);
    // A tie splits, so that boxes without area still make a wide tree.
    if (node != root && tree.costs(node).in_slots[0] < split.cost) {
      i++;
      continue;
    }
    children[count] = right;
    slots[count++] = slots[i] - split.left_slots;
    children[i] = left;
    slots[i] = split.left_slots;
  }
  return count;
}

// Slot bit i is set for the far side of axis i, so a ray can order the slots by its direction alone.
DEVICE void assign_slots(const BinaryTree& tree, float3 center, const uint children[8], uint count, uint slots[8]) {
  for (uint slot = 0; slot < 8; slot++) slots[slot] = NONE;
  for (uint placed = 0, round = 0; round < count; round++) {
    float best = 0;
    uint best_child = NONE, best_slot = 0;
    for (uint child = 0; child < count; child++) {
      if (placed >> child & 1) continue;
      const float3 offset = box_of(tree.nodes[children[child]]).center() - center;
      for (uint slot = 0; slot < 8; slot++) {
        const float fit = dot(offset, make_float3(slot & 1 ? 1 : -1, slot & 2 ? 1 : -1, slot & 4 ? 1 : -1));
        if (slots[slot] == NONE && (best_child == NONE || fit > best)) {
          best = fit;
          best_child = child;
          best_slot = slot;
        }
      }
    }
    placed |= 1u << best_child;
    slots[best_slot] = children[best_child];
  }
}

// Traversal turns bytes into distances with an error of under 1/256 of a step.
constexpr float PLANE_MARGIN = 1.0f / 64;

DEVICE float round_up_to_bfloat(float x) { return as_float((as_uint(x) + 0xffffu) & 0xffff0000u); }

// `box_in` gives the box in each slot, which is empty if that is unused. For `axis`, see orientation.cuh.
template <class BoxIn>
DEVICE void quantize_children(const Box& box, BoxIn box_in, BvhNode& node, uint axis = 0) {
  const float3 size = box.high - box.low;
  const float least = max(largest(size) * 0x1p-16f, 1e-20f);
  const float3 step = max(size, splat(least)) * (1.0f / 254);
  // Far from zero, subtracting the margin may change nothing, but then the origin is exact.
  node.origin = box.low - step * (2 * PLANE_MARGIN);
  const float3 exact = max(step, (box.high - node.origin) * (1 / 254.5f));
  const float3 scale = {round_up_to_bfloat(exact.x), round_up_to_bfloat(exact.y),
                        as_float(as_uint(round_up_to_bfloat(exact.z)) | axis)};
  node.scale_xy = as_uint(scale.x) | as_uint(scale.y) >> 16;
  node.scale_z = scale.z;
  UNROLL for (uint along = 0; along < 3; along++) {
    uint words[4] = {};
    UNROLL for (uint slot = 0; slot < 8; slot++) {
      const Box child = box_in(slot);
      if (child.low.x > child.high.x) continue;
      const float low = component((child.low - node.origin) / scale, along);
      const float high = component((child.high - node.origin) / scale, along);
      const uint pair = uint(clamp(floorf(low - PLANE_MARGIN), 0.0f, 255.0f)) |
                        uint(clamp(ceilf(high + PLANE_MARGIN), 0.0f, 255.0f)) << 8;
      words[slot / 2] |= pair << slot % 2 * 16;
    }
    node.planes[along] = {words[0], words[1], words[2], words[3]};
  }
}

// Of a subtree that is best as a leaf.
template <class Visit>
DEVICE void each_triangle(const BinaryTree& tree, uint subtree, Visit visit) {
  uint pending[LEAF_TRIANGLES] = {subtree};
  for (uint count = 1; count;) {
    const uint node = pending[--count];
    if (node < tree.leaves) {
      visit(tree.nodes[node]);
    } else {
      CHECK(count + 2 <= LEAF_TRIANGLES);
      pending[count++] = tree.nodes[node].left;
      pending[count++] = tree.nodes[node].right;
    }
  }
}

// What each of a piece's clusters leaves to the top of the tree, in LEAF_TRIANGLES places: its own leaves if it is that
// small, and else a graft with its binary node. An unused place has NONE twice.
KERNEL hand_on_clusters(uint count, const uint2* clusters, uint leaves, const BinaryNode* nodes,
                        const CollapseCosts* costs, BinaryNode* handed) {
  const BinaryTree tree = {nodes, costs, leaves, 0};
  for (const uint i : grid_range(count)) {
    const uint node = clusters[i].x;
    BinaryNode* place = handed + i * LEAF_TRIANGLES;
    for (uint k = 0; k < LEAF_TRIANGLES; k++) place[k] = {{}, NONE, {}, NONE};
    if (node < leaves || tree.costs(node).triangles <= LEAF_TRIANGLES)
      each_triangle(tree, node, [&](const BinaryNode& leaf) { *place++ = leaf; });
    else *place = {nodes[node].low, NONE, nodes[node].high, GRAFT | node};
  }
}

// `sources` holds the binary node of each wide node of this level, and `later_sources` gets those of the next, by their
// places in the whole array. `totals` is how many nodes and primitives have been placed.
KERNEL collapse_level(uint count, const uint* sources, uint leaves, const BinaryNode* nodes, const CollapseCosts* costs,
                      float primitive_cost, const Instance* instances, const BvhNode* grafts, uint* later_sources,
                      uint* totals, BvhNode* level, uint2* places) {
  const BinaryTree tree = {nodes, costs, leaves, primitive_cost};
  for (const uint i : grid_range(count)) {
    const uint source = sources[i];
    if (source < leaves && nodes[source].left == NONE) {
      const uint number = nodes[source].right;
      if (number & GRAFT) {
        level[i] = grafts[number - GRAFT];
      } else {
        const Instance& instance = instances[number];
        reinterpret_cast<BvhInstance&>(level[i]) = {{}, instance.visibility, instance.root, number,
                                                    0,  instance.to_object};
      }
      continue;
    }
    const Box box = box_of(nodes[source]);
    uint children[8], slots[8];
    assign_slots(tree, box.center(), children, choose_children(tree, source, children), slots);

    BvhNode node = {};
    quantize_children(box, [&](uint slot) { return slots[slot] == NONE ? Box() : box_of(nodes[slots[slot]]); }, node);
    for (uint slot = 0; slot < 8; slot++) {
      if (slots[slot] == NONE) continue;
      const uint triangles = tree.costs(slots[slot]).triangles;
      node.slots |= triangles > LEAF_TRIANGLES ? 1u << (24 + slot) : ((1u << triangles) - 1) << 3 * slot;
    }
    node.first_child = atomic_add(&totals[0], count_bits(node.slots >> 24));
    node.first_primitive = atomic_add(&totals[1], count_bits(node.slots << 8));
    level[i] = node;

    uint* child = later_sources + node.first_child;
    uint2* place = places + node.first_primitive;
    for (uint slot = 0; slot < 8; slot++) {
      if (node.slots >> (24 + slot) & 1) *child++ = slots[slot];
      else if (slots[slot] != NONE)
        each_triangle(tree, slots[slot], [&](const BinaryNode& leaf) { *place++ = {leaf.left, leaf.right}; });
    }
  }
}
