// Builds binary trees bottom up, all at once (Meister and Bittner 2018, "Parallel Locally-Ordered Clustering").
// A cluster is (node, tree). Each merge also finds the costs that the collapse to eight children will need.
#pragma once

#include "bvh/box.cuh"
#include "util/parallel.cuh"

constexpr uint SEARCH_RADIUS = 16;  // 64 saves at most 5% of the box and triangle tests

// Pairs are ranked alike from both ends, so the best of all is mutual and every round merges something. Ties go to
// adjacent pairs that start at an even place, which halves a run of equal boxes. Dropping the `blur` lowest bits
// of the area makes more ties.
KERNEL find_partners(uint count, const uint2* clusters, const BinaryNode* nodes, uint blur, uint* partners) {
  for (const uint i : grid_range(count)) {
    const uint2 own = clusters[i];
    const Box box = box_of(read_only(nodes[own.x]));
    uint64 best = ~0ull;
    uint partner = NONE;
    for (uint j = i - min(i, SEARCH_RADIUS); j < min(count, i + SEARCH_RADIUS + 1); j++) {
      const uint2 other = clusters[j];
      if (j == i || other.y != own.y) continue;
      const uint area = as_uint(fabsf(box.with(box_of(read_only(nodes[other.x]))).half_area()));
      const uint64 rank = uint64(area >> blur) << 32 | (max(i, j) - min(i, j)) << 1 | (min(i, j) & 1);
      if (rank < best) {
        best = rank;
        partner = j;
      }
    }
    partners[i] = partner;
  }
}

DEVICE uint mutual_partner(const uint* partners, uint i) {
  const uint partner = partners[i];
  return partner != NONE && partners[partner] == i ? partner : NONE;
}

KERNEL count_merges(uint count, uint chunk_size, const uint* partners, uint* chunk_merges) {
  for (const uint chunk : grid_range((count + chunk_size - 1) / chunk_size)) {
    uint merges = 0;
    for (uint i = chunk * chunk_size; i < min(count, (chunk + 1) * chunk_size); i++)
      merges += mutual_partner(partners, i) < i;
    chunk_merges[chunk] = merges;
  }
}

struct BinaryTree {
  const BinaryNode* nodes;
  const CollapseCosts* inner_costs;
  uint leaves;
  float primitive_cost;  // a wide node costs one

  DEVICE CollapseCosts costs(uint node) const {
    if (node >= leaves) return inner_costs[node - leaves];
    const bool instance = nodes[node].left == NONE;
    const float cost = box_of(nodes[node]).half_area() * primitive_cost;
    return {{cost, cost, cost, cost, cost, cost, cost}, instance ? LEAF_TRIANGLES + 1 : 1};
  }
};

struct SlotSplit {
  float cost;
  uint left_slots;
};

DEVICE SlotSplit split_slots(const CollapseCosts& left, const CollapseCosts& right, uint slots) {
  SlotSplit best = {left.in_slots[slots / 2 - 1] + right.in_slots[slots - slots / 2 - 1], slots / 2};
  for (uint k = 1; k < slots; k++) {
    const float cost = left.in_slots[k - 1] + right.in_slots[slots - k - 1];
    if (cost < best.cost) best = {cost, k};
  }
  return best;
}

// Ylitie et al. 2017, section 3.1. `triangles` stays within LEAF_TRIANGLES only if the subtree is best as a leaf.
DEVICE CollapseCosts merge_costs(const CollapseCosts& left, const CollapseCosts& right, float area,
                                 float primitive_cost) {
  CollapseCosts merged;
  merged.triangles = left.triangles + right.triangles;
  merged.in_slots[0] = area + split_slots(left, right, 8).cost;
  const float as_leaf = area * primitive_cost * merged.triangles;
  if (merged.triangles <= LEAF_TRIANGLES && as_leaf <= merged.in_slots[0]) merged.in_slots[0] = as_leaf;
  else merged.triangles = LEAF_TRIANGLES + 1;
  UNROLL for (uint slots = 2; slots < 8; slots++)
    merged.in_slots[slots - 1] = min(split_slots(left, right, slots).cost, merged.in_slots[slots - 2]);
  return merged;
}

// The later cluster of a pair drops out, and its rank among those that do numbers the new node.
KERNEL merge_clusters(uint count, uint chunk_size, const uint* partners, const uint* merges_before, uint leaves,
                      const uint2* clusters, uint2* next_clusters, BinaryNode* nodes, CollapseCosts* costs,
                      float primitive_cost) {
  const auto dropped_before = [&](uint place) {
    uint dropped = merges_before[place / chunk_size];
    for (uint i = place - place % chunk_size; i < place; i++) dropped += mutual_partner(partners, i) < i;
    return dropped;
  };
  const BinaryTree tree = {nodes, costs, leaves, primitive_cost};
  for (const uint i : grid_range(count)) {
    const uint partner = mutual_partner(partners, i);
    if (partner < i) continue;
    uint2 cluster = clusters[i];
    if (partner != NONE) {
      const uint left = cluster.x, right = clusters[partner].x;
      const Box box = box_of(nodes[left]).with(box_of(nodes[right]));
      cluster.x = 2 * leaves - count + dropped_before(partner);
      nodes[cluster.x] = {box.low, left, box.high, right};
      costs[cluster.x - leaves] = merge_costs(tree.costs(left), tree.costs(right), box.half_area(), primitive_cost);
    }
    next_clusters[i - dropped_before(i)] = cluster;
  }
}
