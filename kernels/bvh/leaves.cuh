// The builder's input. Binary nodes [0, leaves) are its triangles and instances: `left` is the triangle, or NONE
// for an instance, and `right` is the instance that places it, or NONE in a shared tree. A leaf that stands for a
// finished subtree has NONE, and GRAFT with that subtree's number.
#pragma once

#include "bvh/curve_leaves.cuh"
#include "bvh/fragments.cuh"
#include "util/parallel.cuh"

DEVICE Primitive triangle_place(const BuildInput& input, uint triangle, uint instance) {
  const auto corner = [&](uint point) {
    const float3 position = input.positions[point];
    return instance == NONE ? position : transform_point(input.instances[instance].to_world, position);
  };
  const uint3 at = input.triangle_points[triangle];
  return {corner(at.x), triangle, corner(at.y), instance, corner(at.z), input.triangle_tags[triangle]};
}

DEVICE Primitive primitive_place(const BuildInput& input, uint id, uint instance) {
  const bool is_copy = instance != NONE && instance & COPIED;
  instance -= is_copy ? COPIED : 0;
  Primitive primitive = is_curve_or_point(id) ? curve_place(input, id, instance) : triangle_place(input, id, instance);
  if (instance != NONE) primitive.tag &= input.instances[instance].visibility | ~RAY_ALL;
  primitive.tag |= is_copy ? PRIMITIVE_COPY : 0;
  return primitive;
}

// Around a primitive of a shared tree, wherever its points are shifted.
DEVICE Box swept_box(const BuildInput& input, const Primitive& primitive) {
  const auto sweep = [&](Box box, float3 position, uint point) {
    return box.with(position + input.point_sweeps[2 * point]).with(position + input.point_sweeps[2 * point + 1]);
  };
  if (!is_curve_or_point(primitive.triangle)) {
    const uint3 at = input.triangle_points[primitive.triangle];
    return sweep(sweep(sweep(Box(), primitive.a, at.x), primitive.b, at.y), primitive.c, at.z);
  }
  const uint point =
      input.segments[subsegment_place(set_of_subsegment(input, primitive.triangle), primitive.triangle).segment].point;
  const uint last = point + (curve_shape(primitive.triangle) != SHAPE_SPHERE);
  const Box shifts = sweep(sweep(Box(), splat(0), point), splat(0), last), still = curve_box(primitive);
  return {still.low + shifts.low, still.high + shifts.high};
}

// Moves bit i to bit 3i.
DEVICE uint64 morton_spread(uint64 x) {
  x = (x | x << 32) & 0x001f00000000ffffull;
  x = (x | x << 16) & 0x001f0000ff0000ffull;
  x = (x | x << 8) & 0x100f00f00f00f00full;
  x = (x | x << 4) & 0x10c30c30c30c30c3ull;
  return (x | x << 2) & 0x1249249249249249ull;
}

DEVICE BuildRun run_of(uint leaf, uint run_count, const BuildRun* runs) {
  return runs[last_not_above(run_count, leaf, [&](uint i) { return runs[i].first; })];
}

DEVICE BinaryNode leaf_node(const BuildInput& input, const BuildRun& run, uint leaf) {
  if (run.triangle == FRAGMENTS) {
    const Fragment fragment = input.fragments[leaf - run.first];
    const Primitive whole = triangle_place(input, fragment.triangle, fragment.instance);
    const Box box = fragment_box(whole, fragment.number, fragment.count, input.cube);
    return {box.low, fragment.triangle, box.high, fragment.instance | COPIED};
  }
  const uint triangle = run.triangle == NONE ? NONE : run.triangle + leaf - run.first;
  Box box;
  if (triangle == NONE && input.instance_sweeps && input.instance_sweeps[run.instance].moves) {
    box = {input.instance_sweeps[run.instance].low, input.instance_sweeps[run.instance].high};
  } else if (triangle == NONE) {
    const Transform to_world = input.instances[run.instance].to_world;
    for (uint i = 0; i < run.points; i++)
      box = box.with(transform_point(to_world, input.positions[run.first_point + i]));
    // Rays meet the instance in its own space, with other rounding.
    const float margin = 1e-6f * largest(absolute(box.low) + absolute(box.high) + absolute(translation(to_world)));
    box = {box.low - margin, box.high + margin};
  } else {
    const Primitive primitive = primitive_place(input, triangle, run.instance);
    box = input.point_sweeps && run.instance == NONE ? swept_box(input, primitive) : primitive_box(primitive);
    if (const uint count = run.tree ? 1 : fragment_count(primitive, input); count > 1)
      box = fragment_box(primitive, 0, count, input.cube);
  }
  const bool is_boundary = run.tree && triangle != NONE && run.instance != NONE;
  return {box.low, triangle, box.high, run.instance | (is_boundary ? COPIED : 0)};
}

