// Grows a tree while points are summed into it. A cell that has gathered enough weight splits at their mean, and both
// halves begin with a part of its sums. The order of the threads decides how the cells are numbered, and nothing else.
#pragma once

#include "pilot/tree.cuh"
#include "util/parallel.cuh"

constexpr float OFFSET_ONE = 256, OFFSET_REACH = 256;  // the fixed point of offsets, and the largest
constexpr float NORMAL_SPREAD = 0.3f;  // normals are told apart first, until their standard deviations are below this
constexpr float INHERITED = 0.3f;      // of the weight at which a cell splits
constexpr float GRID_OFFSET = 0.382f;

DEVICE uint64 to_fixed(float value, float one) { return uint64((long long)(rintf(value * one))); }

// Returns the point's cell.
DEVICE uint add_point(const CellTree& tree, float3 position, float3 normal, uint weight) {
  const uint index = find_cell(tree.nodes, position, normal);
  CellGrowth& cell = tree.cells[index];
  const float3 offset = (position - cell.center) / cell.scale;
  UNROLL for (uint axis = 0; axis < 6; axis++) {
    const float along = component(axis < 3 ? offset : normal, axis % 3);
    const uint64 fixed = to_fixed(clamp(along, -OFFSET_REACH, OFFSET_REACH), OFFSET_ONE);
    if (!fixed) continue;
    reduce_add(&cell.sums[axis], fixed * weight);
    reduce_add(&cell.squares[axis], fixed * fixed * weight);
  }
  reduce_add(&cell.weight, weight);
  return index;
}

// To a grid, so that a path which rounding has sent elsewhere moves few planes. It avoids round numbers, at which walls
// stand.
DEVICE float snapped(float mean, float deviation) {
  const float step = as_float(as_uint(deviation / 2) & 0x7f800000u);
  return (rintf(mean / step - GRID_OFFSET) + GRID_OFFSET) * step;
}

// Of the points that a cell has gathered. The first three axes are in units of its scale.
struct CellShape {
  float means[6], deviations[6];

  DEVICE explicit CellShape(const CellGrowth& cell) {
    for (uint axis = 0; axis < 6; axis++) {
      const double mean = double((long long)(cell.sums[axis])) / cell.weight;
      means[axis] = float(mean) / OFFSET_ONE;
      deviations[axis] = safe_sqrt(float(double(cell.squares[axis]) / cell.weight - mean * mean)) / OFFSET_ONE;
    }
  }

  DEVICE float3 offset() const { return {means[0], means[1], means[2]}; }
  DEVICE float3 spread() const { return {deviations[0], deviations[1], deviations[2]}; }

  // Of the three axes from `first`.
  DEVICE uint widest(uint first) const {
    const uint second = first + (deviations[first + 1] > deviations[first]);
    return deviations[first + 2] > deviations[second] ? first + 2 : second;
  }
};

DEVICE void split_cell(CellTree& tree, uint index) {
  const CellGrowth cell = tree.cells[index];
  const CellShape shape(cell);
  const uint axis = shape.widest(shape.deviations[shape.widest(3)] > NORMAL_SPREAD ? 3 : 0);
  const float3 offset = shape.offset();
  const float deviation = shape.deviations[axis];

  // If the points were out of the fixed point's reach, or within one of its steps, the next are measured better.
  CellGrowth half = {};
  half.center = cell.center + offset * cell.scale;
  half.scale = max(cell.scale * max(max(largest(shape.spread()), length(offset) / 16), 1 / OFFSET_ONE), 1e-20f);
  half.extent = shape.spread() * (1.732f * cell.scale);
  half.inherited = uint(INHERITED * tree.split_weight);
  half.node = cell.node;
  uint64* row = tree.rows + index * tree.row_length;
  const double kept = double(half.inherited) / (cell.weight + cell.inherited);
  for (uint i = 0; i < tree.row_length; i++) row[i] = uint64(double(row[i]) * kept);
  if (deviation < 1 / OFFSET_ONE) {
    tree.cells[index] = half;
    return;
  }

  const uint other = atomic_add(&tree.count, 1), children = 2 * other - 1;
  const float plane = axis < 3 ? snapped(component(half.center, axis), deviation * cell.scale) : shape.means[axis];
  tree.nodes[cell.node] = {plane, children << 3 | axis};
  half.extent *= make_float3(axis == 0 ? 0.5f : 1, axis == 1 ? 0.5f : 1, axis == 2 ? 0.5f : 1);
  for (uint side = 0; side < 2; side++) {
    half.node = children + side;
    tree.nodes[half.node] = {0, (side ? other : index) << 3 | CELL_LEAF};
    tree.cells[side ? other : index] = half;
  }
  for (uint i = 0; i < tree.row_length; i++) tree.rows[other * tree.row_length + i] = row[i];
}

KERNEL begin_splits(CellTree* tree) {
  if (block_index() || thread_in_block()) return;
  tree->settled = tree->count;
  tree->wanted = 0;
}

KERNEL count_splits(CellTree* tree) {
  for (const uint index : grid_range(tree->settled))
    if (tree->cells[index].weight >= tree->split_weight) reduce_add(&tree->wanted, 1u);
}

// None splits unless there is room for all.
KERNEL split_cells(CellTree* tree) {
  if (tree->settled + tree->wanted > tree->capacity) return;
  for (const uint index : grid_range(tree->settled))
    if (tree->cells[index].weight >= tree->split_weight) split_cell(*tree, index);
}
