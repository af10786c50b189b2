// The colours of lobes, for passes.
#pragma once

#include "closure/surface.cuh"

struct LobeAlbedo {
  float3 diffuse, glossy, transmitted;

  DEVICE float3 total() const { return diffuse + glossy + transmitted; }
};

// A microfacet lobe's importance is the mean of its albedo. The Fresnel term at its normal gives the hue and the split.
DEVICE LobeAlbedo microfacet_albedo(const Lobe& lobe, float3 view) {
  const FacetSplit split(lobe, saturate(dot(view, lobe.normal)));
  const float3 scale =
      lobe.weight * safe_divide(lobe.importance, average(lobe.weight * (split.reflected + split.refracted)));
  if (is_flipped(lobe)) return {{}, {}, split.reflected * scale};
  return {{}, split.reflected * scale, split.refracted * scale};
}

DEVICE LobeAlbedo lobe_albedo(const Lobe& lobe, float3 view) {
  if (is_microfacet(lobe)) return microfacet_albedo(lobe, view);
#if MAY_HAVE_CHIANG_HAIR
  if (is_chiang_hair(lobe)) return {{}, lobe.weight * chiang_hair_albedo(lobe, view), {}};
#endif
#if MAY_HAVE_HUANG_HAIR
  if (is_huang_hair(lobe)) return {{}, lobe.weight * huang_hair_albedo(lobe, view), {}};
#endif
  if (lobe.kind & RAY_DIFFUSE) return {lobe.weight, {}, {}};
  if (lobe.kind & RAY_GLOSSY) return {{}, lobe.weight, {}};
  return {{}, {}, lobe.weight};
}

// The share of what lies behind that the passes see. To them a Ray Portal is transparent too.
DEVICE float3 seen_through(const Surface& surface) {
  float3 share = surface.transparency;
  NO_UNROLL for (uint i = 0; HAS_PORTAL && i < surface.count; i++)
    if (is_portal(surface.lobes[i])) share += surface.lobes[i].weight;
  return share;
}

DEVICE float3 opacity_of(const Surface& surface) { return saturate(1 - seen_through(surface)); }

DEVICE float3 lobe_facing(const Lobe& lobe, const ShadingPoint& point) {
  return is_hair(lobe) || is_portal(lobe) ? point.normal : lobe.normal;
}
