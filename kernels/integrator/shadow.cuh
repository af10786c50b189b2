// The shadow stage. Transparent surfaces are shaded as traversal meets them, since their order does not matter.
#pragma once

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

struct ShadowFilter {
  static constexpr bool ANY_HIT = true;
  const ShadowRay* ray;
  float3 transmittance;
  uint crossed;

  DEVICE void start(const ShadowRay& shadow, Traversal& traversal) {
    ray = &shadow;
    transmittance = splat(1);
    crossed = 0;
    set_time(traversal, queued_time(shadow));
    traversal.start(shadow.origin, shadow.span, 0, shadow_t_max(shadow), RAY_SHADOW);
  }

  DEVICE bool accepts(const Primitive& primitive, const Hit& hit, uint instance) {
    if (tracing_for(PURPOSE_UNSHADOWED_CATCHER) && instance_role(instance) != ROLE_SHADOW_CATCHER) return false;
    if (!blocks_light(instance, *ray)) return false;
    if (!HAS_TRANSPARENT_SHADOWS || !(primitive.tag & PRIMITIVE_TRANSPARENT_SHADOW)) return true;
    const uint flags = RAY_SHADOW | ((ray->flags & TRANSPARENT_DEPTH_BITS) + crossed++ * ONE_TRANSPARENT_BOUNCE);
    if (transparent_depth(flags) >= globals.limits.transparent) return true;
    const ShadingPoint point = point_on_primitive(primitive, instance, hit, -normalize(ray->span),
                                                  hit.t * length(ray->span), flags, ray->bounces, queued_time(*ray));
    transmittance *=
        transparency_shader(read_only(globals.materials[primitive.tag >> MATERIAL_SHIFT].transparency), point);
    return is_zero(transmittance);
  }
};
