// Measures how bright the scene's emissive graphs are, for the light tree and the world's map.
#pragma once

#include "light/emission.cuh"
#include "light/world.cuh"
#include "util/parallel.cuh"

constexpr uint PROBES = 16;

DEVICE float brightness(float3 radiance) { return is_finite(radiance) ? min(average(absolute(radiance)), 1e20f) : 0; }

// A Fibonacci lattice.
DEVICE float2 probe(uint i) { return {(i + 0.5f) / PROBES, fmodf(i * 0.618034f + 0.3f, 1.0f)}; }

// Gives the mean radiance of each emitter's front and back.
DEVICE void measure_emitters(uint sides, float* radiances) {
  for (const uint side : grid_range(sides)) {
    const Emitter emitter = globals.lights.emitters[side / 2];
    const float3 front = safe_normalize(cross(emitter.b - emitter.a, emitter.c - emitter.a));
    const bool behind = side % 2 != globals.instances[emitter.instance].mirrored;
    float total = 0;
    NO_UNROLL for (uint i = 0; i < PROBES; i++)
      total +=
          brightness(emitter_emission(emitter, sample_triangle(probe(i)), behind ? front : -front, 1, RAY_EMISSION, 0));
    radiances[side] = total / PROBES;
  }
}

DEVICE void measure_lamps(uint count, float* radiances) {
  for (const uint index : grid_range(count)) {
    const Lamp lamp = globals.lights.lamps[index];
    const float opening = lamp.kind == LAMP_POINT ? 2 : lamp.kind == LAMP_AREA ? 1 : lamp.one_minus_cos;
    float total = 0;
    NO_UNROLL for (uint i = 0; i < PROBES; i++) {
      const float3 outwards = frame_around(lamp.direction).to_world(sample_cone(probe(i), opening));
      total +=
          brightness(lamp_emission(lamp, {-outwards, outwards, 1, 1, 1}, lamp.position + outwards, RAY_EMISSION, 0));
    }
    radiances[index] = total / PROBES;
  }
}

DEVICE void measure_disc(uint count, float* radiances) {
  for (const uint index : grid_range(count)) {
    float total = 0;
    NO_UNROLL for (uint i = 0; i < PROBES; i++)
      total += brightness(world_emission(sample_sun_disc(probe(i)), 0, RAY_EMISSION, 0));
    radiances[index] = total / PROBES;
  }
}

// Four probes a cell also catch what filtering spreads from a bright neighbour.
DEVICE void measure_world() {
  const World& world = globals.world;
  for (const uint cell : grid_range(world.width * world.height)) {
    const uint row = cell / world.width, column = cell % world.width;
    float total = 0;
    NO_UNROLL for (uint i = 0; i < 4; i++) {
      const float u = (column + 0.25f + 0.5f * (i & 1)) / world.width,
                  v = (row + 0.25f + 0.5f * (i >> 1)) / world.height;
      const float3 direction = world_map_direction(u, v);
      if (!in_sun_disc(direction, 1.02f)) total += brightness(world_emission(direction, 0, RAY_EMISSION, 0));
    }
    world.column_cdfs[cell + row + 1] = total / 4;
  }
}

// Gives each row's mean brightness above `floor` in w, and in xyz the same weighted by direction.
KERNEL average_world(uint rows, float floor, float4* row_means) {
  const World& world = globals.world;
  for (const uint row : grid_range(rows)) {
    float4 total = {};
    for (uint i = 0; i < world.width; i++) {
      const float excess = world.column_cdfs[row * (world.width + 1) + i + 1] - floor;
      if (excess > 0) total += with_w(world_map_direction((i + 0.5f) / world.width, (row + 0.5f) / rows), 1) * excess;
    }
    row_means[row] = total / float(world.width);
  }
}

// Turns each row of brightness into the CDF of what lies above `floor`.
KERNEL accumulate_world(uint rows, float floor) {
  const World& world = globals.world;
  for (const uint row : grid_range(rows)) {
    float* cdf = world.column_cdfs + row * (world.width + 1);
    float total = cdf[0] = 0;
    for (uint i = 1; i <= world.width; i++) cdf[i] = total += max(cdf[i] - floor, 0.0f);
    for (uint i = 1; i < world.width; i++) cdf[i] = total > 0 ? min(cdf[i] / total, 1.0f) : float(i) / world.width;
    cdf[world.width] = 1;
  }
}
