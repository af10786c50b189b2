// Principled Hair: Huang et al. 2022, "A Microfacet-based Hair Scattering Model". The fibre is a rough elliptical rod.
// Sampling follows a ray through it, and evaluation integrates over its width, so no density is known: as in Cycles,
// it counts as one.
#pragma once

#include "closure/fibre.cuh"
#include "closure/specular.cuh"
#include "sample/sobol.cuh"

#if MAY_HAVE_HUANG_HAIR

struct HuangHair {
  Lobe lobe;
  float3 transparency;  // where the ray passes by a flat fibre that is seen edge on
};

// Its `normal` is the ellipse's long axis, `color` the absorption, and `tint` scales the light by its crossings.
// `alpha_y` is the hit's offset in long radii, and `extra` holds the tilt, the aspect and half a pixel's width.
DEVICE HuangHair huang_hair(const ShadingPoint& point, float3 absorption, float roughness, float tilt, float ior,
                            float aspect, float3 long_axis, float radius, float3 strengths) {
  const Frame seen = fibre_frame(fibre_tangent(point), point.incoming);
  const bool flat = aspect != 1 && on_curve(point);
  const float3 axis = flat ? frame_around(seen.z, long_axis).x : seen.y;
  Lobe lobe = make_lobe(LOBE_HUANG_HAIR, splat(largest(strengths) > 0), axis);
  aspect = max(flat && aspect > 1 ? 1 / aspect : aspect, 1e-3f);
  lobe.tangent = seen.z;
  lobe.color = absorption;
  lobe.eta = max(ior, 1e-5f);
  lobe.tint = non_negative(strengths);
  lobe.alpha_x = clamp(roughness, 0.001f, 1.0f);
  lobe.alpha_y = -dot(seen.y, point.normal);
  lobe.extra = {-tilt, aspect, point.flags & RAY_CAMERA && on_curve(point) ? point.footprint / (2 * radius) : 1, 0};
  if (square(lobe.alpha_y) < 1 - (1 - aspect * aspect) * square(dot(axis, seen.x))) return {lobe};
  return {{}, lobe.weight};
}

// A place on the rod, at the angle `gamma` from its short axis.
struct Wall {
  float gamma;
  float2 position;
  float3 plain, tilted;  // its normal, without the cuticle's scales and with them

  DEVICE bool faces(float3 direction) const { return dot(direction, plain) > 0 && dot(direction, tilted) > 0; }
};

// Light that has come to a wall from within.
struct Crossing {
  Wall wall;  // its normals point inwards
  float3 back, kept;
};

// In its frame, y runs along the fibre and x along the long axis.
struct HuangFibre {
  const Lobe& lobe;
  Frame frame;
  float3 view;
  float2 heading;  // of the view, across the fibre
  float aspect, half_width, half_pixel;
  uint seed;

  DEVICE HuangFibre(const Lobe& hair, float3 viewer, float3 noise)
      : lobe(hair),
        frame{hair.normal, hair.tangent, cross(hair.normal, hair.tangent)},
        view(frame.to_local(viewer)),
        aspect(hair.extra.y),
        half_pixel(hair.extra.z),
        seed(stirred(stirred(stirred(stirred(0, noise.x), noise.y), noise.z), hair.alpha_y)) {
    heading = make_float2(view.x, view.z) / across(view);
    half_width = safe_sqrt(1 - (1 - aspect * aspect) * heading.x * heading.x);
  }

  // It leaves out the last bits, so that devices that round differently still take the same paths.
  DEVICE static uint stirred(uint hash, float value) { return mix_bits(hash ^ uint(int(rintf(value * 4096)))); }
  DEVICE static float across(float3 direction) { return max(sqrtf(square(direction.x) + square(direction.z)), 1e-6f); }
  DEVICE float2 random() {
    return {unit_float(mix_bits(seed += 0x9e3779b9u)), unit_float(mix_bits(seed += 0x9e3779b9u))};
  }
  DEVICE bool fills_pixel() const { return half_width > half_pixel; }
  DEVICE Distribution facets() const { return {lobe.alpha_x, lobe.alpha_x, false}; }
  DEVICE static float3 inclined(float cosine) { return {sin_from_cos(cosine), 0, cosine}; }
  DEVICE float hidden(const Wall& wall, float3 direction) const {
    return facets().hidden(inclined(dot(wall.tilted, direction)));
  }

