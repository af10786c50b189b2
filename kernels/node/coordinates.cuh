// Texture coordinates.
#pragma once

#include "camera/panorama.cuh"
#include "geometry/attribute.cuh"

// Shaders see a camera space that looks along +Z.
DEVICE Transform world_to_view() {
  const Transform& to_camera = globals.camera.to_camera;
  return {to_camera.x, to_camera.y, to_camera.z * -1.0f};
}

DEVICE Transform view_to_world() {
  const Transform& to_world = globals.camera.to_world;
  const float4 flip = {1, 1, -1, 1};
  return {to_world.x * flip, to_world.y * flip, to_world.z * flip};
}

DEVICE float3 parametric_coordinates(const ShadingPoint& point) { return {1 - point.u - point.v, point.u, 0}; }

DEVICE float3 generated_coordinates(const ShadingPoint& point, uint slot) {
  const float4 stored = attribute_read(point, slot, {});  // with an alpha of one, if the mesh has it
  return stored.w && !on_lamp(point) ? xyz(stored) : transform_point(world_to_object(point), point.position);
}

DEVICE float3 uv_coordinates(const ShadingPoint& point, uint slot) {
  const bool lamp = point.instance == NONE && !(point.flags & POINT_WORLD);
  return lamp ? parametric_coordinates(point) : xyz(attribute_read(point, slot, {}));
}

DEVICE float3 camera_coordinates(const ShadingPoint& point) {
  const float3 turned = transform_direction(world_to_view(), point.position);
  return point.flags & POINT_WORLD ? turned : turned + translation(world_to_view());
}

// From 0 to 1 across the whole frame.
DEVICE float3 window_coordinates(const ShadingPoint& point) {
  const float3 seen = camera_coordinates(point);
  if (globals.camera.projection >= PROJECTION_EQUIRECTANGULAR) return panorama_window(seen);
  const float scale = globals.camera.orthographic ? 1.0f : safe_divide(1, seen.z);
  const float4 window = globals.camera.window;
  return {(seen.x * scale - window.x) / (window.z - window.x), (seen.y * scale - window.y) / (window.w - window.y), 0};
}

DEVICE float3 reflection_coordinates(const ShadingPoint& point) {
  return point.flags & POINT_WORLD ? point.incoming : mirror_about(point.incoming, point.normal);
}
