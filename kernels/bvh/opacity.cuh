// Opacity masks, which tell of most hits on a cut-out surface that it is wholly clear or opaque there, without its
// graph. A mask has two bits for each cell of a grid over the material's image, and repeats.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

DEVICE uint masked_opacity(const Primitive& primitive, const Hit& hit) {
  const OpacityMasks& masks = globals.masks;
  const uint block = primitive.triangle / MASKED_BLOCK;  // hair and spheres are past the last
  if (!(primitive.tag & PRIMITIVE_TRANSPARENT_SHADOW) || block >= masks.block_count) return OPACITY_UNKNOWN;
  const MaskedTriangle triangle =
      read_only(masks.triangles[read_only(masks.blocks[block]) + primitive.triangle % MASKED_BLOCK]);
  const float2 place = triangle.corner + triangle.along_u * hit.u + triangle.along_v * hit.v;
  const auto wrapped = [&](float x) { return uint(int(floorf(x))) & (masks.side - 1); };
  const uint cell = wrapped(place.y) * masks.side + wrapped(place.x);
  return read_only(masks.words[triangle.mask + cell / CELLS_A_WORD]) >> cell % CELLS_A_WORD * 2 & 3;
}
