// Starts paths at the camera.
#pragma once

#include "camera/lens.cuh"
#include "camera/shutter.cuh"
#include "film/pixel.cuh"
#include "sample/sobol.cuh"

// The table is the inverse of the pixel filter's distribution.
DEVICE float filter_offset(float u) {
  const float place = u * FILTER_TABLE_STEPS;
  const uint step = min(uint(place), FILTER_TABLE_STEPS - 1);
  return mix(read_only(globals.film.filter[step]), read_only(globals.film.filter[step + 1]), place - step);
}

// Outside a fisheye's circle, the path has no throughput and its ray meets nothing.
DEVICE void start_path(uint pixel, uint sample, Ray& ray, Path& path) {
  const Camera& camera = globals.camera;
  float4 u = SampleStream(pixel, sample).draw(0);
  if (HAS_DATA_PASSES && sample == 0) u.x = u.y = 0.5f;  // see set_point_passes()
  const float2 corner = {camera.window.x, camera.window.y};
  const float2 pixel_size = {(camera.window.z - corner.x) / globals.film.width,
                             (camera.window.w - corner.y) / globals.film.height};
  const float2 place = {(pixel & 0xffff) + 0.5f + filter_offset(u.x), (pixel >> 16) + 0.5f + filter_offset(u.y)};
  const float time = shutter_time(pixel, sample), zoom = HAS_CAMERA_MOTION ? zoom_at(time) : 1;
  const Transform to_world = camera_to_world(time);
  const LensRay local = lens_ray((corner + pixel_size * place) * zoom, pixel_size, {u.z, u.w});
  const bool exists = !HAS_PANORAMA || !is_zero(local.direction);

  ray = {};
  ray.origin = transform_point(to_world, local.origin + local.direction * camera.clip_start);
  ray.t_min = exists ? 0 : FLOAT_MAX;
  ray.direction = normalize_or(transform_direction(to_world, local.direction), {0, 0, 1});
  ray.flags = RAY_CAMERA | RAY_NO_MIS | RAY_SEES_FILM;
  path = {};
  path.throughput = splat(exists);
  path.pixel = pixel;
  path.sample = sample;
  path.lowest_pdf = FLOAT_MAX;
  path.relative_weight = 1;
  path.footprint = local.footprint;
  path.spread = local.spread;
}

// A batch takes the samples of a pixel together.
DEVICE void start_batch_path(const Batch& batch, uint index, Ray& ray, Path& path) {
  const Film& film = globals.film;
  const uint place = index / batch.samples;
  const uint pixel = film.active ? film.active[place] : pixel_in_strips(film, place);
  const uint sample =
      (film.active ? film.counts[pixel_index(film, pixel)] : batch.first_sample) + index % batch.samples;
  start_path(pixel, sample, ray, path);
  if (film.active) path.pixel = pixel_with_half(pixel, sample);
}
