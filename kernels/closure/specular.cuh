// Makes the microfacet lobes of each shader node.
#pragma once

#include "closure/microfacet.cuh"
#include "util/texture.cuh"

struct Microfacets {
  float3 normal, tangent;
  float alpha_x, alpha_y;
  uint flags;
  float isotropic_alpha;
  float2 film;

  DEVICE float roughness() const { return HAS_ANISOTROPY ? sqrtf(sqrtf(alpha_x * alpha_y)) : sqrtf(alpha_x); }
};

DEVICE Microfacets microfacets(const ShadingPoint& point, float3 normal, float roughness, uint flags) {
  const float alpha = square(saturate(roughness));
  return {reflecting_normal(point, normal), splat(0), alpha, alpha, flags, alpha};
}

DEVICE Microfacets under_film(Microfacets facets, float nanometres, float ior) {
  if (nanometres > THINNEST_FILM) facets.flags |= MICROFACET_FILM;
  facets.film = {nanometres, max(ior, 1e-5f)};
  return facets;
}

DEVICE Microfacets stretched(Microfacets facets, float aspect, float3 tangent, float turns) {
  facets.tangent = turns != 0 ? rotate_about(tangent, facets.normal, TWO_PI * turns) : tangent;
  facets.alpha_x = saturate(facets.alpha_x / aspect);
  facets.alpha_y = saturate(facets.alpha_y * aspect);
  return facets;
}

DEVICE Microfacets glossy_anisotropy(Microfacets facets, float amount, float3 tangent, float turns) {
  amount = clamp(amount, -0.99f, 0.99f);
  return stretched(facets, amount < 0 ? 1 + amount : 1 / (1 - amount), tangent, turns);
}

DEVICE Microfacets principled_anisotropy(Microfacets facets, float amount, float3 tangent, float turns) {
  return stretched(facets, sqrtf(1 - 0.9f * saturate(amount)), tangent, turns);
}

// The tables are cubes over roughness, sqrt(cosine) and sqrt|(eta - 1) / (eta + 1)|, stored as stacked slices.
// tools/albedo_tables.py says what their channels hold.
constexpr float TABLE_SIZE = 32;

DEVICE float4 albedo_lookup(const Texture& table, float roughness, float cosine, float eta) {
  const float x = (roughness * (TABLE_SIZE - 1) + 0.5f) / TABLE_SIZE;
  const float y = (sqrtf(saturate(cosine)) * (TABLE_SIZE - 1) + 0.5f) / TABLE_SIZE;
  const float z = sqrtf(fabsf((eta - 1) / (eta + 1))) * (TABLE_SIZE - 1), slice = floorf(z);
  return mix(texture_fetch(table, x, (slice + y) / TABLE_SIZE), texture_fetch(table, x, (slice + 1 + y) / TABLE_SIZE),
             z - slice);
}

DEVICE float4 albedo_lookup(const Texture& table, const ShadingPoint& point, const Microfacets& facets, float eta) {
  return albedo_lookup(table, facets.roughness(), dot(point.incoming, facets.normal), eta);
}

// Scales a lobe up by the light that leaves after several bounces among the facets (Turquin 2019). Returns the share
// of the light that is not absorbed on the way.
DEVICE float3 add_multiple_scattering(Lobe& lobe, float albedo, float mean_albedo, float3 mean_fresnel) {
  if (!(lobe.kind & MICROFACET_MULTISCATTER)) return splat(1);
  const float3 kept = albedo + (1 - albedo) * mean_fresnel * mean_albedo / (1 - mean_fresnel * (1 - mean_albedo));
  lobe.weight *= kept / albedo;
  lobe.importance *= average(kept);
  return kept;
}

// The part of a MULTISCATTER lobe's weight that leaves after one bounce.
DEVICE float single_scattering_share(const Lobe& lobe, float roughness, float3 view) {
  const bool glass = lobe.kind & MICROFACET_REFRACTS;
  const float4 albedo = albedo_lookup(glass ? globals.glass_table : globals.reflection_table, roughness,
                                      dot(view, lobe.normal), glass ? lobe.eta : 1);
  return glass && lobe.eta < 1 ? albedo.z : albedo.x;
}

// With caustics off, a diffuse bounce sees no specular lobes.
DEVICE uint allowed_events(const ShadingPoint& point) {
  const bool direct = !(point.flags & RAY_DIFFUSE);
  return (direct || globals.limits.reflective_caustics ? uint(MICROFACET_REFLECTS) : 0u) |
         (direct || globals.limits.refractive_caustics ? uint(MICROFACET_REFRACTS) : 0u);
}

