// The generate stage.
#pragma once

#include "bake/start.cuh"
#include "camera/camera.cuh"
#include "film/pass_weights.cuh"

DEVICE void start_photon(Ray& ray, Path& path) {
  const Photon photon = globals.pilot.photons[pixel_index(globals.film, path.pixel)];
  const bool exists = !is_zero(photon.direction);
  if (exists) ray.origin = photon.origin, ray.direction = photon.direction;
  ray.t_min = exists ? 0 : FLOAT_MAX;
  ray.flags = RAY_DIFFUSE | RAY_REFLECTION | RAY_NO_MIS;  // the camera would clip it
  path.throughput = splat(exists);
}

DEVICE void start_state(const Batch& batch, uint index, Ray& ray, PathState& path) {
  start_batch_path(batch, index, ray, path);
  if (HAS_PILOT && globals.pilot.photons) start_photon(ray, path);
  if (HAS_BAKING) aim_at_texel(ray, path);
  set_pass_weights(path, {0, uint(pack_shares<FEATURE_WEIGHT_BITS>(splat(HAS_DENOISING_PASSES))), 0});
#if MAY_HAVE_SHADOW_CAUSTICS
  path.caustics = {};
#endif
#if MAY_HAVE_VOLUMES
  // As in Cycles, a bake begins in the world's volume alone.
  path.volumes = VolumeStack::holding(HAS_BAKING ? globals.world_volume : VOLUMES_UNKNOWN);
#endif
}