  DEVICE Wall wall(float gamma, float tilt) const {
    const float2 at = unit_circle(gamma - TWO_PI * rintf(gamma / TWO_PI)), lean = unit_circle(tilt);
    const float3 plain = normalize(make_float3(aspect * at.y, 0, at.x));
    return {gamma, {at.y, aspect * at.x}, plain, {plain.x * lean.x, lean.y, plain.z * lean.x}};
  }

  // `offset` runs from -1 to 1 across what the viewer sees.
  DEVICE Wall entrance(float offset) const {
    return wall(atan2f(heading.y, -aspect * heading.x) - acosf(clamp(-offset, -1.0f, 1.0f)), lobe.extra.x);
  }

  // The offset, in long radii, of the wall whose normal is turned from the view by `turn`.
  DEVICE float offset_at(float2 turn) const {
    const float2 normal = complex_product({heading.y, heading.x}, turn);
    const float2 at = make_float2(aspect * normal.x, normal.y);
    return (aspect * heading.x * at.x - heading.y * at.y) * rsqrtf(dot(at, at));
  }

  DEVICE float arc(const Wall& wall) const { return safe_sqrt(1 - (1 - aspect * aspect) * square(wall.position.x)); }

  // With `reflected`, `from` is itself seen from within.
  DEVICE Crossing cross_from(const Wall& from, float3 direction, bool reflected) const {
    const Wall to =
        wall(2 * atan2f(aspect * direction.x, direction.z) - from.gamma + (reflected ? PI : 0), -lobe.extra.x);
    const float2 chord = from.position + to.position * (reflected ? -1.0f : 1.0f);
    return {to, -direction, attenuation(lobe.color * (sqrtf(dot(chord, chord)) / across(direction)))};
  }

  DEVICE float3 facet(const Wall& wall, float3 from, float2 u) const {
    const Frame local = frame_around(wall.tilted);
    return local.to_world(facets().sample_visible(local.to_local(from), u));
  }

  // Makes up for the light that single scattering loses.
  DEVICE float boost(const Wall& wall, float3 from, bool entering) const {
    const float4 table = albedo_lookup(globals.glass_table, sqrtf(lobe.alpha_x), dot(wall.tilted, from), lobe.eta);
    return 1 / (entering == (lobe.eta >= 1) ? table.x : table.z);
  }

  // The probability that light from a visible facet gets away.
  DEVICE float escapes(const Wall& wall, float3 from, float3 to) const {
    const float masking = 1 + hidden(wall, from);
    return masking / (masking + hidden(wall, to));
  }

  DEVICE float lit_facets(const Wall& wall, float3 half, float3 from, float3 to) const {
    return facets().density(inclined(dot(wall.tilted, half))) / (1 + hidden(wall, from) + hidden(wall, to)) * arc(wall);
  }

  // What leaves towards `light` by refraction.
  DEVICE float leaving(const Crossing& crossing, float3 light) const {
    const float3 unscaled = crossing.back + light / lobe.eta, half = normalize(unscaled);
    const float cos_in = dot(crossing.back, half), cos_out = -dot(light, half);
    if (-dot(crossing.back, light) < 1 / lobe.eta - 1e-5f || dot(crossing.wall.tilted, half) < 0) return 0;
    return (1 - fresnel_dielectric(cos_in, 1 / lobe.eta)) * boost(crossing.wall, crossing.back, false) *
           lit_facets(crossing.wall, half, crossing.back, light) * cos_in * cos_out /
           (length_squared(unscaled) * square(lobe.eta));
  }

  // Simpson's rule over the walls between two offsets.
  template <class Integrand>
  DEVICE float3 integrate(float low, float high, float longest_step, Integrand integrand) {
    const uint steps = 2 * uint(ceilf((high - low) / (2 * longest_step)));
    const float step = (high - low) / steps;
    float3 total = {};
    NO_UNROLL for (uint i = 0; i <= steps; i++) {
      const Wall wall = entrance(low + i * step);
      const float stretch = safe_divide(1, heading.y * wall.position.y / aspect + aspect * heading.x * wall.position.x);
      const float3 value = integrand(wall) * stretch;
      if (is_finite(value)) total += value * (i == 0 || i == steps ? 0.5f : i % 2 + 1.0f);
    }
    return total * (step * 2 / 3);
  }

