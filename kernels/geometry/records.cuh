// Reads a primitive, or a triangle's normals, whether those are stored plainly or packed. See geometry/palette.cuh.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

// The four items of a packed record.
template <class Item>
struct PackedRecord {
  uint indices;
  const Item* palette;

  DEVICE PackedRecord(const PackedRecords& records, uint index)
      : indices(read_only(records.indices[index])),
        palette(reinterpret_cast<const Item*>(records.items) + read_only(records.firsts[index / PALETTE_RECORDS])) {}

  DEVICE Item operator[](uint item) const { return read_only(palette[indices >> 8 * item & 0xff]); }
};

// The flag alone cannot tell: one module measures meshes both before and after they are packed.
DEVICE bool is_packed(const PackedRecords& records) { return HAS_PACKED_GEOMETRY && records.indices; }

DEVICE uint primitive_triangle(uint index) {
  return read_only(is_packed(globals.packed_primitives) ? globals.primitive_triangles[index]
                                                        : globals.primitives[index].triangle);
}

DEVICE Primitive primitive_at(uint index) {
  if (!is_packed(globals.packed_primitives)) return read_only(globals.primitives[index]);
  const PackedRecord<uint3> items(globals.packed_primitives, index);
  const auto point = [](uint3 bits) { return make_float3(as_float(bits.x), as_float(bits.y), as_float(bits.z)); };
  const uint3 owner = items[3];
  return {point(items[0]), primitive_triangle(index), point(items[1]), owner.x, point(items[2]), owner.y};
}

// By a plain read, which the compiler does not merge with an earlier one.
DEVICE Primitive primitive_again(uint index) {
  return is_packed(globals.packed_primitives) ? primitive_at(index) : globals.primitives[index];
}

DEVICE uint primitive_tag(uint index) {
  return is_packed(globals.packed_primitives) ? primitive_at(index).tag : read_only(globals.primitives[index].tag);
}

DEVICE TriangleShading shading_of(uint triangle) {
  if (!is_packed(globals.packed_shading)) return read_only(globals.triangle_shading[triangle]);
  const PackedRecord<uint> items(globals.packed_shading, triangle);
  return {{items[0], items[1], items[2]}, items[3]};
}
