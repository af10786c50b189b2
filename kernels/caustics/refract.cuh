// Turns a receiver's sample of a caustic light into one that the casters in its way refract.
#pragma once

#include "caustics/interface.cuh"
#include "caustics/light.cuh"
#include "caustics/walk.cuh"
#include "film/pass_weights.cuh"

// A hit on a receiver, before it is shaded, with what is needed of its path.
struct CausticVertex {
  Receiver receiver;
  float3 ray_offset;  // along the geometric normal
  float footprint;
  uint link_set;
  uint flags, bounces, pixel, sample;
  uint set;  // its first of random numbers
  bool monochrome;
  bool several;  // whether it may take more than one light sample
  TIME_MEMBER;

  DEVICE CasterView view(float3 leg, float width, uint depth) const {
    return {leg, width, flags, depth, pixel, sample};
  }
};

// How far a light sample has come.
enum class Refraction : uint {
  NOT_TRIED,  // the light is not for caustics, or a caster is not fit for them
  NO_CHAIN,
  SEEDED,  // a walk could start
  FOUND
};

// The bounces after a receiver and so many vertices of its chain. As in Cycles, the first bounce counts as diffuse.
DEVICE uint bounces_past(uint bounces, uint vertices) {
  return bounces + (1u << BOUNCE_DIFFUSE) + (vertices << BOUNCE_TRANSMISSION);
}

// The last vertex samples the light, and is no bounce.
DEVICE bool is_within_limits(uint bounces, uint vertices) {
  const PathLimits& limits = globals.limits;
  return bounce_count(bounces, BOUNCE_DIFFUSE) < limits.diffuse && bounce_total(bounces) + vertices <= limits.bounces &&
         bounce_count(bounces, BOUNCE_TRANSMISSION) + vertices - 1 <= limits.transmission;
}

// Starts the chain where the straight way to the light crosses casters. Other things may be in that way.
DEVICE Refraction seed_chain(const CausticVertex& vertex, const LightSample& light, float2 u, Chain& chain) {
  const float3 origin = chain.receiver.origin(light.direction);
  const float t_max = light.distant ? FLOAT_MAX : length(light.target - origin);
  float t = 0;
  NO_UNROLL for (chain.count = 0;; chain.count++) {
    const ChainHit found = trace_for_chain(origin, light.direction, t, t_max, {true}, chain.time);
    if (found.spot.primitive == NONE) break;
    if (chain.count == MOST_CHAIN_VERTICES) return Refraction::NOT_TRIED;
    t = found.past();
    const Interface crossed =
        interface_at(found.spot, found.instance, vertex.view(light.direction * t, vertex.footprint, vertex.bounces),
                     light.direction);
    if (crossed.eta == 0) return Refraction::NOT_TRIED;
    chain.vertices[chain.count] = {found.spot, found.instance, sample_facet(crossed.distribution, u)};
    chain.etas[chain.count] = crossed.eta;
  }
  return chain.count && is_within_limits(vertex.bounces, chain.count) ? Refraction::SEEDED : Refraction::NO_CHAIN;
}

DEVICE float3 chain_transmittance(const CausticVertex& vertex, const Chain& chain) {
  float3 transmittance = splat(1), color = {}, previous = chain.receiver.position, here = chain.point(0).position;
  NO_UNROLL for (uint i = 0; i < chain.count; i++) {
    const bool last = i + 1 == chain.count;
    const float3 next = chain.point(last ? i : i + 1).position;
    // As in Cycles, a footprint of zero leaves bump mapping out.
    const Interface crossed = interface_at(chain.vertices[i].spot, chain.vertices[i].instance,
                                           vertex.view(here - previous, 0, bounces_past(vertex.bounces, i)),
                                           normalize(last ? chain.to_light(here) : next - here));
    transmittance *= crossed.transmittance;
    if (HAS_DISPERSION && !is_zero(crossed.wavelength_color)) color = crossed.wavelength_color;
    previous = here;
    here = next;
  }
  return is_zero(color) || vertex.monochrome ? transmittance : transmittance * color;
}

// `link` and `u` are the light sample's. Without `walks`, this stops once `chain` is seeded.
DEVICE_CALL Refraction refract_light(const CausticVertex& vertex, uint link, float2 u, bool walks, Chain& chain,
                                     Caustic& caustic) {
  if (!link || link & LINK_TRIANGLES) return Refraction::NOT_TRIED;
  const float3 position = vertex.receiver.position;
  const LightSample light = sample_light(link, position, u, vertex.flags, vertex.bounces);
  if (!light.caustic || !(light.pdf > 0) || dot(light.direction, vertex.receiver.normal) < 0 ||
      !lights_receiver(light.rules, vertex.link_set))
    return Refraction::NOT_TRIED;

  chain.receiver = {position, vertex.ray_offset};
  chain.directional = is_directional(link, light);
  chain.light = chain.directional ? light.direction : light.target;
  set_time(chain, vertex.time);
  const float4 facets =
      SampleStream(vertex.pixel, vertex.sample).draw(vertex.set + SET_FACETS, vertex.several ? as_uint(u.y) : 0);
  const Refraction seeded = seed_chain(vertex, light, {facets.x, facets.y}, chain);
  if (seeded != Refraction::SEEDED || !walks) return seeded;
  const ChainFit fit = walk_chain(chain);
  if (!fit.valid || !is_clear(chain)) return seeded;

  const float3 transmittance = chain_transmittance(vertex, chain);
  const ShadingPoint first = chain.point(0);
  const Leg leg = leg_along(first.position - position);
  const float focus = fit.spread * fabsf(dot(leg.direction, first.normal)) * square(leg.inverse_length);
  const ShadingPoint last = chain.point(chain.count - 1);
  const uint bounces = bounces_past(vertex.bounces, chain.count - 1);
  const ChainLight sent = light_down_chain(link, light, position, last.position, focus, vertex.flags, bounces);
  const float3 origin =
      shadow_origin(last, length(chain.leg_start(chain.count).offset), normalize(chain.to_light(last.position)));
  caustic = {leg.direction,
             caustic_key(link, u),
             sent.radiance * transmittance,
             bounces,
             origin,
             light.distant ? light.direction : sent.target - origin};
  return Refraction::FOUND;
}
