// Principled Hair: Chiang et al. 2016, "A Practical and Controllable Hair and Fur Model for Production Path Tracing".
// Light leaves after crossing the fibre 0, 1, 2 or more times.
#pragma once

#include "closure/fibre.cuh"

#if MAY_HAVE_CHIANG_HAIR

DEVICE float twentieth_power(float x) { return square(square(square(x * x) * x)); }

DEVICE float cone_variance(float roughness) {
  const float r = clamp(roughness, 0.001f, 1.0f);
  return square(0.726f * r + 0.812f * r * r + 3.7f * twentieth_power(r));
}

// Its `normal` points across the view, and `alpha_y` is the hit's offset that way, in radii. `color` is the absorption,
// and `alpha_x` the cuticle's tilt. `tint` holds the variance of the reflection, that of the rest, and the radial blur.
DEVICE Lobe chiang_hair_lobe(const ShadingPoint& point, float3 absorption, float roughness, float radial_roughness,
                             float coat, float tilt, float ior) {
  const Frame frame = fibre_frame(fibre_tangent(point), point.incoming);
  Lobe lobe = make_lobe(LOBE_CHIANG_HAIR, splat(1), frame.y);
  const float r = clamp(radial_roughness, 0.001f, 1.0f);
  lobe.tangent = frame.z;
  lobe.alpha_y = clamp(-dot(point.geometric_normal, frame.y), -1.0f, 1.0f);
  lobe.color = absorption;
  lobe.eta = ior;
  lobe.alpha_x = tilt;
  lobe.tint = {cone_variance(saturate(roughness) * (1 - saturate(coat))), cone_variance(roughness),
               (0.265f * r + r * r * (1.194f + 5.372f * twentieth_power(r))) * 0.626657069f};
  return lobe;
}

// The logistic distribution, cut off at half a turn either way.
struct RadialBlur {
  float scale, tail;

  DEVICE explicit RadialBlur(float width) : scale(width), tail(1 / (1 + quick_exp(min(PI / width, 80.0f)))) {}

  DEVICE float density(float angle) const {
    const float fall = quick_exp(-fabsf(angle - TWO_PI * rintf(angle * (1 / TWO_PI))) / scale);
    return fall / (scale * square(1 + fall) * (1 - 2 * tail));
  }

  DEVICE float sample(float u) const { return clamp(-scale * logf(1 / mix(tail, 1 - tail, u) - 1), -PI, PI); }
};

// All that does not depend on the light.
struct ChiangFibre {
  Frame frame;
  float2 inclination, tilt;
  float first_turn, turn_per_crossing;
  float3 shares[4];  // by the number of crossings

  DEVICE ChiangFibre(const Lobe& lobe, float3 view)
      : frame{cross(lobe.normal, lobe.tangent), lobe.normal, lobe.tangent} {
    const float sine = dot(view, lobe.tangent), offset = lobe.alpha_y;
    inclination = {sin_from_cos(sine), sine};
    tilt = unit_circle(lobe.alpha_x);
    const float slant = rsqrtf(max(lobe.eta * lobe.eta - sine * sine, 1e-12f));
    const float inner_offset = clamp(offset * inclination.x * slant, -1.0f, 1.0f);
    first_turn = -2 * asinf(offset);
    turn_per_crossing = PI + 2 * asinf(inner_offset);
    const float3 crossing = attenuation(lobe.color * (2 * sin_from_cos(inner_offset) * lobe.eta * slant));
    const float reflected = fresnel_dielectric(inclination.x * sin_from_cos(offset), lobe.eta);
    const float3 echo = crossing * reflected;
    shares[0] = splat(reflected);
    shares[1] = crossing * square(1 - reflected);
    shares[2] = shares[1] * echo;
    shares[3] = shares[2] * echo / max(1 - echo, splat(1e-12f));
  }

  DEVICE float brightness(uint crossings) const { return dot(shares[crossings], {0.2126f, 0.7152f, 0.0722f}); }
  DEVICE float total_brightness() const { return brightness(0) + brightness(1) + brightness(2) + brightness(3); }

  // The cuticle's scales shift the cones by 2, -1 and -4 times their tilt.
  DEVICE float2 cone(uint crossings) const {
    const float2 twice = complex_product(tilt, tilt), fourfold = complex_product(twice, twice);
    const float2 back = crossings == 1 ? tilt : crossings == 2 ? fourfold : make_float2(1, 0);
    const float2 shifted = complex_product(inclination, crossings ? make_float2(back.x, -back.y) : twice);
    return {fabsf(shifted.x), shifted.y};
  }
};

DEVICE float widened(float variance, uint crossings) {
  return variance * (crossings == 0 ? 1 : crossings == 1 ? 0.25f : 4);
}

DEVICE Scatter evaluate_chiang_hair(const Lobe& lobe, float3 view, float3 light) {
  const ChiangFibre fibre(lobe, view);
  const RadialBlur blur(lobe.tint.z);
  light = fibre.frame.to_local(light);
  const float2 inclination = {sin_from_cos(light.z), light.z};
  const float turn = atan2f(light.y, light.x) - fibre.first_turn;
  Scatter total = {};
  UNROLL for (uint crossings = 0; crossings < 4; crossings++) {
    const float variance = crossings ? widened(lobe.tint.y, crossings) : lobe.tint.x;
    const float density = cone_density(fibre.cone(crossings), inclination, variance) *
                          (crossings < 3 ? blur.density(turn - crossings * fibre.turn_per_crossing) : 1 / TWO_PI);
    total.value += fibre.shares[crossings] * density;
    total.pdf += fibre.brightness(crossings) * density;
  }
  return {total.value, safe_divide(total.pdf, fibre.total_brightness())};
}

DEVICE LobeSample sample_chiang_hair(const Lobe& lobe, float3 view, float3 u) {
  const ChiangFibre fibre(lobe, view);
  float pick = u.z * fibre.total_brightness(), width = fibre.brightness(0);
  uint crossings = 0;
  UNROLL for (uint next = 1; next < 4; next++) {
    if (crossings + 1 == next && pick >= width) {
      pick -= width;
      width = fibre.brightness(next);
      crossings = next;
    }
  }
  if (!(width > 0)) return {};
  // Cycles draws the reflection without the coat's sharpening, which shows in its pictures.
  const float variance = widened(lobe.tint.y, crossings);
  const float2 rise = sample_blurred_cone(fibre.cone(crossings), variance, {clamp(pick / width, 1e-5f, 1.0f), u.y});
  const float stray = crossings < 3 ? RadialBlur(lobe.tint.z).sample(u.x) : TWO_PI * u.x;
  const float angle = fibre.first_turn + crossings * fibre.turn_per_crossing + stray;
  const float2 turn = unit_circle(angle - TWO_PI * rintf(angle * (1 / TWO_PI)));
  return {fibre.frame.to_world({turn.x * rise.x, turn.y * rise.x, rise.y}), crossings > 0};
}

// For passes. As in Cycles, the variance stands in for the roughness.
DEVICE float3 chiang_hair_albedo(const Lobe& lobe, float3 view) {
  return attenuation(square_root(lobe.color) * hair_darkening(lobe.tint.y)) + ChiangFibre(lobe, view).shares[0];
}

#endif
