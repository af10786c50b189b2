// Importance sampling of the world, by a latitude-longitude map of its brightness and a cone around a sky's sun.
#pragma once

#include "sample/sobol.cuh"
#include "sample/warp.cuh"

// Columns and rows line up with those of an equirectangular image.
DEVICE float3 world_map_direction(float u, float v) {
  const float2 around = unit_circle(PI - TWO_PI * u), up = unit_circle(PI * v - PI / 2);
  return {around.x * up.x, around.y * up.x, up.y};
}

// `cdf` has count + 1 entries, from 0 to 1. Returns a place from 0 to `count`.
DEVICE float sample_cdf(const float* cdf, uint count, float u, uint& cell) {
  cell = last_not_above(count, u, [&](uint i) { return read_only(cdf[i]); });
  const float start = read_only(cdf[cell]);
  return cell + reuse_random(u, start, read_only(cdf[cell + 1]) - start);
}

DEVICE float world_cell_pdf(uint column, uint row, float3 direction) {
  const World& world = globals.world;
  const float* columns = world.column_cdfs + row * (world.width + 1);
  const float probability = (read_only(world.row_cdf[row + 1]) - read_only(world.row_cdf[row])) *
                            (read_only(columns[column + 1]) - read_only(columns[column]));
  return safe_divide(probability * world.width * world.height,
                     2 * PI * PI * sqrtf(square(direction.x) + square(direction.y)));
}

DEVICE float3 sample_world_map(float2 u, float& pdf) {
  const World& world = globals.world;
  uint row, column;
  const float y = sample_cdf(world.row_cdf, world.height, u.y, row);
  const float x = sample_cdf(world.column_cdfs + row * (world.width + 1), world.width, u.x, column);
  const float3 direction = world_map_direction(x / world.width, y / world.height);
  pdf = world_cell_pdf(column, row, direction);
  return direction;
}

DEVICE float world_map_pdf(float3 direction) {
  const World& world = globals.world;
  const float u = 0.5f - atan2f(direction.y, direction.x) / TWO_PI,
              v = 0.5f + asinf(clamp(direction.z, -1.0f, 1.0f)) / PI;
  return world_cell_pdf(min(uint(saturate(u) * world.width), world.width - 1),
                        min(uint(saturate(v) * world.height), world.height - 1), direction);
}

// `margin` scales the disc's area. A chord keeps the precision that a cosine would lose.
DEVICE bool in_sun_disc(float3 direction, float margin = 1) {
  return length_squared(direction - globals.world.disc_direction) < 2 * margin * globals.world.disc_one_minus_cos;
}

DEVICE float3 sample_sun_disc(float2 u) {
  return frame_around(globals.world.disc_direction).to_world(sample_cone(u, globals.world.disc_one_minus_cos));
}

DEVICE float mixed_with_sun_disc(float map_pdf, bool in_disc) {
  const World& world = globals.world;
  return mix(map_pdf, in_disc ? cone_pdf(world.disc_one_minus_cos) : 0, world.disc_share);
}

DEVICE float world_pdf(float3 direction) {
  return mixed_with_sun_disc(world_map_pdf(direction), in_sun_disc(direction));
}

DEVICE float3 sample_world(float2 u, float& pdf) {
  const float share = globals.world.disc_share;
  if (u.x < share) {
    const float3 direction = sample_sun_disc({u.x / share, u.y});
    pdf = mixed_with_sun_disc(world_map_pdf(direction), true);
    return direction;
  }
  const float3 direction = sample_world_map({reuse_random(u.x, share, 1 - share), u.y}, pdf);
  pdf = mixed_with_sun_disc(pdf, in_sun_disc(direction));
  return direction;
}
