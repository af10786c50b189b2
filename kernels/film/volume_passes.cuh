// The passes that sort light by what the camera's ray did in volumes: Scatter, Transmit and Majorant.
#pragma once

#include "film/passes.cuh"
#include "film/pass_weights.cuh"

// Transmit has all the light of a path whose camera ray crossed a volume. Of other paths, Scatter has the light that
// the ray after a bounce in a volume brings: that is what `scattered` says.
DEVICE void add_to_volume_passes(uint pixel, uint pass_flags, bool scattered, float3 radiance) {
  if (!HAS_VOLUME_PASSES || tracing_for(PURPOSE_UNSHADOWED_CATCHER)) return;
  const bool transmitted = (pass_flags & (PASS_FLAG_CROSSED_VOLUME | PASS_FLAG_VOLUME)) == PASS_FLAG_CROSSED_VOLUME;
  if (transmitted || scattered) add_to_pass(transmitted ? PASS_VOLUME_TRANSMIT : PASS_VOLUME_SCATTER, pixel, radiance);
}

// For each stretch of a ray that meets a volume. `majorant_depth` is the optical depth of the majorants along all of
// it. The Majorant pass is the mean over the camera rays that get through, so one that scatters takes back its share.
DEVICE void record_volume_segment(PathState& path, bool scatters, float majorant_depth, bool is_first_branch) {
  if (!HAS_VOLUME_PASSES || path.bounces) return;
  PassWeights pass_weights = pass_weights_of(path);
  const bool counted = pass_weights.flags & PASS_FLAG_CROSSED_VOLUME;
  const float earlier_depth = as_float(uint(pass_weights.diffuse_share));  // which is free until the first bounce
  if (is_first_branch && !tracing_for_a_pass()) {
    add_to_pass(PASS_VOLUME_MAJORANT, path.pixel, scatters ? -earlier_depth : majorant_depth);
    add_to_pass(PASS_VOLUME_MAJORANT, path.pixel, float(!scatters) - float(counted), 1);
  }
  pass_weights.diffuse_share = as_uint(earlier_depth + majorant_depth);
  pass_weights.flags |= PASS_FLAG_CROSSED_VOLUME;
  set_pass_weights(path, pass_weights);
}
