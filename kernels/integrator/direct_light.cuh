// Light samples: one, several, or some for every light.
#pragma once

#include "caustics/distant_choice.cuh"
#include "caustics/roles.cuh"
#include "film/roles.cuh"
#include "guiding/light_choice.cuh"
#include "integrator/accumulate.cuh"
#include "light/sample.cuh"

struct LightResponse {
  float3 value;  // of the BSDF or the phase function
  float pdf;
};

// A `Vertex` has its `receiver`, `caustic_role`, link_set(), evaluate(const LightSample&), note(PassWeights&, ...) for
// the light passes, and leave(direction, Shadow&), which sets the origin. `share` is how much of a plain path's one
// light sample this one stands for.
template <class Vertex, class Output>
DEVICE void connect(const Vertex& vertex, const Ray& ray, const PathState& path, LightChoice choice, float share,
                    float2 u, uint doubt, Output& output) {
  DeferredGraph graph;
  LightSample light =
      sample_light(choice.link, vertex.receiver.position, u, ray.flags, path.bounces, path_time(path), &graph);
  Caustic caustic;
  bool refracted = false;
  if (HAS_SHADOW_CAUSTICS && light.caustic) {
    refracted = vertex.caustic_role & CAUSTIC_RECEIVER && output.take_caustic(choice.link, u, caustic);
    if (refracted) {
      light.radiance = caustic.radiance;
      light.direction = caustic.direction;
      light.pdf = 1;
      light.hittable = false;
      if (light.distant && !HAS_FLAT_LIGHT_CHOICE) {
        const float chance =
            nominal_distant_chance(choice.link, vertex.receiver.position, vertex.receiver.normal, vertex.link_set());
        share *= chance / choice.pmf;
        choice.pmf = chance;
      }
      if (light.distant) light.pdf = choice.pmf;  // a second time, as in Cycles
    } else if (vertex.caustic_role & CAUSTIC_CASTER && dot(light.direction, vertex.shading_normal()) < 0) {
      return;  // receivers bring this light through the caster themselves
    }
  }
  const float pdf = light.pdf * choice.pmf;
  if (is_zero(light.radiance) || !(pdf > 0) || !lights_receiver(light.rules, vertex.link_set())) return;
  if (tracing_for(PURPOSE_UNSHADOWED_CATCHER) &&
      (light.instance == NONE ? light.synthetic : instance_role(light.instance) != ROLE_SHADOW_CATCHER))
    return;
  const LightResponse response = vertex.evaluate(light);
  // Only a bounce off a surface looks for lights that have shadow linking.
  const bool hittable = light.hittable && !(vertex.receiver.in_volume && blocker_rule(light.rules));
  const float mis = hittable ? power_heuristic(pdf, response.pdf) : 1;

  const float3 radiance = path.throughput * response.value * light.radiance * (share * mis / pdf);
  if (is_zero(radiance) || !is_finite(radiance)) return;
  Shadow shadow =
      shadow_of(path, radiance, shadow_flags(ray.flags, path.relative_weight * share, light.distant, doubt));
  PassWeights pass_weights = pass_weights_of(shadow);
  if (HAS_LIGHT_PASSES && !path.bounces)
    vertex.note(pass_weights, light.direction, light.visibility, response.value, NONE);
  if (HAS_VOLUME_PASSES && (path.bounces ? ray.flags & RAY_VOLUME_SCATTER : vertex.receiver.in_volume))
    pass_weights.flags |= PASS_FLAG_SCATTERED;
  if (HAS_LIGHT_GROUPS)
    pass_weights.flags |=
        (light.instance == NONE ? light.group : instance_light_group(light.instance)) * ONE_LIGHT_GROUP;
  set_pass_weights(shadow, pass_weights);
  if (refracted) {
    shadow.bounces = caustic.bounces;
    if (!path.bounces && doubt == DOUBT_CHOICE_OF_LIGHT)  // it now competes under the indirect clamp
      tally_artefact(path.pixel, ARTEFACT_INDIRECT_CHOICES, path.relative_weight * share);
  }
  if (light.casts_shadow) {
    vertex.leave(light.direction, shadow);
    shadow.span = light.distant ? light.direction : light.target - shadow.origin;
    if (refracted) shadow.origin = caustic.origin, shadow.span = caustic.span;
  }
  if (GENERAL) {
    shadow.radiance *= graph.color();
    if (is_zero(shadow.radiance) || !is_finite(shadow.radiance)) return;
  }
  if (!light.casts_shadow) return film_accumulate_shadow(shadow, splat(1));
  shadow.radiance.x = with_link_tag(shadow.radiance.x, blocker_rule(light.rules));
  pilot_count(path.pixel, ray.flags & RAY_CAMERA ? WORK_FIRST_SHADOW : WORK_LATER_SHADOW);
  output.push_shadow_ray(shadow);
}

