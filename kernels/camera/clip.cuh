// The far clipping distance, which is a plane's, or for a panorama a sphere's.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

DEVICE bool camera_is_panoramic() { return globals.camera.projection != PROJECTION_FLAT; }

// How far a ray goes for each unit of clipping distance.
DEVICE float clipping_stretch(float3 direction) {
  return camera_is_panoramic() ? 1 : -1 / dot(xyz(globals.camera.to_camera.z), direction);
}

DEVICE float camera_t_max(float3 direction) { return globals.camera.clip_length * clipping_stretch(direction); }
