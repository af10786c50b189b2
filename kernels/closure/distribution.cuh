// Distributions of microfacet normals, in the frame of the surface.
#pragma once

#include "closure/lobe.cuh"
#include "sample/warp.cuh"

// Giles 2010, "Approximating the erfinv function".
DEVICE float inverse_erf(float x) {
  float w = -logf(max((1 - x) * (1 + x), 1e-12f));
  if (w < 5) {
    w -= 2.5f;
    const float high = -4.39150654e-06f + w * (-3.5233877e-06f + w * (3.43273939e-07f + w * 2.81022636e-08f));
    return x * (1.50140941f +
                w * (0.246640727f + w * (-0.00417768164f + w * (-0.00125372503f + w * (0.00021858087f + w * high)))));
  }
  w = min(sqrtf(w), 4.1f) - 3;
  const float high = -0.00367342844f + w * (0.00134934322f + w * (0.000100950558f - w * 0.000200214257f));
  return x * (2.83297682f +
              w * (1.00167406f + w * (0.00943887047f + w * (-0.0076224613f + w * (0.00573950773f + w * high)))));
}

// The slope, along the view, of a visible facet of the unit Beckmann distribution. Newton's method runs on the erf
// of the slope, in which the CDF is nearly straight (Jakob 2014, "An Improved Visible Normal Sampling Routine").
DEVICE_CALL float beckmann_visible_slope(float tangent, float u) {
  const float k = tangent * 0.564189584f;
  float low = -1, high = erff(1 / tangent);
  const float target = u * (1 + high + k * quick_exp(-1 / (tangent * tangent)));
  float guess = mix(low, high, mix(u, 1 - sqrtf(1 - u), min(tangent, 1.0f))), slope = 0;
  NO_UNROLL for (uint step = 0; step < 10; step++) {
    slope = inverse_erf(guess);
    const float excess = 1 + guess + k * quick_exp(-slope * slope) - target;
    if (fabsf(excess) < 1e-4f * target) break;
    (excess > 0 ? high : low) = guess;
    guess -= excess / (1 - slope * tangent);
    if (!(guess > low && guess < high)) guess = (low + high) / 2;
  }
  return slope;
}

struct Distribution {
  float alpha_x, alpha_y;
  bool beckmann;

  DEVICE float density(float3 half) const {
    const float tilt = square(half.x / alpha_x) + square(half.y / alpha_y), cos_squared = half.z * half.z;
    const float shape =
        beckmann ? quick_exp(-tilt / cos_squared) / max(square(cos_squared), 1e-20f) : 1 / square(tilt + cos_squared);
    return shape * INV_PI / (alpha_x * alpha_y);
  }

  // Smith's Λ. Beckmann's is the fit of Walter et al. 2007.
  DEVICE float hidden(float3 direction) const {
    const float tan_squared = (square(alpha_x * direction.x) + square(alpha_y * direction.y)) / square(direction.z);
    if (!beckmann) return (sqrtf(1 + tan_squared) - 1) / 2;
    const float a = rsqrtf(tan_squared);
    return a < 1.6f ? (1 + a * (0.396f * a - 1.259f)) / (a * (3.535f + 2.181f * a)) : 0.0f;
  }

  DEVICE float3 sample_visible(float3 view, float2 u) const {
    view = normalize(make_float3(alpha_x * view.x, alpha_y * view.y, view.z));
    const Frame frame = frame_around(make_float3(0, 0, 1), view);
    const float sine = dot(view, frame.x);
    float3 half;
    if (beckmann) {
      half = {-beckmann_visible_slope(max(sine / view.z, 1e-6f), u.x), inverse_erf(2 * u.y - 1), 1};
    } else {
      // A spherical cap, moved by the view (Dupuy and Benyoub 2023).
      half = sample_cone(u, 1 + view.z) + make_float3(sine, 0, view.z);
    }
    half = frame.to_world(half);
    return normalize(make_float3(alpha_x * half.x, alpha_y * half.y, max(half.z, 1e-9f)));
  }

  // Ashikhmin and Shirley 2000, "An Anisotropic Phong BRDF Model". These are its exponents plus one.
  DEVICE float2 phong_sharpness() const { return {2 / square(alpha_x) - 1, 2 / square(alpha_y) - 1}; }

  DEVICE Scatter evaluate_phong(float3 view, float3 light) const {
    const float3 half = normalize(view + light);
    const float2 sharpness = phong_sharpness();
    const float sin_squared = max(half.x * half.x + half.y * half.y, 1e-30f);
    const float exponent = (sharpness.x * half.x * half.x + sharpness.y * half.y * half.y) / sin_squared - 1;
    const float log_cos = sin_squared < 1e-3f ? -sin_squared / 2 : logf(half.z);
    const float pdf =
        sqrtf(sharpness.x * sharpness.y) * quick_exp(exponent * log_cos) / (8 * PI * fabsf(dot(half, view)));
    return {splat(pdf * light.z / max(view.z, light.z)), pdf};
  }

  DEVICE float3 sample_phong(float2 u) const {
    const float2 sharpness = phong_sharpness();
    float2 around = unit_circle(TWO_PI * u.x - PI) * make_float2(rsqrtf(sharpness.x), rsqrtf(sharpness.y));
    around *= rsqrtf(dot(around, around));
    const float log_cos = logf(u.y) / dot(sharpness, around * around), cosine = quick_exp(log_cos);
    const float sine = log_cos > -1e-3f ? safe_sqrt(-2 * log_cos) : sin_from_cos(cosine);
    return {around.x * sine, around.y * sine, cosine};
  }
};
