// What a ray's flags imply for tracing it.
#pragma once

#include "camera/clip.cuh"
#include "camera/shutter.cuh"

// A transmitted ray counts as that alone, though graphs also see it as diffuse or glossy. One that a volume has
// scattered sees what a diffuse one does.
DEVICE uint ray_kind(uint flags) {
  return flags & RAY_TRANSMISSION ? RAY_TRANSMISSION : flags & RAY_VOLUME_SCATTER ? RAY_DIFFUSE : flags & RAY_ALL;
}

DEVICE float ray_t_max(const Ray& ray, const Path& path, float time) {
  if (HAS_OWN_OCCLUSION_DISTANCE && (ray.flags & (RAY_SHORT | RAY_VOLUME_SCATTER)) == RAY_SHORT) return path.lowest_pdf;
  if (HAS_SHORT_RAYS && ray.flags & RAY_SHORT) return globals.film.occlusion_distance;
  return ray.flags & RAY_CAMERA ? camera_t_max(seen_at_mid_shutter(ray.direction, time)) : FLOAT_MAX;
}
