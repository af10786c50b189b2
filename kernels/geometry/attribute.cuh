// Attributes of meshes and instances.
#pragma once

#include "geometry/grid.cuh"
#include "geometry/curve.cuh"
#include "geometry/packed_attribute.cuh"

// Where the attribute in `slot` is kept for this point's mesh. It has no channels if the mesh lacks it.
DEVICE AttributeLayout attribute_find(const ShadingPoint& point, uint slot) {
  if (point.instance == NONE) return {};
  const uint mesh = read_only(globals.instances[point.instance].mesh);
  return read_only(
      globals.attribute_layouts[mesh * globals.attribute_slots + CHECKED_INDEX(slot, globals.attribute_slots)]);
}

// One channel stands for grey. Missing channels are zero, and a missing alpha is one.
DEVICE float4 attribute_element(const AttributeLayout& layout, uint index) {
  const float* values = globals.attribute_values + layout.offset + uint64(index - layout.first) * layout.channels;
  const float x = read_only(values[0]);
  if (layout.channels == 1) return {x, x, x, 1};
  return {x, read_only(values[1]), layout.channels > 2 ? read_only(values[2]) : 0.0f,
          layout.channels > 3 ? read_only(values[3]) : 1.0f};
}

// Blends the elements `at` of a triangle, whose second and third have the weights u and v.
DEVICE float4 packed_attribute(const AttributeLayout& layout, uint3 at, float u, float v) {
  const uint* words = reinterpret_cast<const uint*>(globals.attribute_values) + layout.offset;
  float4 total = {};
  NO_UNROLL for (uint corner = 0; corner < 3; corner++) {
    const uint element = corner == 0 ? at.x : corner == 1 ? at.y : at.z;
    const float weight = corner == 0 ? 1 - u - v : corner == 1 ? u : v;
    total = total + unpack_attribute(layout.channels, read_only(words[element - layout.first])) * weight;
  }
  return total;
}

DEVICE bool in_volume(const ShadingPoint& point) { return HAS_VOLUMES && point.flags & POINT_VOLUME; }

// Inside an object, its generated coordinates are the position in its texture space.
DEVICE bool is_texture_space(const ShadingPoint& point, uint slot) {
  return in_volume(point) && slot == globals.generated_slot && point.instance != NONE;
}

DEVICE bool attribute_exists(const ShadingPoint& point, uint slot) {
  return is_texture_space(point, slot) || attribute_find(point, slot).channels;
}

DEVICE float4 volume_attribute(const ShadingPoint& point, uint slot, float4 missing) {
  const AttributeLayout layout = attribute_find(point, slot);
  if (layout.channels && layout.domain == DOMAIN_INSTANCE) return attribute_element(layout, point.instance);
  const auto position = [&] { return transform_point(world_to_object(point), point.position); };
  if (HAS_GRIDS && layout.domain == DOMAIN_GRID) return grid_value(layout.offset, position());
  if (!is_texture_space(point, slot)) return missing;
  const uint mesh = read_only(globals.instances[point.instance].mesh);
  return with_w(transform_point(read_only(globals.texture_spaces[mesh]), position()), 1);
}

DEVICE float4 curve_attribute(const ShadingPoint& point, const AttributeLayout& layout) {
  const Segment segment =
      read_only(globals.segments[subsegment_place(curve_set(point.instance), point.triangle).segment]);
  if (layout.domain == DOMAIN_FACE) return attribute_element(layout, segment.face);
  const float4 first = attribute_element(layout, segment.point);
  return point.flags & POINT_CURVE ? mix(first, attribute_element(layout, segment.point + 1), point.u) : first;
}

// A call, since a copy at each lookup doubles the time to compile. It takes only the registers that it needs.
DEVICE_CALL float4 surface_attribute(uint instance, uint triangle, uint flags, float u, float v, uint slot,
                                     float4 missing) {
  ShadingPoint point = {};
  point.instance = instance, point.triangle = triangle, point.flags = flags, point.u = u, point.v = v;
  if (on_lamp(point))
    return read_only(globals.lights.lamp_attributes[point.triangle * globals.attribute_slots +
                                                    CHECKED_INDEX(slot, globals.attribute_slots)]);
  const AttributeLayout layout = attribute_find(point, slot);
  if (!layout.channels || (HAS_GRIDS && layout.domain == DOMAIN_GRID)) return missing;
  if (on_curve_or_point(point) && layout.domain != DOMAIN_INSTANCE) return curve_attribute(point, layout);
  if (layout.domain == DOMAIN_POINT || layout.domain == DOMAIN_CORNER) {
    const uint3* indices = layout.domain == DOMAIN_POINT ? globals.triangle_points : globals.triangle_corners;
    const uint3 at = read_only(indices[point.triangle]);
    if (is_packed(layout)) return packed_attribute(layout, at, point.u, point.v);
    const float4 first = attribute_element(layout, at.x);
    return first + (attribute_element(layout, at.y) - first) * point.u +
           (attribute_element(layout, at.z) - first) * point.v;
  }
  if (layout.domain == DOMAIN_INSTANCE) return attribute_element(layout, point.instance);
  return attribute_element(layout, shading_of(point.triangle).face % FACE_STRETCHED);
}

DEVICE float4 attribute_read(const ShadingPoint& point, uint slot, float4 missing) {
  if (HAS_VOLUMES && in_volume(point)) return volume_attribute(point, slot, missing);
  return surface_attribute(point.instance, point.triangle, point.flags, point.u, point.v, slot, missing);
}
