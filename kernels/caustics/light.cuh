// What a light sample sends down a chain.
#pragma once

#include "caustics/density.cuh"
#include "light/sample.cuh"

// Cycles' cap on the geometry term, which has no bound at a focus. For a lamp with a place it is per square unit.
constexpr float LARGEST_GEOMETRY_TERM = 2;

DEVICE bool is_directional(uint link, const LightSample& light) {
  return light.distant || (HAS_AREA_LAMPS && read_only(globals.lights.lamps[link & ~LINK_FLAGS].flags) & LAMP_PARALLEL);
}

// A local lamp's sample from `receiver`, as seen from `last`, with the density that Cycles' picture takes it to have.
DEVICE LampView view_of_sample(const Lamp& lamp, const LightSample& light, float3 receiver, float3 last) {
  const float distance = length(light.target - last);
  const float3 direction = (light.target - last) / distance;
  const bool flat = HAS_AREA_LAMPS && lamp.kind == LAMP_AREA;
  if (!flat && !(lamp.flags & LAMP_SPHERE)) {
    // Cycles normalises a disk here, whatever its switch says.
    const float area = lamp.flags & LAMP_UNNORMALIZED ? 0.25f : lamp.radius > 0 ? PI * square(lamp.radius) : 1;
    return {direction, -direction, distance, spot_falloff(lamp, direction), square(distance) / area};
  }
  // The second time, Cycles centres an area lamp on the sample.
  const float pdf = light.pdf * nominal_lamp_pdf(lamp.index, flat ? light.target : lamp.position, last, direction) /
                    nominal_lamp_pdf(lamp.index, lamp.position, receiver, light.direction);
  if (flat) return {direction, lamp.direction, distance, AreaLamp(lamp, last).view(direction).scale, pdf};
  return {direction, safe_normalize(light.target - lamp.position), distance,
          RoundLamp(lamp, last).view(direction, true).scale, pdf};
}

struct ChainLight {
  float3 radiance;  // over the sample's density, and with the geometry term
  float3 target;    // where the shadow ray ends, unless the light is distant
};

// `light` was sampled from `receiver`, and the chain ends at `last`. The receiver sees `focus` times the solid angle
// that the last leg sweeps.
DEVICE ChainLight light_down_chain(uint link, const LightSample& light, float3 receiver, float3 last, float focus,
                                   uint ray_flags, uint bounces) {
  const uint index = link & ~LINK_FLAGS, flags = RAY_EMISSION | (ray_flags & TRANSPARENT_DEPTH_BITS);
  float cap = LARGEST_GEOMETRY_TERM;
  if (HAS_WORLD_MAP && index == WORLD_LIGHT)
    return {world_emission(light.direction, 0, flags, bounces) * (min(focus, cap) / light.pdf)};
  const Lamp lamp = read_only(globals.lights.lamps[index]);
  LampView view;
  if (light.distant) {
    view = sun_view(lamp, light.direction);
  } else if (HAS_AREA_LAMPS && lamp.flags & LAMP_PARALLEL) {
    view = AreaLamp(lamp, receiver).view(light.direction);
    view.distance = dot(lamp.position - last, lamp.direction) / dot(light.direction, lamp.direction);
  } else {
    view = view_of_sample(lamp, light, receiver, last);
    cap *= square(view.distance) / fabsf(dot(view.normal, view.direction));
  }
  if (!(view.scale > 0 && view.distance > 0)) return {};
  return {lamp_emission(lamp, view, last, flags, bounces) * (min(focus, cap) / view.pdf),
          light.distant ? last : last + view.direction * view.distance};
}
