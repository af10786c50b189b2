// Runs volume graphs, and probes them.
#pragma once

#include "generated/shaders.cuh"
#include "geometry/attribute.cuh"
#include "sample/random.cuh"
#include "util/parallel.cuh"

// Where the matter at a point was when its grids were stored. Looking the velocity up twice follows the flow's bends
// (Kim and Ko 2007, "Eulerian Motion Blur").
DEVICE float3 upstream(const ShadingPoint& point) {
  const AttributeLayout layout = attribute_find(point, globals.flow_slot);
  if (!layout.channels) return point.position;
  const float3 start = transform_point(world_to_object(point), point.position);
  const float elapsed = point.time - globals.flow_time;
  const float3 guess = start - xyz(grid_value(layout.offset, start)) * elapsed;
  return point.position - transform_direction(object_to_world(point), xyz(grid_value(layout.offset, guess))) * elapsed;
}

// An argument that is not there unless objects move.
#if MAY_HAVE_MOTION
#define AND_TIME(time) , time
#else
#define AND_TIME(time)
#endif

DEVICE_CALL Medium medium_at(uint volume, float3 position, float3 direction, float distance, uint flags, uint bounces,
                             float u AND_TIME(float time)) {
  const Volume& record = globals.volumes[CHECKED_INDEX(volume, globals.volume_count)];
  ShadingPoint point = point_in_space(position, -direction, -direction, distance);
  point.instance = read_only(record.instance);
  point.flags = flags | POINT_VOLUME;
  point.bounces = bounces;
#if MAY_HAVE_MOTION
  point.time = time;
#endif
  if (HAS_VOLUME_FLOW) point.position = upstream(point);
  Medium medium = {u};
  volume_shader(read_only(globals.materials[read_only(record.material)].volume), point, medium);
  if (!is_finite(medium.extinction + medium.emission)) return {u};
  const float density = read_only(record.density);
  medium.extinction = non_negative(medium.extinction * density);
  medium.emission *= density;
  medium.scattering *= density;
  return medium;
}

// Gives the highest extinction that probes find in each box.
DEVICE void probe_volumes(uint count, const ProbeBox* boxes, float* peaks) {
  constexpr uint PROBES = 27;
  for (const uint box : grid_range(count)) {
    Random random(box);
    float peak = 0;
    NO_UNROLL for (uint i = 0; i < PROBES; i++) {
      const float3 within =
          make_float3(i % 3, i / 3 % 3, i / 9) + make_float3(random.next(), random.next(), random.next());
      const float3 position = transform_point(boxes[box].to_world, within / 3);
      // Graphs can tell kinds of ray apart.
      const uint kind = i % 3 == 0 ? RAY_CAMERA : i % 3 == 1 ? RAY_SHADOW : RAY_VOLUME_SCATTER;
      const Medium medium = medium_at(boxes[box].volume, position, {0, 0, 1}, 0, kind, 0, 0 AND_TIME(MID_SHUTTER));
      peak = max(largest(medium.extinction), peak);
    }
    peaks[box] = peak;
  }
}
