// Attenuates a shadow ray that no surface has blocked.
#pragma once

#include "integrator/shadow.cuh"
#include "volume/march.cuh"

DEVICE float3 volume_transmittance(const Shadow& shadow, TraversalStack& stack) {
  struct Attenuation {
    enum { SCATTERS = false };
    float3 transmittance;
  } attenuation = {splat(1)};
  // A shadow ray does not carry its sample, but its direction is as good a seed.
  Random random(shadow.pixel, as_uint(shadow.span.x) ^ as_uint(shadow.origin.z),
                as_uint(shadow.span.y) ^ as_uint(shadow.origin.x));
  const float offset = random.next(), distance = length(shadow.span);
  const bool open = shadow.flags & SHADOW_UNBOUNDED;
  March march = {shadow.origin,
                 shadow.span / distance,
                 RAY_SHADOW | (shadow.flags & TRANSPARENT_DEPTH_BITS),
                 shadow.bounces,
                 random,
                 offset,
                 0};
  set_time(march, shadow.time);
  if (HAS_LINKING) march.shadow = &shadow;
  VolumeStack volumes = shadow.volumes;
  march.run(0, open ? FLOAT_MAX : distance * shadow_t_max(shadow), open, volumes, stack, attenuation);
  return attenuation.transmittance;
}
