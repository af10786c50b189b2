// Burley's diffusion profile (Christensen and Burley 2015), sampled by a probe ray along one of three axes (King et al.
// 2013, "BSSRDF Importance Sampling").
#pragma once

#include "sample/random.cuh"
#include "sample/warp.cuh"

constexpr float BURLEY_REACH = 16;             // in units of the radius
constexpr float BURLEY_WITHIN = 0.996379009f;  // the share of the light within that

// Over the distance from the entry, for each channel that has a radius.
DEVICE float3 burley_density(float3 radius, float distance) {
  const auto channel = [&](float d) {
    const float third = quick_exp(-distance / (3 * d));
    return distance < BURLEY_REACH * d ? (third + third * third * third) / (4 * d * BURLEY_WITHIN) : 0.0f;
  };
  return {channel(radius.x), channel(radius.y), channel(radius.z)};
}

// The profile is the sum of two exponentials. Only the wider has any light to speak of beyond the reach.
DEVICE float sample_burley(float u) {
  const float share = u * BURLEY_WITHIN;
  const bool narrow = share < 0.25f;
  return min(logf(narrow ? 1 - 4 * share : (1 - share) / 0.75f) * (narrow ? -1 : -3), BURLEY_REACH * 0.9999f);
}

struct BurleyProbe {
  float3 origin, direction;
  float length, pdf;

  // Probes run inwards, since a sphere is seen only from outside.
  DEVICE BurleyProbe(float3 entry, float3 inwards, float3 radius, float3 u, Random& random) {
    const float3 present = {float(radius.x > 0), float(radius.y > 0), float(radius.z > 0)};
    const float channel = u.x * sum(present), axis = u.y;
    const float d = channel < present.x ? radius.x : channel < present.x + present.y ? radius.y : radius.z;
    const float distance = sample_burley(u.z) * d;
    const Frame frame = frame_around(inwards);
    direction = axis < 0.5f ? frame.z : axis < 0.75f ? frame.x : frame.y;
    length = 2 * safe_sqrt(square(BURLEY_REACH * d) - square(distance));
    origin = entry + direction_about(direction, 0, random.next()) * distance - direction * (length / 2);
    pdf = sum(burley_density(radius, distance)) / sum(present);
  }
};

// The power heuristic among the three axes, over the probability and the cosine of the one that was taken.
DEVICE float burley_axis_weight(float3 inwards, float3 probe, float3 exit_normal) {
  const float3 probabilities = absolute(frame_around(inwards).to_local(exit_normal)) * make_float3(0.25f, 0.25f, 0.5f);
  return fabsf(dot(probe, exit_normal)) * (fabsf(dot(probe, inwards)) > 0.5f ? 0.5f : 0.25f) /
         length_squared(probabilities);
}
