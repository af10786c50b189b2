// All that a graph yields at a point, and the BSDF that its lobes make together.
#pragma once

#include "closure/dispatch.cuh"
#include "closure/dispersion.cuh"
#include "closure/volume.cuh"
#include "general/rows.cuh"

// Room for MAX_LOBES, kept apart from a Surface so that the rest of that can stay in registers.
#if GENERAL
struct Lobes {
  static constexpr uint PIECES = sizeof(Lobe) / sizeof(uint4);
  RowSection<uint4> row;

  DEVICE Lobe operator[](uint index) const { return row.load<Lobe>(index * PIECES); }
  DEVICE void set(uint index, const Lobe& lobe) const { row.store(index * PIECES, lobe); }
};

struct LobeStorage {
  DEVICE Lobes lobes() const { return {RowSection<uint4>::at(globals.general.lobes_at)}; }
};
#else
struct Lobes {
  Lobe* items;

  DEVICE const Lobe& operator[](uint index) const { return items[index]; }
  DEVICE void set(uint index, const Lobe& lobe) const { items[index] = lobe; }
};

struct LobeStorage {
  Lobe items[MAX_LOBES];

  DEVICE Lobes lobes() { return {items}; }
};
#endif

struct Surface {
  Lobes lobes;
  float blur;  // the least alpha that Filter Glossy allows
  uint count = 0;
  float importance = 0;
  bool takes_light = false, takes_light_from_behind = false;
  float3 normal = {}, emission = {}, transparency = {};
  float holdout = 0;
#if HAS_DISPERSION
  float wavelength = 0;          // the random number that draws the path's
  float3 wavelength_color = {};  // black if nothing disperses

  DEVICE void disperse(float3 color, float amount) {
    if (amount > 0) wavelength_color = color;
  }
#endif

  DEVICE void add(Lobe lobe, float weight) {
    if (HAS_HOLDOUT && lobe.kind == LOBE_HOLDOUT) {
      holdout += weight;
      return;
    }
    lobe.weight *= weight;
    lobe.importance *= weight;
    if (!(sum(lobe.weight) >= 3 * MIN_WEIGHT && lobe.importance > 0) || count == MAX_LOBES) return;
    blur_lobe(lobe, blur);
    if (is_microfacet(lobe) ? !is_mirror_smooth(lobe) : !is_subsurface(lobe) && !is_portal(lobe)) {
      takes_light = true;
      takes_light_from_behind |= transmits(lobe);
    }
    importance += lobe.importance;
    lobes.set(count++, lobe);
  }

  DEVICE void drop_lobes() {
    count = 0;
    importance = 0;
    takes_light = false;
  }
};

// Softens the terminator that a bumped normal would cut into diffuse shading (Conty Estevez et al. 2019), and keeps
// light from leaking past the smooth surface's horizon.
DEVICE float bump_shadowing(const ShadingPoint& point, const Lobe& lobe, float3 light, bool sampled) {
  const bool diffuse = lobe.kind & RAY_DIFFUSE;
  if (on_curve(point) || (sampled && (!diffuse || is_translucent(lobe)))) return 1;
  const float cos_light = dot(point.normal, light), cos_tilt = dot(point.normal, lobe.normal);
  if (cos_light * cos_tilt * dot(lobe.normal, light) < 0) return 0;
  if (!diffuse || !(point.flags & POINT_BUMP_CORRECTION)) return 1;
  const float alpha_squared = saturate((1 / square(cos_tilt) - 1) / 8);
  return 2 / (1 + sqrtf(1 + alpha_squared * max(1 / max(square(cos_light), 1e-12f) - 1, 0.0f)));
}

// The object's Shading Offset, which draws the terminator forward.
DEVICE float terminator_shading(const ShadingPoint& point, const Lobe& lobe, float3 light) {
  if (!HAS_SHADING_OFFSET) return 1;
  const float frequency = read_only(globals.instances[point.instance].terminator_frequency);
  const float cosine = min(dot(lobe.normal, light), 1.0f);
  if (frequency <= 1 || cosine <= 0 || lobe.kind == LOBE_TRANSLUCENT) return 1;
  return max(quick_cos(acosf(cosine) * frequency), 0.0f) / cosine;
}

struct SurfaceScatter {
  float3 value;
  float pdf, alpha_squared;  // both are sums weighted by the lobes' importance; the second by their pdf too
};

// Only lobes that share a RAY_ bit with `shown_to` add to the value. `sampled` is the lobe that chose `light`, or NONE,
// and `sample_weight` its LobeSample's weight.
DEVICE SurfaceScatter evaluate_surface(const Surface& surface, const ShadingPoint& point, float3 light, uint shown_to,
                                       uint sampled, float3 sample_weight = {}) {
  SurfaceScatter total = {};
  NO_UNROLL for (uint i = 0; i < surface.count; i++) {
    const Lobe& lobe = surface.lobes[i];
    const float shadowing = bump_shadowing(point, lobe, light, i == sampled);
    if (shadowing == 0) continue;
    const Scatter scatter = evaluate_lobe(lobe, point.incoming, light, i == sampled, sample_weight);
    if (lobe.kind & shown_to)
      total.value += scatter.value * lobe.weight * (shadowing * terminator_shading(point, lobe, light));
    total.pdf += scatter.pdf * lobe.importance;
    total.alpha_squared += scatter.pdf * lobe.importance * lobe_alpha_squared(lobe);
  }
  return total;
}
