// What the models of hair share, and the simplest of them.
#pragma once

#include "closure/fresnel.cuh"
#include "closure/lobe.cuh"
#include "sample/warp.cuh"

// Its z axis runs along the fibre, and its x axis points to the viewer's side.
DEVICE Frame fibre_frame(float3 tangent, float3 view) { return frame_around(tangent, view); }

DEVICE float3 fibre_tangent(const ShadingPoint& point) { return normalize_or(point.dpdu, {0, 0, 1}); }

// Chiang et al. 2016, "A Practical and Controllable Hair and Fur Model for Production Path Tracing": the log of the
// colour of many hairs, over the root of one's absorption.
DEVICE float hair_darkening(float roughness) {
  const float r = roughness;
  return 5.969f + r * (-0.215f + r * (2.532f + r * (-10.73f + r * (5.574f + r * 0.245f))));
}

DEVICE float3 absorption_from_color(float3 color, float roughness) {
  color = max(color, splat(1e-30f));
  const float3 root = make_float3(logf(color.x), logf(color.y), logf(color.z)) / hair_darkening(roughness);
  return root * root;
}

// Of eumelanin and pheomelanin, in Blender's colours.
DEVICE float3 absorption_from_melanin(float melanin, float redness) {
  return mix(make_float3(0.506f, 0.841f, 1.653f), make_float3(0.343f, 0.733f, 1.924f), redness) *
         -logf(max(1 - melanin, 1e-4f));
}

DEVICE float3 attenuation(float3 depth) { return {quick_exp(-depth.x), quick_exp(-depth.y), quick_exp(-depth.z)}; }

// exp(-x) I0(x), by Abramowitz and Stegun 9.8.1 and 9.8.2.
DEVICE float scaled_bessel_i0(float x) {
  if (x < 3.75f) {
    const float t = x * x * (1 / (3.75f * 3.75f)), high = 0.2659732f + t * (0.0360768f + t * 0.0045813f);
    return quick_exp(-x) * (1 + t * (3.5156229f + t * (3.0899424f + t * (1.2067492f + t * high))));
  }
  const float t = 3.75f / x;
  const float high = 0.00916281f + t * (-0.02057706f + t * (0.02635537f + t * (-0.01647633f + t * 0.00392377f)));
  return rsqrtf(x) * (0.39894228f + t * (0.01328592f + t * (0.00225319f + t * (-0.00157565f + t * high))));
}

// A blurred cone about the fibre (d'Eon et al. 2011, "An Energy-Conserving Hair Reflectance Model"). An inclination is
// the cosine and the sine of the angle to the plane across the fibre.
DEVICE float cone_density(float2 view, float2 light, float variance) {
  const float sharpness = 1 / variance, miss = (square(view.x - light.x) + square(view.y + light.y)) / 2;
  return scaled_bessel_i0(view.x * light.x * sharpness) * quick_exp(-miss * sharpness) * sharpness /
         (1 - quick_exp(-2 * sharpness));
}

// Returns the inclination of the light.
DEVICE float2 sample_blurred_cone(float2 view, float variance, float2 u) {
  const float drop = -variance * logf(max(mix(quick_exp(-2 / variance), 1, u.x), 1e-30f));
  const float sine = (drop - 1) * view.y + safe_sqrt(drop * (2 - drop)) * quick_cos(TWO_PI * u.y - PI) * view.x;
  return {sin_from_cos(sine), sine};
}

// The Hair BSDF node, after Ou et al. 2012, "ISHair: Importance Sampling for Hair Scattering". Its `color` is the
// tangent, `eta` the cuticle's tilt, and `tint` holds the roughness along and around the fibre.
DEVICE Lobe simple_hair_lobe(const ShadingPoint& point, uint kind, float3 weight, float3 tangent, float offset,
                             float along, float around) {
  Lobe lobe = make_lobe(kind, weight, reflecting_normal(point, point.normal));
  lobe.color = normalize_or(tangent, {0, 0, 1});
  lobe.eta = -offset;
  lobe.tint = {clamp(along, 0.001f, 1.0f), clamp(around, 0.001f, 1.0f), 0};
  return lobe;
}

DEVICE bool is_simple_hair(const Lobe& lobe) {
  return HAS_SIMPLE_HAIR && (lobe.kind == LOBE_HAIR_REFLECTION || lobe.kind == LOBE_HAIR_TRANSMISSION);
}

// Cauchy's distribution, cut off at two ends.
struct Cauchy {
  float width, start, span;

  DEVICE Cauchy(float scale, float low, float high)
      : width(scale), start(atanf(low / scale)), span(atanf(high / scale) - start) {}

  DEVICE float density(float x) const { return width / ((x * x + width * width) * span); }
  DEVICE float sample(float u) const { return width * quick_sin(start + u * span) / quick_cos(start + u * span); }
};

DEVICE float fibre_elevation(float3 direction) { return asinf(clamp(direction.z, -1.0f, 1.0f)); }

// Of the sum of the two elevations, less twice the tilt.
DEVICE Cauchy simple_hair_cone(const Lobe& lobe, float view_elevation) {
  const float middle = view_elevation - 2 * lobe.eta;
  return {2 * lobe.tint.x, middle - PI / 2, middle + PI / 2};
}

// As in Cycles, only light samples are kept to one side of the surface.
DEVICE Scatter evaluate_simple_hair(const Lobe& lobe, float3 view, float3 light, bool sampled, float excess) {
  const bool through = lobe.kind == LOBE_HAIR_TRANSMISSION;
  const Frame frame = fibre_frame(lobe.color, view);
  const float3 local = frame.to_local(light);
  const float turn = fabsf(atan2f(local.y, local.x)), cosine = sin_from_cos(local.z), around = lobe.tint.y;
  if (!sampled && ((dot(lobe.normal, light) < 0) != through || (!through && local.x < 0))) return {};
  if (cosine < 1e-3f) return {};
  const float elevation = fibre_elevation(frame.to_local(view));
  const float along = simple_hair_cone(lobe, elevation).density(elevation + fibre_elevation(local) - 2 * lobe.eta);
  const float across = through ? Cauchy(around, -PI / 2, PI / 2).density(PI - turn)
                               : max(quick_cos(min(turn / around, PI) / 2), 0.0f) / (4 * around);
  const float density = along * across / cosine * (sampled ? 1 + excess : 1);
  return {splat(density), density};
}

DEVICE LobeSample sample_simple_hair(const Lobe& lobe, float3 view, float2 u) {
  const bool through = lobe.kind == LOBE_HAIR_TRANSMISSION;
  const Frame frame = fibre_frame(lobe.color, view);
  const float elevation = fibre_elevation(frame.to_local(view)), around = lobe.tint.y;
  const float2 rise = unit_circle(simple_hair_cone(lobe, elevation).sample(u.x) + 2 * lobe.eta - elevation);
  const float spread = asinf(2 * u.y - 1);
  const float2 turn =
      through ? unit_circle(Cauchy(around, -PI / 2, PI / 2).sample(u.y)) * -1.0f : unit_circle(2 * around * spread);
  // Cycles leaves the width out of the shape of a drawn reflection's density, so MIS gives it more than its share.
  const float excess = through ? 0 : quick_cos(around * spread) / max(quick_cos(spread), 1e-4f) - 1;
  return {frame.to_world({turn.x * rise.x, turn.y * rise.x, rise.y}), through, false, splat(excess)};
}
