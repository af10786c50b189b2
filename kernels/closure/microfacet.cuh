// Evaluates and samples microfacet lobes (Walter et al. 2007), with height-correlated masking.
#pragma once

#include "closure/distribution.cuh"
#include "closure/thin_film.cuh"

DEVICE Distribution lobe_distribution(const Lobe& lobe) {
  Distribution distribution = {lobe.alpha_x, lobe.alpha_x, HAS_BECKMANN && lobe.kind & MICROFACET_BECKMANN};
#if HAS_ANISOTROPY
  distribution.alpha_y = lobe.alpha_y;
#endif
  return distribution;
}

DEVICE Frame lobe_frame(const Lobe& lobe) {
#if HAS_ANISOTROPY
  return frame_around(lobe.normal, lobe.tangent);
#else
  return frame_around(lobe.normal);
#endif
}

DEVICE float alpha_squared(const Lobe& lobe) {
  return lobe_distribution(lobe).alpha_x * lobe_distribution(lobe).alpha_y;
}
DEVICE bool is_mirror_smooth(const Lobe& lobe) { return alpha_squared(lobe) <= 2e-10f; }
DEVICE bool is_phong(const Lobe& lobe) { return HAS_ASHIKHMIN_SHIRLEY && lobe.kind & MICROFACET_ASHIKHMIN_SHIRLEY; }
// Between equal media even a rough surface bends nothing.
DEVICE bool is_index_matched(const Lobe& lobe) { return fabsf(lobe.eta - 1) < 1e-4f; }

DEVICE bool is_flipped(const Lobe& lobe) { return HAS_THIN_WALL && lobe.kind & MICROFACET_FLIPPED; }
DEVICE bool has_film(const Lobe& lobe) { return HAS_THIN_FILM && lobe.kind & MICROFACET_FILM; }

DEVICE float3 filmed_reflectance(const Lobe& lobe, float cosine) {
  float2 film = {};
#if MAY_HAVE_THIN_FILM
  film = {lobe.extra.x, lobe.extra.y};
#endif
  if (lobe.kind & MICROFACET_METAL) return fresnel_film_on_metal(cosine, film, lobe.color, lobe.tint);
  if (lobe.kind & MICROFACET_CONDUCTOR) return fresnel_film(cosine, film, lobe.color, lobe.tint, splat(-1));
  return fresnel_film_on_dielectric(cosine, film, lobe.eta, lobe.color);
}

// What one facet does with light.
struct FacetSplit {
  float3 reflected, refracted;

  DEVICE FacetSplit(const Lobe& lobe, float cosine) : reflected(splat(1)), refracted(splat(0)) {
    const bool refracts = HAS_REFRACTION && lobe.kind & MICROFACET_REFRACTS;
    if (HAS_THIN_FILM && has_film(lobe)) {
      reflected = filmed_reflectance(lobe, cosine);
      if (refracts) refracted = lobe.tint * (1 - reflected);
    } else if (HAS_CONDUCTOR && lobe.kind & MICROFACET_CONDUCTOR) {
      reflected = fresnel_conductor(cosine, lobe.color, lobe.tint);
    } else if (lobe.kind & MICROFACET_METAL) {
      reflected = fresnel_metal(cosine, lobe.color, lobe.tint);
    } else if (lobe.kind & MICROFACET_DIELECTRIC) {
      reflected = fresnel_tinted(cosine, lobe.eta, lobe.color);
      if (refracts) refracted = lobe.tint * (1 - reflected);
    } else if (refracts && lobe.eta * lobe.eta - 1 + cosine * cosine > 0) {
      refracted = lobe.tint;
    }
    if (HAS_REFRACTION && !(lobe.kind & MICROFACET_REFLECTS)) reflected = splat(0);
  }

  DEVICE float refraction_probability() const {
    return HAS_REFRACTION ? safe_divide(sum(refracted), sum(reflected + refracted)) : 0.0f;
  }
};

DEVICE Scatter evaluate_microfacet(const Lobe& lobe, float3 view, float3 light) {
  const Frame frame = lobe_frame(lobe);
  view = frame.to_local(view);
  light = frame.to_local(light);
  if (is_flipped(lobe)) view.z = -view.z;
  const bool through = light.z < 0;
  if (view.z <= 0 || light.z == 0 || is_mirror_smooth(lobe)) return {};
  if (through && (!HAS_REFRACTION || is_index_matched(lobe))) return {};
  if (!(lobe.kind & (through ? MICROFACET_REFRACTS : MICROFACET_REFLECTS))) return {};
  const Distribution distribution = lobe_distribution(lobe);
  if (is_phong(lobe)) return distribution.evaluate_phong(view, light);

  const float3 unscaled = through ? view + light * lobe.eta : view + light;
  const float inverse_length = copysignf(rsqrtf(length_squared(unscaled)), unscaled.z);
  const float3 half = unscaled * inverse_length;
  const float cos_view = dot(view, half), cos_light = dot(light, half);
  // No facet refracts between directions on one side of it. Cycles lets lamps through there all the same, which makes
  // rough glass up to a sixth brighter.
  const FacetSplit split(lobe, cos_view);
  const float jacobian = through ? square(lobe.eta * inverse_length) * fabsf(cos_view * cos_light) : 0.25f;
  const float facets = distribution.density(half) * jacobian / view.z, masking = 1 + distribution.hidden(view);
  const float probability = through ? split.refraction_probability() : 1 - split.refraction_probability();
  return {(through ? split.refracted : split.reflected) * (facets / (masking + distribution.hidden(light))),
          probability * facets / masking};
}

// `u.z` chooses between reflection and refraction.
DEVICE LobeSample sample_microfacet(const Lobe& lobe, float3 view, float3 u) {
  if (is_flipped(lobe)) view = flipped(view, lobe.normal);
  if (dot(view, lobe.normal) <= 0) return {};
  float3 half = lobe.normal;
  if (!is_mirror_smooth(lobe)) {
    const Frame frame = lobe_frame(lobe);
    const Distribution distribution = lobe_distribution(lobe);
    half = frame.to_world(is_phong(lobe) ? distribution.sample_phong({u.x, u.y})
                                         : distribution.sample_visible(frame.to_local(view), {u.x, u.y}));
  }
  const float cosine = dot(view, half);
  if (is_phong(lobe) && !is_mirror_smooth(lobe)) {
    // Cycles makes a ray even of a facet that faces away, and values it at its full length. That adds 2% when rough.
    const float3 direction = half * (2 * fabsf(cosine)) - view;
    return {direction, false, false, splat(length(direction) - 1)};
  }
  const FacetSplit split(lobe, cosine);
  const float probability = split.refraction_probability();
  if (!(u.z < probability)) {
    if (is_zero(split.reflected)) return {};
    return {mirror_about(view, half), false, is_mirror_smooth(lobe), split.reflected / (1 - probability)};
  }
  return {refracted_by(view, half, lobe.eta), true, is_mirror_smooth(lobe) || is_index_matched(lobe),
          split.refracted / probability};
}
