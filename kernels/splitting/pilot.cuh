// What the pilot's paths leave behind: each pixel's light and work, and in the survey a log of their hits.
#pragma once

#include "film/pass_weights.cuh"
#include "guiding/log.cuh"

DEVICE bool is_pilot() { return HAS_PILOT && globals.pilot.pixels; }
DEVICE bool is_survey() { return HAS_PILOT && globals.pilot.log; }

DEVICE PixelTally& pixel_tally(uint pixel) { return globals.pilot.pixels[pixel_index(globals.film, pixel)]; }

// The last entry also has the light and the work of all later hits.
DEVICE LoggedHit& logged_hit(uint pixel, uint bounces) {
  const uint first = log_place(pixel_index(globals.film, pixel), globals.pilot.log_mask);
  return globals.pilot.log[first + min(bounce_total(bounces), LOGGED_BOUNCES - 1)];
}

DEVICE void pilot_count(uint pixel, uint bounces, uint work) {
  if (!is_pilot()) return;
  reduce_add(&pixel_tally(pixel).work, uint64(work));
  if (is_survey()) reduce_add(&logged_hit(pixel, bounces).work, work);
}

DEVICE void pilot_count_ray(const Ray& ray, const Path& path, float t, uint material) {
  if (!is_pilot()) return;
  pilot_count(path.pixel, path.bounces, ray.flags & RAY_CAMERA ? WORK_FIRST_RAY : WORK_LATER_RAY);
  if (!is_survey() || ray.flags & RAY_SUBSURFACE || bounce_total(path.bounces) >= LOGGED_BOUNCES) return;
  LoggedHit& entry = logged_hit(path.pixel, path.bounces);
  entry.position = ray.origin + ray.direction * t;
  entry.throughput = average(absolute(path.throughput));
  entry.material = ray.flags & (RAY_LAST_BOUNCE | RAY_LAST_SURFACE) ? NONE : material;
}

DEVICE void pilot_count_branches(uint material, const HitSplit& split) {
  const uint added = (1u << split.light_bits) + (1u << split.bounce_bits) - 2;
  if (is_pilot() && !is_survey() && added) reduce_add(&globals.pilot.branches[material], added);
}

// Which of a hit's two light samples in the survey brought some light, if either did.
enum LightSource : uint { SOURCE_OTHER, SOURCE_FIRST_SAMPLE, SOURCE_SECOND_SAMPLE };

DEVICE void pilot_add_light(uint pixel, uint bounces, uint source, float3 radiance) {
  if (!is_pilot() || !(sum(radiance) > 0)) return;
  const uint64 amount = fixed_light(average(radiance));
  reduce_add(&pixel_tally(pixel).light, amount);
  if (!is_survey()) return;
  LoggedHit& entry = logged_hit(pixel, bounces);
  reduce_add(source == SOURCE_OTHER ? &entry.found : &entry.sampled[source - SOURCE_FIRST_SAMPLE], amount);
}
