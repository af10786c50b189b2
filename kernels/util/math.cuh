// Scalar and vector arithmetic.
#pragma once

#include "util/check.cuh"
#include "util/platform.cuh"

constexpr float PI = 3.14159265358979f;
constexpr float TWO_PI = 2 * PI;
constexpr float INV_PI = 1 / PI;
constexpr float FLOAT_MAX = 3.402823466e38f;
constexpr float BELOW_ONE = 0x1.fffffep-1f;
constexpr uint NONE = 0xffffffffu;

DEVICE float square(float x) { return x * x; }
DEVICE float clamp(float x, float low, float high) { return min(max(x, low), high); }
DEVICE int clamp(int x, int low, int high) { return min(max(x, low), high); }
DEVICE float saturate(float x) { return clamp(x, 0.0f, 1.0f); }
DEVICE float mix(float a, float b, float t) { return a + (b - a) * t; }
DEVICE float safe_sqrt(float x) { return sqrtf(max(x, 0.0f)); }
DEVICE float safe_divide(float a, float b) { return b != 0 ? a / b : 0.0f; }
DEVICE float sin_from_cos(float cosine) { return safe_sqrt(1 - cosine * cosine); }
DEVICE bool is_finite(float x) { return fabsf(x) <= FLOAT_MAX; }
DEVICE float smoothstep(float x) {
  x = saturate(x);
  return x * x * (3 - 2 * x);
}

DEVICE float3 splat(float x) { return {x, x, x}; }
DEVICE float3 xyz(float4 a) { return {a.x, a.y, a.z}; }
DEVICE float4 with_w(float3 a, float w) { return {a.x, a.y, a.z, w}; }
DEVICE float component(float3 a, uint axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }

#define VECTOR_OPERATOR(op)                                                                                  \
  DEVICE float2 operator op(float2 a, float2 b) { return {a.x op b.x, a.y op b.y}; }                         \
  DEVICE float2 operator op(float2 a, float b) { return {a.x op b, a.y op b}; }                              \
  DEVICE float2 operator op(float a, float2 b) { return {a op b.x, a op b.y}; }                              \
  DEVICE float3 operator op(float3 a, float3 b) { return {a.x op b.x, a.y op b.y, a.z op b.z}; }             \
  DEVICE float3 operator op(float3 a, float b) { return {a.x op b, a.y op b, a.z op b}; }                    \
  DEVICE float3 operator op(float a, float3 b) { return {a op b.x, a op b.y, a op b.z}; }                    \
  DEVICE float4 operator op(float4 a, float4 b) { return {a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w}; } \
  DEVICE float4 operator op(float4 a, float b) { return {a.x op b, a.y op b, a.z op b, a.w op b}; }          \
  DEVICE float4 operator op(float a, float4 b) { return {a op b.x, a op b.y, a op b.z, a op b.w}; }          \
  template <class T>                                                                                         \
  DEVICE void operator op## = (float2 & a, T b) {                                                            \
    a = a op b;                                                                                              \
  }                                                                                                          \
  template <class T>                                                                                         \
  DEVICE void operator op## = (float3 & a, T b) {                                                            \
    a = a op b;                                                                                              \
  }                                                                                                          \
  template <class T>                                                                                         \
  DEVICE void operator op## = (float4 & a, T b) {                                                            \
    a = a op b;                                                                                              \
  }
VECTOR_OPERATOR(+)
VECTOR_OPERATOR(-)
VECTOR_OPERATOR(*)
VECTOR_OPERATOR(/)
#undef VECTOR_OPERATOR

DEVICE float3 operator-(float3 a) { return {-a.x, -a.y, -a.z}; }
DEVICE bool operator==(float3 a, float3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
DEVICE float3 min(float3 a, float3 b) { return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)}; }
DEVICE float3 max(float3 a, float3 b) { return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)}; }
DEVICE float3 absolute(float3 a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }
DEVICE float3 non_negative(float3 a) { return max(a, splat(0)); }
DEVICE float3 saturate(float3 a) { return {saturate(a.x), saturate(a.y), saturate(a.z)}; }
DEVICE float3 mix(float3 a, float3 b, float t) { return a + (b - a) * t; }
DEVICE float4 mix(float4 a, float4 b, float t) { return a + (b - a) * t; }
DEVICE float3 exponential(float3 a) { return {quick_exp(a.x), quick_exp(a.y), quick_exp(a.z)}; }
DEVICE float sum(float3 a) { return a.x + a.y + a.z; }
DEVICE float average(float3 a) { return sum(a) * (1.0f / 3); }
DEVICE float largest(float3 a) { return max(max(a.x, a.y), a.z); }
DEVICE bool is_zero(float3 a) { return a == splat(0); }
DEVICE bool is_finite(float3 a) { return is_finite(a.x) && is_finite(a.y) && is_finite(a.z); }

DEVICE float dot(float2 a, float2 b) { return a.x * b.x + a.y * b.y; }
DEVICE float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
// Spelt out, so that equal arguments give equal bits wherever it is inlined: watertightness rests on it.
DEVICE float dot(float3 a, float3 b) { return fmaf(a.z, b.z, fmaf(a.y, b.y, rounded_product(a.x, b.x))); }
DEVICE float3 cross(float3 a, float3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
DEVICE float length_squared(float3 a) { return dot(a, a); }
DEVICE float length(float3 a) { return sqrtf(dot(a, a)); }
DEVICE float3 normalize(float3 a) { return a * rsqrtf(dot(a, a)); }
DEVICE float3 normalize_or(float3 a, float3 fallback) {
  const float squared = dot(a, a);
  return squared > 1e-37f && squared <= FLOAT_MAX ? a * rsqrtf(squared) : fallback;
}
DEVICE float3 safe_normalize(float3 a) { return normalize_or(a, splat(0)); }

// a*b - c*d without cancellation (Kahan).
DEVICE float difference_of_products(float a, float b, float c, float d) {
  const float cd = rounded_product(c, d);
  return fmaf(a, b, -cd) + fmaf(-c, d, cd);
}

// Keeps the direction of a sliver's normal.
DEVICE float3 accurate_cross(float3 a, float3 b) {
  return {difference_of_products(a.y, b.z, a.z, b.y), difference_of_products(a.z, b.x, a.x, b.z),
          difference_of_products(a.x, b.y, a.y, b.x)};
}

// Both vectors point away from the surface.
DEVICE float3 mirror_about(float3 direction, float3 normal) { return 2 * dot(direction, normal) * normal - direction; }

// Rodrigues' formula; the axis has unit length.
DEVICE float3 rotate_about(float3 a, float3 axis, float angle) {
  const float cosine = cosf(angle);
  return a * cosine + cross(axis, a) * sinf(angle) + axis * (dot(axis, a) * (1 - cosine));
}

// Binary search among `count` ascending keys, of which the first is not above `value`.
template <class T, class Key>
DEVICE uint last_not_above(uint count, T value, Key key) {
  uint low = 0;
  for (uint high = count; high - low > 1;) {
    const uint middle = (low + high) / 2;
    if (key(middle) <= value) low = middle;
    else high = middle;
  }
  return low;
}