  // One random way from `wall` through the fibre to the light. `diffuse` is the density of the light that stays longer.
  DEVICE float3 transmitted(const Wall& wall, float3 light, float diffuse) {
    const float3 half = facet(wall, view, random()), inward = refracted_by(view, half, lobe.eta);
    if (!(dot(view, half) > 0 && wall.faces(view) && wall.faces(-inward))) return {};
    const float entering = 1 - fresnel_dielectric(dot(view, half), lobe.eta);
    const Crossing first = cross_from(wall, inward, false);
    const float3 inside = first.kept * (entering * boost(wall, view, true) * escapes(wall, view, inward) *
                                        dot(wall.tilted, view) / dot(wall.tilted, first.back));
    float3 total = inside * (lobe.tint.y * leaving(first, light));
    if (lobe.tint.z == 0) return total;

    const float3 mirror = facet(first.wall, first.back, random()), echo = mirror_about(first.back, mirror);
    const float cosine = dot(first.back, mirror), reflected = fresnel_dielectric(cosine, 1 / lobe.eta);
    if (!(cosine > 0)) return total;
    const float stays = min(reflected, 1 - 1e-5f);
    const float3 rest = first.kept * first.kept * first.kept / (1 - first.kept * stays) *
                        (entering * square(reflected) * (1 - stays) * diffuse);
    if (dot(echo, light) < 1 / lobe.eta - 1e-5f) return total + rest;
    if (!(first.wall.faces(first.back) && first.wall.faces(echo))) return total;
    const Crossing second = cross_from(first.wall, echo, true);
    if (!(second.wall.faces(second.back) && second.wall.faces(-light))) return total + rest;
    const float turned = reflected * boost(first.wall, first.back, false) * escapes(first.wall, first.back, echo) *
                         dot(first.wall.tilted, first.back) / dot(first.wall.tilted, echo);
    return total + rest + inside * second.kept * (lobe.tint.z * turned * leaving(second, light));
  }
};

DEVICE_CALL float3 evaluate_huang_hair(PassedLobe lobe, float3 viewer, float3 direction) {
  HuangFibre fibre(lobe, viewer, direction);
  const float3 view = fibre.view, light = fibre.frame.to_local(direction), half = normalize(view + light);
  const float2 lean = unit_circle(lobe.extra.x);
  const float2 from = {fibre.across(view), view.y}, to = {fibre.across(light), light.y};
  // The scales hide the walls that turn further from the view than this.
  const float edge = max(-lean.y * from.y / (lean.x * from.x), 0.0f);
  if (edge > 1 || dot(lean, to) < 0) return {};
  const float width = fibre.half_width, reach = fibre.fills_pixel() ? fibre.half_pixel : FLOAT_MAX;
  const float first = max(lobe.alpha_y - reach, -width), last = min(lobe.alpha_y + reach, width);
  const float low = max(max(fibre.offset_at({edge, sin_from_cos(edge)}), first) / width, -0.999f);
  const float high = min(min(fibre.offset_at({edge, -sin_from_cos(edge)}), last) / width, 0.999f);
  if (!(low < high)) return {};

  float3 total = fibre.integrate(low, high, 0.7f * lobe.alpha_x, [&](const Wall& wall) {
    if (!(dot(view, wall.plain) > 0 && dot(light, wall.plain) > 0)) return splat(0);
    return splat(fibre.lit_facets(wall, half, view, light) * fibre.boost(wall, view, true));
  });
  total *= lobe.tint.x * fresnel_dielectric(dot(view, half), lobe.eta) / 4;
  const float diffuse = cone_density(from, to, 4 * lobe.alpha_x) * square(INV_PI);
  total += fibre.integrate(low, high, 0.8f * lobe.alpha_x,
                           [&](const Wall& wall) { return fibre.transmitted(wall, light, diffuse); });
  return total * (width / (from.x * (last - first)));
}

// Keeps one of the ways out of the fibre, with a probability in proportion to its light.
struct Exits {
  float u;
  float total = 0;
  float3 direction = {}, color = {};

  DEVICE void add(float3 way, float3 light) {
    const float brightness = average(light);
    if (!(brightness > 0)) return;
    total += brightness;
    const float probability = brightness / total;
    if (u >= probability) {
      u = reuse_random(u, probability, 1 - probability);
      return;
    }
    u = reuse_random(u, 0, probability);
    direction = way;
    color = light / brightness;
  }
};

