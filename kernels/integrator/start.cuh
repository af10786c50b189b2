// The generate stage.
#pragma once

#include "bake/start.cuh"
#include "camera/camera.cuh"
#include "film/pass_weights.cuh"

DEVICE void start_state(const Batch& batch, uint index, Ray& ray, PathState& path) {
  start_batch_path(batch, index, ray, path);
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
