// Finds caustics from the side of the lights. Photons only show bounces where to go, so they need no weights.
//
// They are aimed at the smooth surfaces that the survey has met, and are then traced and logged as camera rays are.
#pragma once

#include "guiding/spots.cuh"
#include "light/lamp.cuh"
#include "light/tree.cuh"
#include "light/world.cuh"
#include "pilot/logged_path.cuh"
#include "sample/random.cuh"

constexpr uint TARGET_TRIES = 64;
constexpr float TARGET_PIXELS = 4;  // around a target, over which its photons are spread
constexpr float FAR_AWAY = 4;       // times a target's distance from the camera: where distant light starts
constexpr uint LEAST_PHOTONS = 3;   // for which a cell has spots
constexpr float SPOT_REACH = 2.5f;  // standard deviations of the photons' positions
constexpr float NARROWEST_SPOT = 2e-5f;
constexpr float WIDEST_SPOT = 1.5f;  // times a cell's geometric mean: a lone direction is no vaguer than the others
constexpr uint SHUFFLE = 0x9e3779b9u, UNSHUFFLE = 0x144cbc89u;
static_assert(SHUFFLE * UNSHUFFLE == 1);

// A path's first hit whose bounce could not be guided, with its distance from the camera. That is 0 if there is none.
KERNEL find_targets(const SurveyPass* pass, float4* targets, uint* found) {
  for (const uint pixel : grid_range(pass->width * pass->height)) {
    const LoggedHit* hits = pass->log + pixel * LOGGED_HITS;
    uint bounce = 0;
    while (bounce + 1 < LOGGED_HITS && !hits[bounce].unguidable) bounce++;
    const float3 place = hits[bounce].position;
    const float distance = bounce + 1 < LOGGED_HITS ? length(place - pass->camera) : 0;
    targets[pixel] = {place.x, place.y, place.z, distance};
    if (distance > 0) reduce_add(found, 1u);
  }
}

DEVICE Photon aim_photon(float3 target, float far, Random& random) {
  const uint link = choose_light({target, {}, true, true}, random.next(), LINK_LAMPS | LINK_DISTANT).link;
  const uint index = link & ~LINK_FLAGS;
  const float2 u = {random.next(), random.next()};
  if (!link || link & LINK_TRIANGLES) return {};
  if (index >= globals.lights.lamp_count) {
    float pdf;
    const float3 direction = sample_world(u, pdf);
    return {target + direction * far, -direction};
  }
  const LampView view = lamp_sample(globals.lights.lamps[index], target, u);
  if (!(view.scale > 0)) return {};
  return {target + view.direction * min(view.distance * 0.99f, far), -view.direction};
}

KERNEL aim_photons(const SurveyPass* pass, const float4* targets, uint seed, Photon* photons) {
  const uint count = pass->width * pass->height;
  for (const uint index : grid_range(count)) {
    Random random(mix_bits(seed) + index);
    float4 target = {};
    for (uint tries = 0; tries < TARGET_TRIES && target.w == 0; tries++)
      target = targets[uint(random.next() * count) % count];
    const float3 jitter = {random.next() - 0.5f, random.next() - 0.5f, random.next() - 0.5f};
    photons[index] = {};
    if (target.w > 0)
      photons[index] =
          aim_photon(xyz(target) + jitter * (target.w * TARGET_PIXELS / pass->width), FAR_AWAY * target.w, random);
  }
}

// A photon lands at its first bounce that could be guided, unless that is its first hit. With `kept`, each cell keeps
// the directions of a few that chance picks.
KERNEL sum_photons(const SurveyPass* pass, uint first, uint count, const CellTree* tree, uint* kept) {
  for (const uint place : grid_range(count)) {
    const LoggedPath path(*pass, first + place);
    uint bounce = path.hits ? 0 : LOGGED_HITS;
    while (bounce < LOGGED_HITS && path.hits[bounce].density == 0) bounce++;
    if (!bounce || bounce == LOGGED_HITS) continue;
    const LoggedHit hit = path.hits[bounce];
    const uint cell = add_point(*tree, hit.position, unpack_direction(hit.normal), 1);
    const uint shuffled =
        pack_direction(normalize_or(path.hits[bounce - 1].position - hit.position, {0, 0, 1})) * SHUFFLE;
    if (kept) atomic_max(kept + cell * SPOTS + mix_bits(path.pixel + hit.direction) % SPOTS, shuffled);
  }
}

// A spot reaches as far as the second nearest of the other directions.
KERNEL make_spots(const CellTree* tree, const uint* kept, Spots* all) {
  for (const uint cell : grid_range(tree->count)) {
    Spots& spots = all[cell];
    spots = {};
    uint count = 0;
    for (uint i = 0; i < SPOTS; i++)
      if (const uint shuffled = kept[cell * SPOTS + i]) spots.each[count++].axis = shuffled * UNSHUFFLE;
    if (count < LEAST_PHOTONS) continue;
    for (uint i = 0; i < count; i++) {
      float nearest = 2, second = 2;
      for (uint j = 0; j < count; j++) {
        const float off =
            j == i ? 2 : off_axis(unpack_direction(spots.each[i].axis), unpack_direction(spots.each[j].axis));
        second = min(second, max(nearest, off));
        nearest = min(nearest, off);
      }
      spots.each[i].width = max(second, NARROWEST_SPOT);
    }
    float typical = 0;
    for (uint i = 0; i < count; i++) typical += logf(spots.each[i].width) / count;
    for (uint i = 0; i < count; i++) spots.each[i].width = min(spots.each[i].width, WIDEST_SPOT * expf(typical));
    for (uint i = count; i < SPOTS; i++) spots.each[i] = spots.each[i - count];
    const CellGrowth& growth = tree->cells[cell];
    const CellShape shape(growth);
    spots.center = growth.center + shape.offset() * growth.scale;
    spots.reach_squared = length_squared(shape.spread() * (SPOT_REACH * growth.scale));
  }
}
