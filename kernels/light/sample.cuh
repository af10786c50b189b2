// One sample of all the scene's lights.
#pragma once

#include "light/emission.cuh"
#include "light/linking.cuh"
#include "light/portal.cuh"
#include "light/tree.cuh"

struct LightSample {
  float3 radiance;  // black if there is no sample
  float3 direction;
  float3 target;  // where a shadow ray ends, unless the light is distant
  float pdf;
  uint visibility;
  bool distant, hittable, casts_shadow;
  uint group = 0;          // of a lamp or the world
  uint instance = NONE;    // of an emitter
  uint rules = 0;          // of light and shadow linking
  bool synthetic = false;  // of a lamp
  bool caustic = false;
};

// How far across a surface a shadow ray from `origin` may be off where it ends.
DEVICE float shadow_ray_rounding(float3 normal, float3 origin) {
  return 0x1p-21f * dot(absolute(normal), absolute(origin));
}

DEVICE LightSample sample_emitter(uint index, float3 from, float2 u, uint flags, uint bounces, float time,
                                  DeferredGraph* deferred) {
  const Emitter emitter = emitter_at(read_only(globals.lights.emitters[index]), time);
  const Triangle triangle = emitter_triangle(emitter);
  const EmitterShape shape(triangle, from);
  const float2 weights = shape.sample(triangle, u);
  const float3 offset = shape.first + (emitter.b - emitter.a) * weights.x + (emitter.c - emitter.a) * weights.y;
  const float distance = length(offset);
  const float3 direction = offset / distance, normal = safe_normalize(shape.area);
  const float ray_offset = triangle_ray_offset(triangle, normal, HAS_INSTANCING) + shadow_ray_rounding(normal, from);
  return {emitter_emission(emitter, weights, direction, distance, flags, bounces, time, deferred),
          direction,
          from + offset - normal * copysignf(ray_offset, dot(normal, direction)),
          shape.pdf(direction, distance),
          read_only(globals.instances[emitter.instance].visibility),
          false,
          true,
          true,
          0,
          emitter.instance,
          emitter_rules(emitter.instance)};
}

// A leaf of the tree that is neither a triangle nor a lamp.
constexpr uint WORLD_LIGHT = ~LINK_FLAGS;

// The tree's leaf for a link to it.
DEVICE uint light_node(uint link) {
  const uint index = link & ~LINK_FLAGS;
  if (link & LINK_TRIANGLES) return read_only(globals.lights.emitter_nodes[index]);
  return index == WORLD_LIGHT ? globals.world.node : read_only(globals.lights.lamps[index].node);
}

// Samples the light at a leaf's link. The pdf leaves out the probability of choosing it.
DEVICE LightSample sample_light(uint link, float3 from, float2 u, uint ray_flags, uint bounces,
                                float time = MID_SHUTTER, DeferredGraph* deferred = nullptr) {
  const uint index = link & ~LINK_FLAGS, flags = RAY_EMISSION | (ray_flags & ~(ONE_TRANSPARENT_BOUNCE - 1));
  LightSample sample = {};
  if (HAS_EMITTERS && link & LINK_TRIANGLES) {
    sample = sample_emitter(index, from, u, flags, bounces, time, deferred);
  } else if (HAS_WORLD_MAP && index == WORLD_LIGHT) {
    if (bounce_total(bounces) > globals.world.max_bounces) return {};
    float pdf;
    const float3 direction = sample_world_from(from, u, pdf);
    sample = {world_emission(direction, 0, flags, bounces, deferred),
              direction,
              {},
              pdf,
              globals.world.visibility,
              true,
              true,
              !HAS_SHADOWLESS_WORLD,
              globals.world.group};
    sample.caustic = globals.caustics.from_world;
  } else if (HAS_LAMPS) {
    const Lamp lamp = read_only(globals.lights.lamps[index]);
    const LampView view = lamp_sample(lamp, from, u);
    if (view.scale == 0 || bounce_total(bounces) > lamp.max_bounces) return {};
    sample = {lamp_emission(lamp, view, from, flags, bounces, deferred),
              view.direction,
              from + view.direction * view.distance,
              view.pdf,
              lamp.visibility,
              HAS_SUN_LAMPS && lamp.kind == LAMP_SUN,
              bool(lamp.flags & LAMP_MIS),
              bool(lamp.flags & LAMP_CASTS_SHADOW),
              lamp.group,
              NONE,
              lamp.rules,
              bool(lamp.flags & LAMP_SYNTHETIC),
              bool(lamp.flags & LAMP_CAUSTIC)};
  }
  return sample;
}
