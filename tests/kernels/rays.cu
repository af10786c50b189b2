// Traces rays. A row is an origin, a direction, t_min, t_max and the kind of ray.
#include "bvh/opacity.cuh"
#include "bvh/traverse.cuh"
#include "geometry/triangle.cuh"
#include "rows.cuh"

// Looks for the nearest hit, or for any hit, or accepts none and so meets them all.
template <bool STOPS, bool ACCEPTS>
struct Search {
  static constexpr bool ANY_HIT = STOPS;
  const float* inputs;
  float* outputs;
  uint in_width, out_width, met;

  DEVICE void start(uint index, Traversal& traversal) {
    Reader in = {inputs + index * in_width};
    const float3 origin = in.vector(), direction = in.vector();
    const float2 span = in.pair();
    met = 0;
    traversal.start(origin, direction, span.x, span.y, uint(in.number()));
  }

  DEVICE bool accepts(const Primitive&, const Hit&, uint) {
    met++;
    return ACCEPTS;
  }

  DEVICE void finish(uint index, const Traversal& traversal) const {
    const Hit& hit = traversal.hit;
    Writer out = {outputs + index * out_width};
    out.put(met);
    if (hit.primitive == NONE) return;
    const Triangle triangle = triangle_in_world(primitive_at(hit.primitive), traversal.hit_instance);
    out.write(hit.t, hit.u, hit.v, traversal.hit_material, triangle.a);
  }
};

template <class Filter>
DEVICE void trace_each(Filter filter, uint count) {
  TraversalStack stack;
  for (const uint i : grid_range(count)) {
    Traversal traversal;
    filter.start(i, traversal);
    traversal.run(stack, filter);
    filter.finish(i, traversal);
  }
}

#define SEARCH_KERNELS(name, ...)                                                                                     \
  KERNEL run_##name(ROW_PARAMETERS) { trace_each(Search<__VA_ARGS__>{inputs, outputs, in_width, out_width}, count); } \
  KERNEL queue_##name(ROW_PARAMETERS) {                                                                               \
    trace_queue(Search<__VA_ARGS__>{inputs, outputs, in_width, out_width}, cursor, count);                            \
  }
SEARCH_KERNELS(nearest, false, true)
SEARCH_KERNELS(any, true, true)
SEARCH_KERNELS(all, true, false)

ROW_KERNEL(opacity_from_above) {
  const float2 place = in.pair();
  TraversalStack stack;
  Traversal traversal;
  NearestHit nearest;
  traversal.start({place.x, place.y, 1}, {0, 0, -1}, 0, 2, RAY_CAMERA);
  traversal.run(stack, nearest);
  out.put(masked_opacity(primitive_at(traversal.hit.primitive), traversal.hit));
}
