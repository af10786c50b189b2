// The Sky Texture, in CIE XYZ. `sun` has unit length, and `view` is taken as it comes, as in Cycles.
#pragma once

#include "node/arithmetic.cuh"
#include "util/texture.cuh"

DEVICE float elevation_of(float3 direction) { return asinf(clamp(direction.z, -1.0f, 1.0f)); }

DEVICE_CALL float3 mapped_sky(Texture map, float3 view, float3 sun) {
  const float azimuth = polar_angle(fabsf(view.x * sun.y - view.y * sun.x), view.x * sun.x + view.y * sun.y);
  const float row = copysignf(sqrtf(fabsf(elevation_of(view)) * (2 * INV_PI)), view.z);
  return xyz(texture_fetch(map, azimuth * INV_PI, 0.5f + 0.5f * row));
}

// `bottom` and `top` are its radiance at the rim, before limb darkening. `horizon` is an elevation.
DEVICE_CALL float3 sun_disc(float3 view, float3 sun, float half_angle, float horizon, float3 bottom, float3 top) {
  if (length(view - sun) >= half_angle) return splat(0);
  const float offset = 2 * polar_angle(length(view - sun), length(view + sun)) / half_angle;
  const float elevation = elevation_of(view);
  if (offset >= 1 || elevation <= horizon) return splat(0);
  const float height = 0.5f + 0.5f * (elevation - elevation_of(sun)) / half_angle;
  return mix(bottom, top, height) * (0.4f + 0.6f * sqrtf(1 - offset * offset));
}

// The cosine of the angle to the sun. Of `view`, only its height and its bearing count.
DEVICE float sun_cosine(float3 view, float3 sun) {
  const float up = clamp(view.z, -1.0f, 1.0f);
  const float3 level = normalize_or({view.x, view.y, 0}, {1, 0, 0});
  return clamp(dot(level, sun) * sin_from_cos(up) + up * sun.z, -1.0f, 1.0f);
}

// Hošek and Wilkie 2012, for each of X, Y and Z: `coefficients` has their A to I, and a scale.
DEVICE_CALL float3 hosek_wilkie_sky(const float* coefficients, float3 view, float3 sun) {
  const float up = clamp(view.z, 0.001f, 1.0f), cosine = sun_cosine(view, sun), angle = acosf(cosine);
  const auto channel = [&](uint index) {
    const auto at = [&](uint i) { return read_only(coefficients[10 * index + i]); };
    const float spread = 1 + at(7) * (at(7) - 2 * cosine), aureole = (1 + cosine * cosine) / (spread * sqrtf(spread));
    return at(9) * (1 + at(0) * expf(at(1) / (up + 0.01f))) *
           (at(2) + at(3) * expf(at(4) * angle) + at(5) * cosine * cosine + at(6) * aureole + at(8) * sqrtf(up));
  };
  return {channel(0), channel(1), channel(2)};
}

// Perez et al. 1993, for each of x, y and Y: `coefficients` has their A to E, and a scale.
DEVICE_CALL float3 perez_sky(const float* coefficients, float3 view, float3 sun) {
  const float up = clamp(view.z, 0.001f, 1.0f), cosine = sun_cosine(view, sun), angle = acosf(cosine);
  const auto channel = [&](uint index) {
    const auto at = [&](uint i) { return read_only(coefficients[6 * index + i]); };
    return at(5) * (1 + at(0) * expf(at(1) / up)) * (1 + at(2) * expf(at(3) * angle) + at(4) * cosine * cosine);
  };
  const float x = channel(0), y = channel(1), luminance = channel(2);
  return {safe_divide(x, y) * luminance, luminance, safe_divide(1 - x - y, y) * luminance};
}
