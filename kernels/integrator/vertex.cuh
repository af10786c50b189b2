// A shaded point on a surface, as light sampling and bouncing see it.
#pragma once

#include "closure/surface.cuh"
#include "geometry/hit.cuh"
#include "integrator/direct_light.cuh"

struct SurfaceVertex {
  const ShadingPoint& point;
  const Surface& surface;
  Receiver receiver;
  float ray_offset;
  uint volume;  // that this surface bounds, or NONE
  uint caustic_role;
  const GuideCell* guide = nullptr;

  // Transparency is sampled like one more lobe.
  DEVICE float total_importance() const { return surface.importance + fabsf(average(surface.transparency)); }

  DEVICE float3 shading_normal() const { return point.normal; }
  DEVICE uint link_set() const { return receiver_set(point.instance); }

  DEVICE LightResponse evaluate(const LightSample& light) const {
    const SurfaceScatter total = evaluate_surface(surface, point, light.direction, light.visibility, NONE);
    return {total.value, total.pdf / total_importance()};
  }

  DEVICE void note(PassWeights& pass_weights, float3 direction, uint shown_to, float3 value, uint sampled) const {
    note_lobes(pass_weights, point, direction,
               evaluate_surface(surface, point, direction, shown_to & RAY_DIFFUSE, sampled).value, value);
  }

  DEVICE void leave(float3 direction, Shadow& shadow) const {
    shadow.origin = shadow_origin(point, ray_offset, direction);
    cross_if_entered(direction, shadow);
  }

  template <class Traveller>
  DEVICE void cross_if_entered(float3 direction, Traveller& traveller) const {
    if constexpr (MAY_HAVE_VOLUMES) {
      if (volume != NONE && dot(direction, point.geometric_normal) < 0)
        traveller.volumes.cross(volume, point.flags & POINT_BACKFACING);
    }
  }
};
