// What a caster's material does to a chain. As in Cycles, only its first lobe that refracts counts.
#pragma once

#include "generated/shaders.cuh"
#include "caustics/chain.cuh"
#include "integrator/wavelength.cuh"

// Cycles takes Beckmann glass for GGX here, but not Beckmann refraction.
DEVICE Distribution caster_distribution(const Lobe& lobe) {
  Distribution distribution = lobe_distribution(lobe);
  distribution.beckmann &= !(lobe.kind & RAY_GLOSSY);
  return distribution;
}

// A facet's normal along the two tangents, drawn by its projected area.
DEVICE float2 sample_facet(const Distribution& distribution, float2 u) {
  const float steepness = sqrtf(distribution.beckmann ? -logf(1 - u.x) : u.x / (1 - u.x));
  const float2 slope = unit_circle(TWO_PI * u.y) * make_float2(distribution.alpha_x, distribution.alpha_y) * steepness;
  return slope * rsqrtf(1 + dot(slope, slope));
}

// The lobe's value over the density of that facet, in the measure of half vectors. It lacks multiple scattering, as in
// Cycles.
DEVICE float3 facet_transmittance(const Lobe& lobe, float3 view, float3 light) {
  const float3 half = normalize(view + light * lobe.eta);
  const float cosine = fabsf(dot(half, view)), alpha = sqrtf(alpha_squared(lobe));
  const Distribution isotropic = {alpha, alpha, caster_distribution(lobe).beckmann};
  const Frame frame = frame_around(lobe.normal);
  const float masking = 1 + isotropic.hidden(frame.to_local(view)) + isotropic.hidden(frame.to_local(light));
  const float share = lobe.kind & MICROFACET_MULTISCATTER ? single_scattering_share(lobe, sqrtf(alpha), view) : 1;
  return lobe.weight * FacetSplit(lobe, cosine).refracted *
         (share * cosine / (masking * fabsf(dot(lobe.normal, view)) * square(dot(lobe.normal, half))));
}

// How a path sees a caster.
struct CasterView {
  float3 leg;  // that ends on it
  float footprint;
  uint flags, bounces;
  uint pixel, sample;
};

struct Interface {
  float eta;  // as a Chain has it; zero if no chain can pass here
  Distribution distribution;
  float3 transmittance;
  float3 wavelength_color;  // black if nothing disperses
};

// The transmittance is towards `light`.
DEVICE_CALL Interface interface_at(Spot spot, uint instance, CasterView view, float3 light) {
  Path path = {};
  path.pixel = view.pixel, path.sample = view.sample;
  ShadingPoint point = point_on_caster(spot, instance, path_time(path), -normalize(view.leg));
  if (!on_triangle(point) || !(point.flags & POINT_SMOOTH)) return {};
  point.ray_length = length(view.leg);
  point.footprint = view.footprint;
  point.flags |= RAY_DIFFUSE | (view.flags & TRANSPARENT_DEPTH_BITS);
  point.bounces = view.bounces;

  LobeStorage storage;
  Surface surface = {storage.lobes(), 0};
  show_wavelength(path, surface);
  const uint material = primitive_tag(spot.primitive) >> MATERIAL_SHIFT;
  caster_shader(read_only(globals.materials[CHECKED_INDEX(material, globals.material_count)].surface), point, surface);
  NO_UNROLL for (uint i = 0; i < surface.count; i++) {
    const Lobe& lobe = surface.lobes[i];
    if (!is_microfacet(lobe) || !(lobe.kind & RAY_TRANSMISSION) || is_flipped(lobe)) continue;
    Interface found = {relative_ior(point, lobe.eta), caster_distribution(lobe),
                       facet_transmittance(lobe, point.incoming, light)};
#if HAS_DISPERSION
    found.wavelength_color = surface.wavelength_color;
#endif
    return found;
  }
  return {};
}