// Offers the light that leaves after crossing the fibre once, twice, and more often.
DEVICE void follow_inside(HuangFibre& fibre, const Crossing& first, float3 light, Exits& exits) {
  const Lobe& lobe = fibre.lobe;
  const float eta = 1 / lobe.eta;
  const float3 half = fibre.facet(first.wall, first.back, fibre.random()), echo = mirror_about(first.back, half);
  if (!(first.wall.faces(first.back) && dot(first.back, half) > 0)) return;
  light *= first.kept * fibre.boost(first.wall, first.back, false);
  const float reflected = fresnel_dielectric(dot(first.back, half), eta);
  const float3 out = refracted_by(first.back, half, eta);
  if (first.wall.faces(-out))
    exits.add(out, light * (lobe.tint.y * (1 - reflected) * fibre.escapes(first.wall, first.back, out)));

  const Crossing second = fibre.cross_from(first.wall, echo, true);
  if (!(dot(second.wall.tilted, second.back) > 0)) return;
  light *= second.kept *
           (reflected * fibre.escapes(first.wall, first.back, echo) * fibre.boost(second.wall, second.back, false));
  const float3 last_half = fibre.facet(second.wall, second.back, fibre.random());
  const float stays = fresnel_dielectric(dot(second.back, last_half), eta);
  const float3 last_out = refracted_by(second.back, last_half, eta);
  if (dot(second.back, second.wall.plain) > 0 && dot(last_out, second.wall.plain) < 0)
    exits.add(last_out, light * (lobe.tint.z * (1 - stays) * fibre.escapes(second.wall, second.back, last_out)));

  // Further crossings are a geometric series of the mean of these two.
  const float3 kept = square_root(first.kept * second.kept);
  const float leaves = max(1 - (reflected + stays) / 2, 1e-5f);
  const float2 rise = sample_blurred_cone({fibre.across(fibre.view), fibre.view.y}, 4 * lobe.alpha_x, fibre.random());
  const float2 turn = unit_circle(TWO_PI * fibre.random().x - PI);
  light *= stays * fibre.escapes(second.wall, second.back, mirror_about(second.back, last_half));
  exits.add({turn.x * rise.x, rise.y, turn.y * rise.x}, light * kept * leaves / (1 - kept * (1 - leaves)));
}

DEVICE_CALL LobeSample sample_huang_hair(PassedLobe lobe, float3 viewer, float3 u) {
  HuangFibre fibre(lobe, viewer, u);
  const float3 view = fibre.view;
  const Wall wall = fibre.entrance(fibre.fills_pixel() ? lobe.alpha_y / fibre.half_width : 2 * u.y - 1);
  if (!wall.faces(view)) return {};
  const float3 half = fibre.facet(wall, view, {u.x, fibre.random().x});
  const float3 mirrored = mirror_about(view, half), inward = refracted_by(view, half, lobe.eta);
  const float reflected = fresnel_dielectric(dot(view, half), lobe.eta), boost = fibre.boost(wall, view, true);
  Exits exits = {u.z};
  if (dot(mirrored, wall.plain) > 0)
    exits.add(mirrored, splat(lobe.tint.x * reflected * boost * fibre.escapes(wall, view, mirrored)));
  if (dot(inward, wall.plain) < 0) {
    const float entered = (1 - reflected) * boost * fibre.escapes(wall, view, inward);
    follow_inside(fibre, fibre.cross_from(wall, inward, false), splat(entered), exits);
  }
  return {fibre.frame.to_world(exits.direction), false, false, exits.color * exits.total};
}

// For passes: what a smooth round fibre returns.
DEVICE float3 huang_hair_albedo(const Lobe& lobe, float3 viewer) {
  const HuangFibre fibre(lobe, viewer, {});
  const float3 normal = {lobe.alpha_y, 0, sin_from_cos(lobe.alpha_y)};
  const float3 inward = refracted_by(fibre.view, normal, lobe.eta);
  const float reflected = fresnel_dielectric(dot(normal, fibre.view), lobe.eta);
  const float3 kept = attenuation(lobe.color * (2 * fabsf(dot(inward, normal)) / square(fibre.across(inward))));
  return (kept * (1 - 2 * reflected) + reflected) / max(1 - kept * reflected, splat(1e-12f));
}

#endif
