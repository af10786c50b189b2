// The density, over solid angle, with which Cycles samples a lamp. It samples from the receiver, but divides by the
// density from a chain's last vertex, so the picture depends on both.
#pragma once

#include "light/lamp.cuh"

DEVICE float cube(float x) { return x * x * x; }

// A rectangle in an area lamp's plane, about the foot of the point that sees it.
struct LampWindow {
  float2 center, size;
};

// The bounds of what a circle about the foot covers of a lamp. On a disk they lie along the line between the centres.
DEVICE LampWindow window_within(const AreaLamp& lamp, float reach) {
  const float2 center = lamp.in_plane(lamp.center), half = lamp.size / 2;
  const float apart = sqrtf(dot(center, center)), radius = half.x;
  if (lamp.lamp.flags & LAMP_ELLIPSE && half.x == half.y && apart > fabsf(radius - reach)) {
    const float to_chord = (square(apart) + square(reach) - square(radius)) / (2 * apart);
    const float width =
        to_chord > 0 && to_chord < apart ? safe_sqrt(square(reach) - square(to_chord)) : min(radius, reach);
    return {{(apart - radius + reach) / 2, 0}, {reach + radius - apart, 2 * width}};
  }
  const float2 low = {max(center.x - half.x, -reach), max(center.y - half.y, -reach)};
  const float2 high = {min(center.x + half.x, reach), min(center.y + half.y, reach)};
  return {(low + high) / 2, high - low};
}

// A rectangle is sampled by the solid angle of the window that its spread leaves. So is an ellipse, unless it or the
// spread's circle is smaller than that, and is sampled by area.
DEVICE float nominal_area_pdf(const AreaLamp& lamp, float3 direction) {
  const float reach = lamp.lamp.edge_scale > 0 ? lamp.height * lamp.lamp.tan_spread : FLOAT_MAX;
  const LampWindow window = window_within(lamp, reach);
  const float area = window.size.x * window.size.y, round_area = min(lamp.area, PI * square(reach));
  if (lamp.lamp.flags & LAMP_ELLIPSE && round_area <= area)
    return square(lamp.height) / (round_area * cube(-dot(direction, lamp.lamp.direction)));
  const float from_afar = area * lamp.height * cube(rsqrtf(dot(window.center, window.center) + square(lamp.height)));
  return 1 / (from_afar < 1e-3f ? from_afar : SphericalRectangle(window.center, window.size, lamp.height).area);
}

// Of an area lamp or a sphere, were it at `position`.
DEVICE_CALL float nominal_lamp_pdf(uint index, float3 position, float3 from, float3 direction) {
  Lamp lamp = read_only(globals.lights.lamps[index]);
  lamp.position = position;
  if (HAS_AREA_LAMPS && lamp.kind == LAMP_AREA) return nominal_area_pdf(AreaLamp(lamp, from), direction);
  const RoundLamp sphere(lamp, from);
  const bool coned = HAS_SPOT_LAMPS && lamp.kind == LAMP_SPOT && !sphere.inside();
  const float spot_opening = one_minus_cos_from_sin_squared(square(lamp.tan_spread) / (1 + square(lamp.tan_spread)));
  return cone_pdf(coned ? min(sphere.opening(), spot_opening) : sphere.opening());
}
