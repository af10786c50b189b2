// Evaluates and samples a lobe of any kind.
#pragma once

#include "closure/chiang_hair.cuh"
#include "closure/diffuse.cuh"
#include "closure/huang_hair.cuh"
#include "closure/sheen.cuh"
#include "closure/specular.cuh"
#include "closure/subsurface.cuh"
#include "closure/thin_wall.cuh"
#include "closure/toon.cuh"

DEVICE bool is_microfacet(const Lobe& lobe) {
  return HAS_MICROFACET && lobe.kind & (MICROFACET_REFLECTS | MICROFACET_REFRACTS);
}
DEVICE bool is_velvet(const Lobe& lobe) { return HAS_VELVET && lobe.kind == LOBE_VELVET; }
DEVICE bool is_chiang_hair(const Lobe& lobe) { return HAS_CHIANG_HAIR && lobe.kind == LOBE_CHIANG_HAIR; }
DEVICE bool is_huang_hair(const Lobe& lobe) { return HAS_HUANG_HAIR && lobe.kind == LOBE_HUANG_HAIR; }
DEVICE bool is_hair(const Lobe& lobe) { return is_simple_hair(lobe) || is_chiang_hair(lobe) || is_huang_hair(lobe); }
DEVICE bool is_portal(const Lobe& lobe) { return HAS_PORTAL && lobe.kind == LOBE_PORTAL; }
DEVICE bool is_rough_translucent(const Lobe& lobe) { return HAS_THIN_WALL && lobe.kind == LOBE_ROUGH_TRANSLUCENT; }
DEVICE bool is_translucent(const Lobe& lobe) {
  return (HAS_TRANSLUCENT && lobe.kind == LOBE_TRANSLUCENT) || is_rough_translucent(lobe);
}

// Whether a bounce off it counts as glossy. Velvet is lit as a glossy lobe, but bounces as a diffuse one.
DEVICE bool is_glossy(const Lobe& lobe) {
  return is_microfacet(lobe) || is_hair(lobe) || (HAS_TOON && lobe.kind == LOBE_GLOSSY_TOON);
}

DEVICE bool transmits(const Lobe& lobe) {
  return lobe.kind & RAY_TRANSMISSION || is_translucent(lobe) || is_chiang_hair(lobe) || is_huang_hair(lobe);
}

DEVICE float lobe_alpha_squared(const Lobe& lobe) { return is_microfacet(lobe) ? alpha_squared(lobe) : 1.0f; }

// Filter Glossy.
DEVICE void blur_lobe(Lobe& lobe, float least_alpha) {
  if (is_microfacet(lobe) || is_huang_hair(lobe)) lobe.alpha_x = max(lobe.alpha_x, least_alpha);
  if (is_chiang_hair(lobe)) lobe.tint = max(lobe.tint, splat(least_alpha));
#if HAS_ANISOTROPY
  if (is_microfacet(lobe)) lobe.alpha_y = max(lobe.alpha_y, least_alpha);
#endif
}

// If this lobe drew `light`, then `sampled` is set and `sample_weight` is the LobeSample's.
DEVICE Scatter evaluate_lobe(const Lobe& lobe, float3 view, float3 light, bool sampled = false,
                             float3 sample_weight = {}) {
  if (is_microfacet(lobe))
    return evaluate_microfacet(lobe, view, sampled && is_phong(lobe) ? light * (1 + sample_weight.x) : light);
#if MAY_HAVE_CHIANG_HAIR
  if (is_chiang_hair(lobe)) return evaluate_chiang_hair(lobe, view, light);
#endif
#if MAY_HAVE_HUANG_HAIR
  if (is_huang_hair(lobe)) return {sampled ? sample_weight : evaluate_huang_hair(lobe, view, light), 1};
#endif
  if (HAS_SIMPLE_HAIR && is_simple_hair(lobe)) return evaluate_simple_hair(lobe, view, light, sampled, sample_weight.x);
  if (is_subsurface(lobe) || is_portal(lobe)) return {};
  if (HAS_OREN_NAYAR && (lobe.kind == LOBE_OREN_NAYAR || is_rough_translucent(lobe)))
    return evaluate_oren_nayar(lobe, is_rough_translucent(lobe) ? flipped(view, lobe.normal) : view, light);
  if (HAS_SHEEN && lobe.kind == LOBE_SHEEN) return evaluate_sheen(lobe, view, light);
  if (is_velvet(lobe)) return evaluate_velvet(lobe, view, light);
  if (is_toon(lobe)) return evaluate_toon(lobe, light);
  const float density = max(dot(lobe.normal, light), 0.0f) * INV_PI;
  return {splat(density), density};
}

DEVICE LobeSample sample_lobe(const Lobe& lobe, float3 view, float3 u) {
  if (is_microfacet(lobe)) {
    LobeSample sample = sample_microfacet(lobe, view, u);
    if ((dot(sample.direction, lobe.normal) < 0) != sample.through) return {};
    sample.through |= is_flipped(lobe);
    return sample;
  }
#if MAY_HAVE_CHIANG_HAIR
  if (is_chiang_hair(lobe)) return sample_chiang_hair(lobe, view, u);
#endif
#if MAY_HAVE_HUANG_HAIR
  if (is_huang_hair(lobe)) return sample_huang_hair(lobe, view, u);
#endif
  if (HAS_SIMPLE_HAIR && is_simple_hair(lobe)) return sample_simple_hair(lobe, view, {u.x, u.y});
  if (HAS_SHEEN && lobe.kind == LOBE_SHEEN) return {sample_sheen(lobe, view, {u.x, u.y})};
  if (is_toon(lobe)) return {sample_toon(lobe, {u.x, u.y})};
  const float3 local = is_velvet(lobe) ? sample_cone({u.x, u.y}, 1) : sample_cosine_hemisphere({u.x, u.y});
  return {frame_around(lobe.normal).to_world(local), is_translucent(lobe)};
}

// Whether the sample goes to the side of the true surface that it is meant for. Hair has no sides.
DEVICE bool clears_surface(const ShadingPoint& point, const Lobe& lobe, const LobeSample& sample) {
  if (is_hair(lobe) || on_curve(point)) return length_squared(sample.direction) > 0;
  const float rise = dot(sample.direction, point.geometric_normal);
  return sample.through ? rise < 0 : rise > 0;
}

// Its `color` is the place where the ray goes on, and its `normal` the direction.
DEVICE Lobe portal_lobe(const ShadingPoint& point, float3 weight, float3 position, float3 direction) {
  Lobe lobe = make_lobe(LOBE_PORTAL, weight, normalize_or(direction, -point.incoming));
  lobe.color = position;
  return lobe;
}

DEVICE Lobe holdout_lobe() { return make_lobe(LOBE_HOLDOUT, splat(1), {}); }
