// The shadow stage. Transparent surfaces are shaded as traversal meets them, since their order does not matter.
#pragma once

#include "bvh/opacity.cuh"
#include "bvh/traverse.cuh"
#include "film/roles.cuh"
#include "generated/shaders.cuh"
#include "geometry/hit.cuh"
#include "integrator/accumulate.cuh"
#include "integrator/queued.cuh"
#include "light/linking.cuh"

// Stops a hair short, for lamps that lie in the plane of a ceiling.
DEVICE float shadow_t_max(const ShadowRay& shadow) {
  return shadow.flags & SHADOW_UNBOUNDED ? FLOAT_MAX : 1 - 0x1p-18f;
}

DEVICE bool lets_light_through(const Primitive& primitive) {
  return HAS_TRANSPARENT_SHADOWS && primitive.tag & PRIMITIVE_TRANSPARENT_SHADOW;
}

struct ShadowFilter {
  static constexpr bool ANY_HIT = true;
  const ShadowRay* ray;
  float3 transmittance;
  uint crossed;

  template <class Search>
  DEVICE void start(const ShadowRay& shadow, Search& traversal) {
    ray = &shadow;
    transmittance = splat(1);
    crossed = 0;
    set_time(traversal, queued_time(shadow));
    traversal.start(shadow.origin, shadow.span, 0, shadow_t_max(shadow), RAY_SHADOW);
  }

  DEVICE bool is_blocker(uint instance) const {
    if (tracing_for(PURPOSE_UNSHADOWED_CATCHER) && instance_role(instance) != ROLE_SHADOW_CATCHER) return false;
    return blocks_light(instance, *ray);
  }

  DEVICE bool accepts(const Primitive& primitive, const Hit& hit, uint instance) {
    if (!is_blocker(instance)) return false;
    if (!lets_light_through(primitive)) return true;
    const uint flags = RAY_SHADOW | ((ray->flags & TRANSPARENT_DEPTH_BITS) + crossed++ * ONE_TRANSPARENT_BOUNCE);
    if (transparent_depth(flags) >= globals.limits.transparent) return true;
    if (HAS_OPACITY_MASKS)
      if (const uint opacity = masked_opacity(primitive, hit)) return opacity == OPACITY_OPAQUE;
    const ShadingPoint point = point_on_primitive(primitive, instance, hit, -normalize(ray->span),
                                                  hit.t * length(ray->span), flags, ray->bounces, queued_time(*ray));
    transmittance *=
        transparency_shader(read_only(globals.materials[primitive.tag >> MATERIAL_SHIFT].transparency), point);
    return is_zero(transmittance);
  }
};

// Of a ray in the split scheduler's queue, once it is traced.
DEVICE void finish_shadow(Shadow* shadows, uint index, bool blocked, float3 transmittance) {
  if (!HAS_VOLUMES) {
    if (!blocked) film_accumulate_shadow(load(shadows, index), transmittance);
    return;
  }
  // The volumes' kernel goes on from here, and needs the rule for blockers too.
  ShadowRay& shadow = queued(shadows, index);
  float3 radiance = shadow.radiance * transmittance;
  radiance.x = with_link_tag(radiance.x, link_tag(shadow.radiance.x));
  shadow.radiance = blocked ? splat(0) : radiance;
}