DEVICE Primitive triangle_to_cut(const BuildInput& input, const BuildRun& run, uint leaf) {
  const bool may_be_cut = !run.tree && !is_curve_or_point(run.triangle);  // nor is an instance
  return may_be_cut ? triangle_place(input, run.triangle + leaf - run.first, run.instance)
                    : Primitive{{}, 0, {}, NONE, {}, 0};
}

// Counts the triangles by their need of cuts, in steps of an eighth of a doubling.
KERNEL count_needs(uint leaves, uint run_count, const BuildRun* runs, const BuildInput* input, uint* histogram) {
  for (const uint leaf : grid_range(leaves)) {
    const float need = need_of_cuts(triangle_to_cut(*input, run_of(leaf, run_count, runs), leaf), input->cube);
    if (need * MAX_CUT_RATE >= 1) atomic_add(histogram + (as_uint(need) >> NEED_SHIFT), 1);
  }
}

// A triangle's own leaf is its first fragment.
KERNEL list_fragments(uint leaves, uint run_count, const BuildRun* runs, const BuildInput* input, uint* listed) {
  for (const uint leaf : grid_range(leaves)) {
    const Primitive triangle = triangle_to_cut(*input, run_of(leaf, run_count, runs), leaf);
    const uint count = fragment_count(triangle, *input), first = count > 1 ? atomic_add(listed, count - 1) : 0;
    for (uint i = 1; i < count; i++) input->fragments[first + i - 1] = {triangle.triangle, triangle.instance, i, count};
  }
}

// Keys order the leaves by tree, and within a tree along a Morton curve through `cubes`: a corner and 1 / size.
KERNEL make_keys(uint leaves, uint run_count, const BuildRun* runs, const BuildInput* input, const float4* cubes,
                 uint axis_bits, uint64* keys) {
  for (const uint leaf : grid_range(leaves)) {
    const BuildRun run = run_of(leaf, run_count, runs);
    const float4 cube = cubes[run.tree];
    const float3 centre = box_of(leaf_node(*input, run, leaf)).center();
    const float3 cell = saturate((centre - xyz(cube)) * cube.w) * float((1u << axis_bits) - 1);
    keys[leaf] = uint64(run.tree) << 3 * axis_bits | morton_spread(uint(cell.x)) << 2 |
                 morton_spread(uint(cell.y)) << 1 | morton_spread(uint(cell.z));
  }
}

// A binary node and a cluster for each of a stretch of the leaves, in the `order` of their keys.
KERNEL make_leaves(uint count, const uint* order, uint run_count, const BuildRun* runs, const BuildInput* input,
                   BinaryNode* nodes, uint2* clusters) {
  for (const uint i : grid_range(count)) {
    const BuildRun run = run_of(order[i], run_count, runs);
    nodes[i] = leaf_node(*input, run, order[i]);
    clusters[i] = {i, run.tree};
  }
}

// `places` has the triangle and the instance of each primitive, in the order that the collapse chose.
KERNEL finish_primitives(uint count, const BuildInput* input, const uint2* places, Primitive* primitives) {
  for (const uint i : grid_range(count)) primitives[i] = primitive_place(*input, places[i].x, places[i].y);
}

// The same, as the items that primitive_at() takes a packed primitive from.
KERNEL primitive_items(uint count, const BuildInput* input, const uint2* places, uint3* items, uint* triangles) {
  const auto bits = [](float3 point) { return uint3{as_uint(point.x), as_uint(point.y), as_uint(point.z)}; };
  for (const uint i : grid_range(count)) {
    const Primitive primitive = primitive_place(*input, places[i].x, places[i].y);
    uint3* item = items + 4 * i;
    item[0] = bits(primitive.a), item[1] = bits(primitive.b), item[2] = bits(primitive.c);
    item[3] = {primitive.instance, primitive.tag, 0};
    triangles[i] = primitive.triangle;
  }
}

// Where `count` triangles from `first` on lie among the primitives. `instance` is NONE if they are in a shared tree.
KERNEL find_primitives(uint total, const Primitive* primitives, uint instance, uint first, uint count, uint* found) {
  for (const uint i : grid_range(total))
    if (primitives[i].instance == instance && primitives[i].triangle - first < count)
      found[primitives[i].triangle - first] = i;
}
