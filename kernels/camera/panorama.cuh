// Panoramic projections. Directions are in the space that shaders call the camera's: +X ahead, +Y left and +Z up;
// for a mirror ball, -Y ahead and +X right. The camera's window is in each projection's own units.
#pragma once

#include "camera/clip.cuh"

constexpr uint LENS_NEWTON_STEPS = 20;

DEVICE float2 on_circle(float angle) { return {quick_cos(angle), quick_sin(angle)}; }

DEVICE float lens_polynomial(float radius) {
  const float* k = globals.camera.polynomial;
  return -(k[0] + radius * (k[1] + radius * (k[2] + radius * (k[3] + radius * k[4]))));
}

// The angle from the axis that a fisheye sees at this distance from the centre.
DEVICE float fisheye_angle(float radius) {
  if (globals.camera.projection == PROJECTION_FISHEYE_EQUIDISTANT) return radius;
  if (globals.camera.projection == PROJECTION_FISHEYE_LENS_POLYNOMIAL) return lens_polynomial(radius);
  return radius <= 1 ? 2 * asinf(radius) : FLOAT_MAX;
}

DEVICE float fisheye_radius(float angle) {
  if (globals.camera.projection == PROJECTION_FISHEYE_EQUIDISTANT) return angle;
  if (globals.camera.projection == PROJECTION_FISHEYE_EQUISOLID) return quick_sin(angle / 2);
  const float* k = globals.camera.polynomial;
  float r = 0;
  NO_UNROLL for (uint step = 0; step < LENS_NEWTON_STEPS; step++)
    r += safe_divide(lens_polynomial(r) - angle, k[1] + r * (2 * k[2] + r * (3 * k[3] + r * 4 * k[4])));
  return r;
}

// A unit vector, or zero outside the lens's circle.
DEVICE float3 panorama_direction(float2 at) {
  const float squared = dot(at, at);
  const float2 around = on_circle(at.x), up = on_circle(at.y);
  switch (globals.camera.projection) {
    case PROJECTION_EQUIRECTANGULAR: return {around.x * up.x, -around.y * up.x, up.y};
    case PROJECTION_CENTRAL_CYLINDRICAL: return normalize(make_float3(around.x, -around.y, at.y));
    case PROJECTION_EQUIANGULAR_CUBEMAP_FACE: return normalize(make_float3(1, -around.y / around.x, up.y / up.x));
    case PROJECTION_MIRRORBALL: {
      const float twice_rise = 2 * safe_sqrt(1 - squared);
      return squared > 1 ? splat(0) : make_float3(twice_rise * at.x, 2 * squared - 1, twice_rise * at.y);
    }
  }
  const float radius = sqrtf(squared), angle = fisheye_angle(radius);
  if (!(fabsf(angle) <= globals.camera.widest_angle)) return splat(0);
  const float2 tilt = on_circle(angle), side = radius > 0 ? at / radius : make_float2(0, 1);
  return {tilt.x, -side.x * tilt.y, side.y * tilt.y};
}

DEVICE float2 panorama_place(float3 d) {
  const float longitude = -atan2f(d.y, d.x), level = sqrtf(d.x * d.x + d.y * d.y);
  switch (globals.camera.projection) {
    case PROJECTION_EQUIRECTANGULAR: return {longitude, atan2f(d.z, level)};
    case PROJECTION_CENTRAL_CYLINDRICAL: return {longitude, safe_divide(d.z, level)};
    case PROJECTION_EQUIANGULAR_CUBEMAP_FACE: return {longitude, atan2f(d.z, d.x)};
    case PROJECTION_MIRRORBALL: return make_float2(d.x, d.z) * safe_divide(1, safe_sqrt(2 - 2 * d.y));
  }
  const float aside = sqrtf(d.y * d.y + d.z * d.z);
  return make_float2(-d.y, d.z) * safe_divide(fisheye_radius(atan2f(aside, d.x)), aside);
}

// Where a point in camera space appears, from 0 to 1 across the frame as it would be without shift.
DEVICE float3 panorama_window(float3 seen) {
  const float4 window = globals.camera.window;
  const float2 low = {window.x, window.y}, high = {window.z, window.w};
  const float2 at = (panorama_place(safe_normalize(seen)) - low) / (high - low) + globals.camera.shift;
  return {at.x, at.y, 0};
}