DEVICE Lobe facet_lobe(const Microfacets& facets, uint kind, float3 weight) {
  Lobe lobe = make_lobe(facets.flags | kind, weight, facets.normal);
  lobe.alpha_x = facets.alpha_x;
#if HAS_ANISOTROPY
  lobe.alpha_y = facets.alpha_y;
  lobe.tangent = facets.tangent;
#endif
#if MAY_HAVE_THIN_FILM
  lobe.extra = {facets.film.x, facets.film.y, 0, 0};
#endif
  return lobe;
}

DEVICE Lobe microfacet_lobe(const ShadingPoint& point, const Microfacets& facets, float3 weight, uint events,
                            uint fresnel) {
  const uint seen_as =
      (events & MICROFACET_REFLECTS ? RAY_GLOSSY : 0) | (events & MICROFACET_REFRACTS ? RAY_TRANSMISSION : 0);
  events &= allowed_events(point);
  return facet_lobe(facets, seen_as | events | fresnel, events ? weight : splat(0));
}

DEVICE float relative_ior(const ShadingPoint& point, float ior) {
  return point.flags & POINT_BACKFACING ? 1 / max(ior, 1e-5f) : max(ior, 1e-5f);
}

// `color` tints each further bounce among the facets.
DEVICE Lobe tinted_mirror_lobe(const ShadingPoint& point, const Microfacets& facets, float3 weight, float3 color) {
  Lobe lobe = microfacet_lobe(point, facets, weight, MICROFACET_REFLECTS, 0);
  if (facets.flags & MICROFACET_MULTISCATTER) {
    const float4 table = albedo_lookup(globals.reflection_table, point, facets, 1);
    add_multiple_scattering(lobe, table.x, table.y, saturate(color));
  }
  return lobe;
}

DEVICE Lobe glossy_lobe(const ShadingPoint& point, const Microfacets& facets, float3 color) {
  return tinted_mirror_lobe(point, facets, color, color);
}

DEVICE Lobe metal_lobe(const ShadingPoint& point, const Microfacets& facets, float3 weight, float3 color,
                       float3 edge_tint) {
  Lobe lobe = microfacet_lobe(point, facets, weight, MICROFACET_REFLECTS, MICROFACET_METAL);
  lobe.color = saturate(color);
  lobe.tint = fresnel_metal_dip(lobe.color, saturate(edge_tint));
  const float4 table = albedo_lookup(globals.reflection_table, point, facets, 1);
  lobe.importance *= mix(average(lobe.color), 1, table.z);
  add_multiple_scattering(lobe, table.x, table.y, fresnel_metal_mean(lobe.color, lobe.tint));
  return lobe;
}

DEVICE Lobe conductor_lobe(const ShadingPoint& point, const Microfacets& facets, float3 ior, float3 extinction) {
  Lobe lobe = microfacet_lobe(point, facets, splat(1), MICROFACET_REFLECTS, MICROFACET_CONDUCTOR);
  lobe.color = non_negative(ior);
  lobe.tint = non_negative(extinction);
  const float3 f0 = fresnel_conductor(1, lobe.color, lobe.tint);
  const float3 dip = fresnel_metal_dip_to(f0, fresnel_conductor(EDGE_COSINE, lobe.color, lobe.tint));
  const float4 table = albedo_lookup(globals.reflection_table, point, facets, 1);
  lobe.importance *= mix(average(f0), 1, table.z);
  add_multiple_scattering(lobe, table.x, table.y, saturate(fresnel_metal_mean(f0, dip)));
  return lobe;
}

DEVICE Lobe refraction_lobe(const ShadingPoint& point, const Microfacets& facets, float3 color, float ior) {
  Lobe lobe = microfacet_lobe(point, facets, color, MICROFACET_REFRACTS, 0);
  lobe.eta = relative_ior(point, ior);
  lobe.tint = splat(1);
  return lobe;
}

