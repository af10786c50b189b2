// What a bounce finds of the lights that have shadow linking. Its ray would stop at objects that they shine through,
// so a shadow ray goes to one of those that lie in its direction.
#pragma once

#include "bvh/traverse.cuh"
#include "integrator/emission_hit.cuh"
#include "integrator/ray.cuh"
#include "sample/random.cuh"

// One of all the lights that are offered, each with the same chance.
struct LinkedLightSearch {
  static constexpr bool ANY_HIT = false;
  Random random;
  uint receivers;  // the set of the ray's origin
  uint count = 0;
  uint lamp = NONE;
  uint instance = NONE;  // of an emitter
  Hit hit = {};

  DEVICE bool takes(uint rules) {
    return blocker_rule(rules) && lights_receiver(rules, receivers) && random.next() * ++count < 1;
  }

  // As in Cycles, the search ends at an opaque object that no blocker collection lists.
  DEVICE bool accepts(const Primitive& primitive, const Hit& candidate, uint owner) {
    if (tracing_for(PURPOSE_UNSHADOWED_CATCHER) && instance_role(owner) != ROLE_SHADOW_CATCHER) return false;
    if (HAS_EMITTERS && read_only(globals.materials[primitive.tag >> MATERIAL_SHIFT].flags) & MATERIAL_HAS_EMITTERS &&
        takes(emitter_rules(owner))) {
      lamp = NONE;
      instance = owner;
      hit = candidate;
    }
    return !(primitive.tag & PRIMITIVE_TRANSPARENT_SHADOW) && !is_listed_blocker(owner);
  }

  DEVICE void offer(const Lamp& candidate, const Ray& ray, const LampView& view) {
    if (!(view.scale > 0) || !shown_to_ray(candidate.visibility, ray.flags) || !takes(candidate.rules)) return;
    lamp = candidate.index;
    hit.t = view.distance;
  }
};

// A light that turns out to be hidden counts all the same, and gives nothing.
DEVICE_CALL LinkedLightSearch search_linked_lights(Ray ray, Random random, uint receivers, float time) {
  LinkedLightSearch search = {random, receivers};
  const auto offer = [&](const Lamp& lamp, const LampView& view) { search.offer(lamp, ray, view); };
  lamps_in_view(ray, FLOAT_MAX, offer);
  suns_in_view(ray, offer);
  if (!search.count && !globals.lights.has_linked_emitters) return search;
  TraversalStack stack;
  Traversal traversal;
  set_time(traversal, time);
  traversal.start(ray.origin, ray.direction, 0, FLOAT_MAX, ray_kind(ray.flags));
  traversal.run(stack, search);
  if (search.hit.t > traversal.hit.t) search.count = 0;
  return search;
}

// `ray` and `path` have just left a surface, which they reached after `earlier_bounces`.
template <class Output>
DEVICE void connect_linked_light(const Ray& ray, const PathState& path, uint earlier_bounces, Output& output) {
  if (ray.flags & RAY_CAMERA || tracing_for_occlusion()) return;
  const float time = path_time(path);
  const LinkedLightSearch found = search_linked_lights(
      ray, Random(path.pixel, path.sample, first_sample_set(ray, path) + SET_LIGHT), link_tag(path.scatter_pdf), time);
  if (!found.count) return;

  const uint flags = RAY_EMISSION | (ray.flags & TRANSPARENT_DEPTH_BITS);
  const bool distant = found.hit.t == FLOAT_MAX;
  float3 radiance, span = distant ? ray.direction : ray.direction * found.hit.t;
  uint rules, group;
  if (found.lamp != NONE) {
    const Lamp lamp = read_only(globals.lights.lamps[found.lamp]);
    const LampView view =
        distant ? sun_view(lamp, ray.direction) : local_lamp_intersect(lamp, ray.origin, ray.direction);
    radiance =
        lamp_emission(lamp, view, ray.origin, flags, earlier_bounces) * bounce_share(ray, path, lamp.node, view.pdf);
    rules = lamp.rules;
    group = lamp.group;
  } else {
    const Primitive primitive = primitive_at(found.hit.primitive);
    const ShadingPoint point = point_on_primitive(primitive, found.instance, found.hit, -ray.direction, found.hit.t,
                                                  flags, earlier_bounces, time);
    radiance = emitter_shader(read_only(globals.materials[primitive.tag >> MATERIAL_SHIFT].emission), point);
    if (is_triangle(primitive)) {
      const Triangle triangle = triangle_in_world(primitive, found.instance, time);
      radiance *= bounce_share(ray, path, emitter_node(triangle),
                               EmitterShape(triangle, ray.origin).pdf(ray.direction, found.hit.t));
    }
    const float3 normal = point.geometric_normal;
    span += normal * (primitive_ray_offset(primitive, point) + shadow_ray_rounding(normal, ray.origin));
    rules = emitter_rules(found.instance);
    group = instance_light_group(found.instance);
  }
  radiance *= path.throughput * float(found.count);
  if (is_zero(radiance) || !is_finite(radiance)) return;

  Shadow shadow = shadow_of(path, radiance, shadow_flags(ray.flags, path.relative_weight, distant, 0));
  shadow.bounces = earlier_bounces;
  shadow.origin = ray.origin;
  shadow.span = span;
  shadow.radiance.x = with_link_tag(shadow.radiance.x, blocker_rule(rules));
  PassWeights pass_weights = pass_weights_of(shadow);
  pass_weights.flags |= group * ONE_LIGHT_GROUP;
  set_pass_weights(shadow, pass_weights);
  output.push_shadow_ray(shadow);
}
