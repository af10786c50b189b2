// Normal maps and vector displacement.
#pragma once

#include "geometry/attribute.cuh"

DEVICE float3 towards_viewer(const ShadingPoint& point, float3 outward) {
  return point.flags & POINT_BACKFACING ? -outward : outward;
}

// Leans the shading normal towards one that is given for the front face, in world space.
DEVICE float3 normal_towards(const ShadingPoint& point, float3 outward, float strength) {
  return normalize_or(mix(point.normal, towards_viewer(point, outward), max(strength, 0.0f)), point.normal);
}

// In object space, on the viewer's side.
DEVICE float3 interpolated_object_normal(const ShadingPoint& point) {
  return point.flags & POINT_SMOOTH ? towards_viewer(point, safe_normalize(blended_corner_normals(point)))
                                    : normal_to_object(point, point.geometric_normal);
}

// MikkTSpace's convention (Mikkelsen 2008): the interpolated tangent is neither normalised nor made perpendicular.
DEVICE float3 tangent_space_normal(const ShadingPoint& point, uint tangent_slot, float3 mapped, float strength) {
  if (!attribute_exists(point, tangent_slot)) return point.normal;
  const float4 tangent = attribute_read(point, tangent_slot, {});
  const float3 normal = towards_viewer(point, interpolated_object_normal(point));
  const Frame frame = {xyz(tangent), cross(normal, xyz(tangent)) * tangent.w, normal};
  const float3 local = {mapped.x * strength, mapped.y * strength, mix(1.0f, mapped.z, saturate(strength))};
  const float3 outward = transform_transposed(world_to_object(point), frame.to_world(local));
  return normalize_or(towards_viewer(point, outward), point.normal);
}

// In the frame that the surface had before true displacement. The strength then leans from the displaced normal.
DEVICE float3 undisplaced_tangent_space_normal(const ShadingPoint& point, uint tangent_slot, uint normal_slot,
                                               float3 mapped, float strength) {
  if (!(point.flags & POINT_SMOOTH && attribute_exists(point, normal_slot) && attribute_exists(point, tangent_slot)))
    return tangent_space_normal(point, tangent_slot, mapped, strength);
  const float4 tangent = attribute_read(point, tangent_slot, {});
  const float3 normal = xyz(attribute_read(point, normal_slot, {}));
  const Frame frame = {xyz(tangent), cross(normal, xyz(tangent)) * tangent.w, normal};
  return normal_towards(point, normal_to_world(point, frame.to_world(mapped)), strength);
}

// The offset's Y runs along the normal.
DEVICE float3 tangent_space_offset(const ShadingPoint& point, uint tangent_slot, float3 offset) {
  const float4 tangent = attribute_read(point, tangent_slot, with_w(safe_normalize(point.dpdu), 1));
  const float3 normal = normal_to_object(point, point.normal);
  const Frame frame = {xyz(tangent), normal, safe_normalize(cross(normal, xyz(tangent))) * tangent.w};
  return transform_direction(object_to_world(point), frame.to_world(offset));
}