// `inner_color` tints each further bounce among the facets.
DEVICE Lobe interface_lobe(const ShadingPoint& point, const Microfacets& facets, float3 weight, float3 reflection_tint,
                           float3 refraction_tint, float3 inner_color, float ior) {
  Lobe lobe = microfacet_lobe(point, facets, weight, MICROFACET_REFLECTS | MICROFACET_REFRACTS, MICROFACET_DIELECTRIC);
  lobe.eta = relative_ior(point, ior);
  lobe.color = saturate(reflection_tint * reflectance_from_ior(lobe.eta));
  lobe.tint = refraction_tint;
#if MAY_HAVE_THIN_FILM
  if (point.flags & POINT_BACKFACING) lobe.extra.y *= lobe.eta;
#endif
  const FacetSplit split(lobe, dot(point.incoming, facets.normal));
  lobe.importance *= max(average(split.reflected + split.refracted), 0.01f);
  if (facets.flags & MICROFACET_MULTISCATTER) {
    const float4 table = albedo_lookup(globals.glass_table, point, facets, lobe.eta);
    const bool entering = lobe.eta >= 1;
    add_multiple_scattering(lobe, entering ? table.x : table.z, entering ? table.y : table.w, saturate(inner_color));
  }
  return lobe;
}

DEVICE Lobe glass_lobe(const ShadingPoint& point, const Microfacets& facets, float3 color, float ior) {
  return interface_lobe(point, facets, color, splat(1), splat(1), color, ior);
}

// Light crosses two surfaces on its way through a solid, so each takes the root of its colour.
DEVICE Lobe transmission_lobe(const ShadingPoint& point, const Microfacets& facets, float3 weight, float3 color,
                              float3 tint, float ior) {
  const float3 root = saturate(square_root(color));
  return interface_lobe(point, facets, weight, tint, root, root, ior);
}

struct Reflector {
  Lobe lobe;
  float albedo;  // of the brightest channel, before absorption among the facets
  float3 kept;
};

DEVICE Reflector dielectric_reflector(const ShadingPoint& point, const Microfacets& facets, float3 weight, float3 f0,
                                      float eta) {
  Lobe lobe = microfacet_lobe(point, facets, weight, MICROFACET_REFLECTS, MICROFACET_DIELECTRIC);
  lobe.eta = eta;
  lobe.color = f0;
  const float4 table = albedo_lookup(globals.reflection_table, point, facets, eta);
  float3 albedo = lobe.kind & MICROFACET_REFLECTS && eta != 1 ? mix(f0, splat(1), table.w) : splat(0);
  if (has_film(lobe)) albedo = FacetSplit(lobe, dot(point.incoming, facets.normal)).reflected;
  lobe.importance *= average(albedo);
  const float3 mean_fresnel = mix(f0, splat(1), fresnel_rise(fresnel_dielectric_mean(eta), eta));
  const float3 kept = add_multiple_scattering(lobe, table.x, table.y, mean_fresnel);
  return {lobe, largest(albedo), kept};
}

// A `level` of one half leaves the index of refraction as it is; others scale the reflectance head on.
DEVICE float specular_ior(float ior, float level) {
  ior = max(ior, 1e-5f);
  const float scaled = ior_from_reflectance(reflectance_from_ior(ior) * 2 * level);
  return level == 0.5f ? ior : ior < 1 ? 1 / scaled : scaled;
}

DEVICE Layer specular_layer(const ShadingPoint& point, float3 light, const Microfacets& facets, float3 tint, float ior,
                            float level) {
  const float f0 = reflectance_from_ior(max(ior, 1e-5f)) * 2 * max(level, 0.0f), eta = specular_ior(ior, level);
  const Reflector reflector = dielectric_reflector(point, facets, light, saturate(tint * f0), eta);
  return {reflector.lobe, light_below(light, light * reflector.kept * reflector.albedo)};
}

DEVICE Layer coat_layer(const ShadingPoint& point, float3 light, float amount, float3 tint, float3 normal,
                        float roughness, float ior) {
  const Microfacets facets = microfacets(point, normal, roughness, MICROFACET_MULTISCATTER);
  const float3 coated = light * max(amount, 0.0f);
  const float eta = max(ior, 1.0f);
  const Reflector reflector = dielectric_reflector(point, facets, coated, splat(reflectance_from_ior(eta)), eta);
  if (!(tint == splat(1))) {
    // The tint is that of the way straight through; a slanted way is longer.
    const float way = eta * rsqrtf(max(eta * eta - 1 + square(dot(point.incoming, facets.normal)), 1e-8f));
    tint = raised(non_negative(tint), way);
  }
  return {reflector.lobe, light_below(light, coated * (1 - tint * (1 - reflector.albedo)))};
}