DEVICE uint doubt_of(const Receiver& receiver, const PathState& path, LightChoice choice, float share) {
  if (receiver.in_volume) return DOUBT_PLACE_IN_VOLUME;
  if (choice.pmf > SURE_CHOICE) return DOUBT_NONE;
  tally_artefact(path.pixel, ARTEFACT_CHOICES + bool(path.bounces), path.relative_weight * share);
  return DOUBT_CHOICE_OF_LIGHT;
}

// To sample all lights is to take a slot for each lamp, one for the world, and one for all emissive triangles.
struct LightSlot {
  uint link;  // of the leaf, or 0 to let the tree choose
  uint samples;
};

DEVICE LightSlot light_slot(uint slot) {
  if (slot < globals.lights.lamp_count) return {LINK_LEAF | slot, read_only(globals.lights.lamps[slot].samples)};
  if (slot == globals.lights.lamp_count)
    return {LINK_LEAF | WORLD_LIGHT, HAS_WORLD_MAP && globals.world.node != NONE ? globals.world.samples : 0};
  return {0, HAS_EMITTERS ? globals.branches.mesh_light : 0};
}

// Whatever the way of choosing, MIS weighs a sample as a plain path's would be, so rays that hit lights need not know.
// With `index` other than NONE, the caller repeats this, and it stands for a single light sample.
template <class Vertex, class Output>
DEVICE void sample_direct_light(const Vertex& vertex, const Ray& ray, const PathState& path, uint set, uint index,
                                Output& output, const GuideCell* guide = nullptr) {
  if (tracing_for_occlusion() ||
      (tracing_for(PURPOSE_UNSHADOWED_CATCHER) && !(pass_weights_of(path).flags & PASS_FLAG_CAUGHT)))
    return;
  const Branches& branches = globals.branches;
  const SampleStream stream(path.pixel, path.sample);
  const bool is_root = is_branch_root(ray), several = is_root && index == NONE;
  const bool all = HAS_ALL_LIGHTS && (is_root ? branches.all_direct : branches.all_indirect);
  const GuideCell* cell = HAS_SHADOW_CAUSTICS || all ? nullptr : guide;  // the caustics stage must draw the same light
  NO_UNROLL for (uint slot = 0; slot < (all ? globals.lights.lamp_count + 2 : 1); slot++) {
    const LightSlot light = all ? light_slot(slot) : LightSlot{0, 1};
    const uint samples = several ? light.samples : all ? min(light.samples, 1u) : 1;
    NO_UNROLL for (uint i = 0; i < samples; i++) {
      const uint branch = several ? i : is_root ? index : 0;
      const float4 u =
          stream.draw(set + (slot << 16), branch, is_root ? branch_bits(several ? samples : branches.volume) : 0);
      LightChoice choice = {light.link, 1};
      float share = 1.0f / samples;
      if (!light.link) {
        const GuidedChoice chosen =
            choose_guided_light(cell, vertex.receiver, path, u.z, all ? LINK_TRIANGLES : LINK_FLAGS);
        choice = chosen.of_tree;
        if (cell) share *= choice.pmf / chosen.pmf;
      }
      if (!choice.link) continue;
      if (all || weighs_by_flat_chances(bounce_total(path.bounces))) {
        const uint node = light_node(choice.link);
        const float plain_pmf =
            nominal_pmf(all ? light_pmf(vertex.receiver, node) : choice.pmf, node, bounce_total(path.bounces));
        share *= plain_pmf / choice.pmf;
        choice.pmf = plain_pmf;
      }
      const uint doubt =
          is_watched_for_artefacts(path.pixel) ? doubt_of(vertex.receiver, path, choice, share) : DOUBT_NONE;
      connect(vertex, ray, path, choice, share, {u.x, u.y}, doubt, output);
    }
  }
}
