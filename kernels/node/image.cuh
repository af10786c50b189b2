// Image textures: projections, filtering and decoding.
#pragma once

#include "node/arithmetic.cuh"
#include "node/value.cuh"
#include "texture/paged.cuh"
#include "util/srgb.cuh"

DEVICE float2 project_flat(float3 place) { return {place.x, place.y}; }

// These two wrap the image around the Z axis of the unit cube.
DEVICE float2 project_tube(float3 place) {
  const float x = place.x - 0.5f, y = place.y - 0.5f;
  if (x == 0 && y == 0) return {0, 0};
  return {0.5f - polar_angle(x, y) * (0.5f * INV_PI), place.z};
}

// From 0 straight down to 1 straight up.
DEVICE float latitude_fraction(float3 direction) {
  return polar_angle(sqrtf(square(direction.x) + square(direction.y)), -direction.z) * INV_PI;
}

DEVICE float2 project_sphere(float3 place) { return {project_tube(place).x, latitude_fraction(place - 0.5f)}; }

DEVICE float2 project_equirectangular(float3 direction) {
  if (is_zero(direction)) return {0, 0};
  return {0.5f - polar_angle(direction.y, direction.x) * (0.5f * INV_PI), latitude_fraction(direction)};
}

// The ball is photographed from -Y, and its normal is half way between there and the direction.
DEVICE float2 project_mirror_ball(float3 direction) {
  const float3 normal = safe_normalize(safe_normalize(direction) - make_float3(0, 1, 0));
  return {0.5f + 0.5f * normal.x, 0.5f + 0.5f * normal.z};
}

// Along one axis, two bilinear fetches that add up to the four taps of a cubic B-spline (Sigg and Hadwiger 2005,
// "Fast Third-Order Texture Filtering").
struct SplineTaps {
  float first, second, second_weight;
};

DEVICE SplineTaps spline_taps(float coordinate, float size) {
  const float place = coordinate * size - 0.5f, texel = floorf(place), t = place - texel, s = 1 - t;
  const float second_weight = (1 + t * (3 + t * (3 - 2 * t))) * (1.0f / 6);
  return {(texel + 0.5f - s * s * s / (6 - 6 * second_weight)) / size,
          (texel + 1.5f + t * t * t / (6 * second_weight)) / size, second_weight};
}

template <bool EXACT>
DEVICE float4 linear_fetch(const Texture& texture, float u, float v) {
  return EXACT ? exact_fetch(texture, u, v) : texture_fetch(texture, u, v);
}

template <bool EXACT>
DEVICE_CALL float4 cubic_fetch(Texture texture, float2 place) {
  const SplineTaps x = spline_taps(place.x, float(texture.width)), y = spline_taps(place.y, float(texture.height));
  const auto row = [&](float v) {
    return mix(linear_fetch<EXACT>(texture, x.first, v), linear_fetch<EXACT>(texture, x.second, v), x.second_weight);
  };
  return mix(row(y.first), row(y.second), y.second_weight);
}

template <bool EXACT>
DEVICE float4 whole_fetch(bool cubic, const Texture& texture, float2 place) {
  return cubic ? cubic_fetch<EXACT>(texture, place) : linear_fetch<EXACT>(texture, place.x, place.y);
}

DEVICE float4 filtered_fetch(uint options, const Texture& texture, float2 place) {
  return options & IMAGE_EXACT ? whole_fetch<true>(options & IMAGE_CUBIC, texture, place)
                               : whole_fetch<false>(options & IMAGE_CUBIC, texture, place);
}

DEVICE float4 filtered_fetch(uint options, const Texture& texture, float2 place, float3 widths) {
  return paged_fetch(texture, place, {widths.x, widths.y}, options & IMAGE_CUBIC);
}

// Here and below, a paged texture also has the `widths` of the ray's footprint in its coordinates.
template <class Options, class... Widths>
DEVICE float4 image_color(Options options, const Texture& texture, float2 place, Widths... widths) {
  float4 color = filtered_fetch(options, texture, place, widths...);
  if (options & IMAGE_UNPREMULTIPLY && color.w != 0) color = with_w(xyz(color) * (1 / color.w), color.w);
  if (options & IMAGE_SRGB) color = with_w(decode_srgb(xyz(color)), color.w);
  return color;
}

// How much of each side of a box shows, for a normal in object space. Sides blend in pairs along the box's edges, and
// all three where none is negligible.
DEVICE float3 box_weights(float3 normal, float blend) {
  const float3 n = absolute(normal) / sum(absolute(normal));
  if (!(blend > 0))
    return n.y > max(n.x, n.z) ? float3{0, 1, 0} : n.z > max(n.x, n.y) ? float3{0, 0, 1} : float3{1, 0, 0};
  const float margin = 0.5f * (1 - blend), negligible = margin / (1 + margin);
  const float least = min(min(n.x, n.y), n.z);
  if (least >= negligible) return (n * (1 + margin) - margin) / blend;
  const float3 pair = saturate((n / (1 - least) - margin) / blend);
  return n.z == least   ? float3{pair.x, pair.y, 0}
         : n.x == least ? float3{0, pair.y, pair.z}
                        : float3{pair.x, 0, pair.z};
}

template <class Options, class... Widths>
DEVICE_CALL float4 box_color(Options options, Texture texture, float3 place, float3 normal, float blend,
                             Widths... widths) {
  const float3 weights = box_weights(normal, blend);
  float4 color = {};
  if (weights.x > 0)
    color += weights.x * image_color(options, texture, {normal.x < 0 ? 1 - place.y : place.y, place.z},
                                     make_float3(widths.y, widths.z, 0)...);
  if (weights.y > 0)
    color += weights.y * image_color(options, texture, {normal.y > 0 ? 1 - place.x : place.x, place.z},
                                     make_float3(widths.x, widths.z, 0)...);
  if (weights.z > 0)
    color += weights.z * image_color(options, texture, {normal.z > 0 ? 1 - place.y : place.y, place.x},
                                     make_float3(widths.y, widths.x, 0)...);
  return color;
}

// The number of the UDIM tile at a place, or 0.
DEVICE float udim_number(float2 place) {
  const float column = truncf(place.x), row = truncf(place.y);
  return column >= 0 && column < 10 && row >= 0 ? 1001 + 10 * row + column : 0;
}

// `slot` is that of the tile's texture, or NONE if there is no such tile.
template <class Options, class... Widths>
DEVICE float4 udim_color(Options options, uint slot, float2 place, Widths... widths) {
  if (slot == NONE) return {1, 0, 1, 1};
  return image_color(options, texture_at(slot), {place.x - truncf(place.x), place.y - truncf(place.y)}, widths...);
}
