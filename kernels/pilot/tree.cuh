// The k-d trees in which the pilot keeps what it learns.
#pragma once

#include "generated/structs.cuh"
#include "util/math.cuh"

DEVICE uint find_cell(const CellNode* nodes, float3 position, float3 normal) {
  CellNode node = read_only(nodes[0]);
  for (uint axis; (axis = node.link & 7) != CELL_LEAF;)
    node = read_only(nodes[(node.link >> 3) + (component(axis < 3 ? position : normal, axis % 3) > node.split)]);
  return node.link >> 3;
}
