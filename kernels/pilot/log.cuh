// What the pilot's paths leave behind: each pixel's light and work, and in the survey a log of their hits. A pass of
// the survey has one path for each pixel, so a path needs no state to find its entries.
#pragma once

#include "film/pass_weights.cuh"
#include "film/pixel.cuh"
#include "geometry/point.cuh"

DEVICE bool is_pilot() { return HAS_PILOT && globals.pilot.pixels; }
DEVICE bool is_survey() { return HAS_PILOT && globals.pilot.log; }

DEVICE PixelTally& pixel_tally(uint pixel) { return globals.pilot.pixels[pixel_index(globals.film, pixel)]; }

// The last entry also has the light of all later hits.
DEVICE LoggedHit& logged_hit(uint pixel, uint bounces) {
  return globals.pilot
      .log[pixel_index(globals.film, pixel) * LOGGED_HITS + min(bounce_total(bounces), LOGGED_HITS - 1)];
}

DEVICE bool logs_hit(const Path& path) { return is_survey() && bounce_total(path.bounces) + 1 < LOGGED_HITS; }

DEVICE void pilot_count(uint pixel, uint work) {
  if (is_pilot()) reduce_add(&pixel_tally(pixel).work, uint64(work));
}

DEVICE void log_point(const Path& path, const ShadingPoint& point) {
  if (!logs_hit(path)) return;
  LoggedHit& entry = logged_hit(path.pixel, path.bounces);
  entry.position = point.position, entry.normal = pack_direction(point.geometric_normal);
}

DEVICE uint in_255ths(float part, float whole) { return uint(ceilf(saturate(part / whole) * 255)); }

DEVICE void log_bounce(const Path& path, float3 direction, float density, float from_bins, float from_spots) {
  if (!logs_hit(path)) return;
  LoggedHit& entry = logged_hit(path.pixel, path.bounces);
  entry.direction = pack_direction(direction), entry.density = density;
  entry.from_bins = in_255ths(from_bins, density);
  entry.from_spots = in_255ths(from_spots, density);
}

DEVICE void log_unguidable_bounce(const Path& path) {
  if (logs_hit(path)) logged_hit(path.pixel, path.bounces).unguidable = true;
}

DEVICE void log_light_choice(const Path& path, uint slot, float chance, float from_guide) {
  if (!logs_hit(path)) return;
  LoggedHit& entry = logged_hit(path.pixel, path.bounces);
  entry.light_slot = slot, entry.light_chance = chance, entry.from_guide = in_255ths(from_guide, chance);
}

// `sampled` says that a shadow ray brought it.
DEVICE void pilot_add_light(uint pixel, uint bounces, float3 radiance, bool sampled) {
  if (!is_pilot() || !(sum(radiance) > 0)) return;
  const float light = min(average(radiance), 0x1p20f);
  const uint64 amount = uint64(light * FIXED_ONE);
  reduce_add(&pixel_tally(pixel).light, amount);
  if (!is_survey()) return;
  LoggedHit& entry = logged_hit(pixel, bounces);
  reduce_add(&entry.light, amount);
  if (sampled) reduce_add(&entry.sampled, light);
}
