// What a bake takes from the surface on which its path begins, and what it leaves out.
#pragma once

#include "bake/texel.cuh"
#include "closure/specular.cuh"
#include "film/data_passes.cuh"

DEVICE bool bake_keeps(uint part) { return globals.bake.kept & part; }

// Without what multiple scattering adds to it.
DEVICE float plain_weight(const Lobe& lobe, float roughness, float3 view) {
  if (!is_microfacet(lobe) || !(lobe.kind & MICROFACET_MULTISCATTER)) return average(lobe.weight);
  return average(lobe.weight) * single_scattering_share(lobe, roughness, view);
}

// As in Cycles: Lambert's lobes have no say, and a surface with no others is as rough as can be.
DEVICE float mean_roughness(const Surface& surface, float3 view) {
  float total = 0, weights = 0;
  NO_UNROLL for (uint i = 0; i < surface.count; i++) {
    const Lobe& lobe = surface.lobes[i];
    if (lobe.kind & RAY_DIFFUSE && lobe.kind != LOBE_OREN_NAYAR) continue;
    const float roughness = lobe.kind == LOBE_OREN_NAYAR ? lobe.alpha_x : sqrtf(sqrtf(lobe_alpha_squared(lobe)));
    const float weight = plain_weight(lobe, roughness, view);
    total += weight * roughness;
    weights += weight;
  }
  return weights > 0 ? total / weights : 1;
}

DEVICE float3 baked_value(const ShadingPoint& point, const Surface& surface) {
  switch (globals.bake.output) {
    case BAKE_POSITION: return point.position;
    case BAKE_NORMAL: return mean_lobe_normal(point, surface);
    case BAKE_UV: {
      if (globals.ids.uv_slot == NONE || !attribute_exists(point, globals.ids.uv_slot)) return splat(0);
      const float4 uv = attribute_read(point, globals.ids.uv_slot, {});
      return {uv.x, uv.y, 1};
    }
    case BAKE_ROUGHNESS: return splat(mean_roughness(surface, point.incoming));
    default: return clamp_light(surface.emission, false);
  }
}

DEVICE bool bake_keeps_lobe(const Lobe& lobe) {
  if (is_subsurface(lobe)) return true;
  if (lobe.kind & RAY_DIFFUSE) return bake_keeps(BAKE_KEEPS_DIFFUSE);
  const bool reflects = is_microfacet(lobe) ? lobe.kind & MICROFACET_REFLECTS : lobe.kind & RAY_GLOSSY;
  const bool refracts = is_microfacet(lobe) ? lobe.kind & MICROFACET_REFRACTS : lobe.kind & RAY_TRANSMISSION;
  return (reflects && bake_keeps(BAKE_KEEPS_GLOSSY)) || (refracts && bake_keeps(BAKE_KEEPS_TRANSMISSION));
}

// Returns whether the path goes on. It never goes through the surface, whose transparency becomes the film's.
DEVICE bool bake_surface(const PathState& path, const ShadingPoint& point, Surface& surface) {
  const float clear = average(surface.transparency);
  surface.transparency = splat(0);
  if (globals.bake.output > BAKE_NOTHING) {
    film_add(path.pixel, baked_value(point, surface));
    return false;
  }
  if (!tracing_for_a_pass()) film_add(path.pixel, splat(0), clear);
  const uint count = surface.count;
  surface.drop_lobes();
  NO_UNROLL for (uint i = 0; i < count; i++)
    if (bake_keeps_lobe(surface.lobes[i])) surface.add(surface.lobes[i], 1);
  surface.takes_light &= bake_keeps(BAKE_KEEPS_DIRECT);
  return true;
}
