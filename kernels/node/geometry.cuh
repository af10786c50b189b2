// Nodes that read the shading point.
#pragma once

#include "geometry/attribute.cuh"
#include "node/bump.cuh"

// The unit vector in the shading plane that is nearest to a direction of object space.
DEVICE float3 surface_tangent(const ShadingPoint& point, float3 direction) {
  return cross(point.normal, safe_normalize(cross(normal_to_world(point, direction), point.normal)));
}

// Runs around one of the object's axes, through the middle of its texture space. Around Y it runs clockwise.
DEVICE float3 radial_tangent(const ShadingPoint& point, uint generated_slot, uint axis) {
  const float3 arm = xyz(attribute_read(point, generated_slot, with_w(point.position, 0))) - 0.5f;
  return surface_tangent(point, axis == 0   ? make_float3(0, -arm.z, arm.y)
                                : axis == 1 ? make_float3(-arm.z, 0, arm.x)
                                            : make_float3(-arm.y, arm.x, 0));
}

DEVICE float3 default_tangent(const ShadingPoint& point, uint generated_slot) {
  return attribute_exists(point, generated_slot) && !on_curve_or_point(point) ? radial_tangent(point, generated_slot, 2)
                                                                              : safe_normalize(point.dpdu);
}

DEVICE float3 uv_tangent(const ShadingPoint& point, uint tangent_slot) {
  return surface_tangent(point, xyz(attribute_read(point, tangent_slot, {})));
}

// An attribute as one number: the first of two channels, else their average.
DEVICE float attribute_factor(const ShadingPoint& point, uint slot, float3 value) {
  return attribute_find(point, slot).channels <= 2 ? value.x : average(value);
}

// The mean length of a pixel's two sides on the surface, as the viewer sees them.
DEVICE float apparent_pixel_width(const ShadingPoint& point) {
  const Frame axes = bump_axes(point);
  return 0.5f * point.footprint *
         (sin_from_cos(dot(axes.x, point.incoming)) + sin_from_cos(dot(axes.y, point.incoming)));
}

// The distance to an edge is the opposite vertex's weight times its height over that edge.
DEVICE float wireframe(const ShadingPoint& point, float width) {
  if (!on_triangle(point)) return 0;
  const float3 weights = {1 - point.u - point.v, point.u, point.v};
  const float3 edges = {length(point.dpdv - point.dpdu), length(point.dpdv), length(point.dpdu)};
  const float3 margins = edges * (0.5f * fabsf(width)) - absolute(weights) * length(cross(point.dpdu, point.dpdv));
  return largest(margins) > 0;
}
