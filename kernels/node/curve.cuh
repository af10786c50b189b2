// The Curves Info and Point Info nodes.
#pragma once

#include "geometry/attribute.cuh"

// In world space. `radius_slot` is that of the RADIUS attribute.
DEVICE float curve_radius(const ShadingPoint& point, uint radius_slot) {
  const float radius = attribute_read(point, radius_slot, {}).x;
  return length(transform_direction(object_to_world(point), splat(radius * rsqrtf(3.0f))));
}

DEVICE float curve_thickness(const ShadingPoint& point, uint radius_slot) {
  return point.flags & POINT_CURVE ? 2 * curve_radius(point, radius_slot) : 0;
}

// The direction to the viewer, less its part along the hair.
DEVICE float3 curve_tangent_normal(const ShadingPoint& point) {
  if (!(point.flags & POINT_CURVE)) return splat(0);
  const float3 along = safe_normalize(point.dpdu);
  return safe_normalize(point.incoming - along * dot(along, point.incoming));
}

DEVICE bool on_sphere(const ShadingPoint& point) { return on_curve_or_point(point) && !(point.flags & POINT_CURVE); }

DEVICE float sphere_radius(const ShadingPoint& point, uint radius_slot) {
  return on_sphere(point) ? curve_radius(point, radius_slot) : 0;
}

DEVICE float3 sphere_center(const ShadingPoint& point, uint center_slot) {
  if (!on_sphere(point)) return splat(0);
  return transform_point(object_to_world(point), xyz(attribute_read(point, center_slot, {})));
}
