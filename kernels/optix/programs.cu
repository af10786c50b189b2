// The trace and shadow stages as OptiX's programs. No graph comes near them, since the driver's compiler is slow and
// cannot be stopped: transparent surfaces are only recorded, for optix/crossings.cu.
//
// A ray first searches with no any-hit program, so that RT cores need not hand it back. Only if what it finds does not
// settle the matter does it search again, and look at each candidate.
#undef KERNEL_CHECKS  // which would write to a variable of the module
#include "film/render_time.cuh"
#include "integrator/shadow.cuh"
#include "integrator/trace.cuh"
#include "optix/calls.cuh"

// The payload is the ray's place in its queue, and for a shadow ray the number of its crossings.
constexpr uint RAY_WORD = 0, CROSSINGS_WORD = 1;
// Spares most rays that go on from a transparent surface a second search, for having met it again.
constexpr float PAST_START = 1 + 0x1p-20f;

struct TraceArguments {
  const OptixScene* scene;
  const Ray* rays;
  const PathState* paths;
  Hit* hits;
  uint2* owners;
  const PoolCounts* counts;
};

struct PathQuery : Query {
  PathFilter filter;

  DEVICE PathQuery(const TraceArguments& queue, uint index) {
    filter.start(read_only(queue.rays[index]), queued(queue.paths, index), *this);
  }

  DEVICE bool take(const OptixScene& scene, const Candidate& candidate) {
    return consider(scene, candidate, [&](const Primitive& primitive, const Hit& hit, uint instance) {
      return filter.accepts(primitive, hit, instance);
    });
  }
};

KERNEL __raygen__trace() {
  const auto queue = launch_arguments<TraceArguments>();
  const uint index = launch_index();
  if (index >= queue.counts->live) return;
  const Stopwatch stopwatch = Stopwatch::start();
  const OptixScene scene = read_only(*queue.scene);
  PathQuery query(queue, index);
  const float t_min = query.t_min * PAST_START;
  NO_UNROLL for (uint flags = WITHOUT_ANY_HIT; t_min < query.hit.t; flags = WITH_ANY_HIT) {
    uint2 payload = {index, 0};
    const Candidate found = search(scene.root, query, t_min, flags, payload);
    if (found.place == NONE || query.take(scene, found) || flags == WITH_ANY_HIT) break;
  }
  queue.hits[index] = query.hit;
  queue.owners[index] = {query.hit_instance, query.hit_material};
  if (HAS_RENDER_TIME) stopwatch.charge_pixel(queued(queue.paths, index).pixel);
}

KERNEL __anyhit__trace() {
  const auto queue = launch_arguments<TraceArguments>();
  if (!PathQuery(queue, payload_word(RAY_WORD)).take(read_only(*queue.scene), current_candidate())) ignore_candidate();
}

struct ShadowArguments {
  const OptixScene* scene;
  const Shadow* shadows;
  uint* outcomes;
  ShadowCrossing* crossings;
  const PoolCounts* counts;
};

struct ShadowQuery : Query {
  ShadowFilter filter;
  bool is_opaque = false;  // its hit

  DEVICE ShadowQuery(const ShadowArguments& queue, uint index) { filter.start(queued(queue.shadows, index), *this); }

  DEVICE bool take(const OptixScene& scene, const Candidate& candidate) {
    return consider(scene, candidate, [&](const Primitive& primitive, const Hit&, uint instance) {
      if (!filter.is_blocker(instance)) return false;
      is_opaque = !lets_light_through(primitive);
      return true;
    });
  }
};

KERNEL __raygen__shadow() {
  const auto queue = launch_arguments<ShadowArguments>();
  const uint index = launch_index();
  if (index >= queue.counts->shadows) return;
  const Stopwatch stopwatch = Stopwatch::start();
  const OptixScene scene = read_only(*queue.scene);
  uint2 payload = {index, 0};
  NO_UNROLL for (uint flags = WITHOUT_ANY_HIT | ENDS_AT_FIRST_HIT;; flags = WITH_ANY_HIT) {
    ShadowQuery query(queue, index);
    const Candidate found = search(scene.root, query, 0, flags, payload);
    if (found.place == NONE || flags == WITH_ANY_HIT) break;
    if (query.take(scene, found) && query.is_opaque) {
      payload.y = SHADOW_BLOCKED;
      break;
    }
  }
  queue.outcomes[index] = payload.y;
  if (HAS_RENDER_TIME) stopwatch.charge_pixel(queued(queue.shadows, index).pixel);
}

// OptiX may have cut a primitive, and then meets it more than once.
DEVICE bool is_recorded(const Query& query, const ShadowCrossing* crossings, uint count) {
  for (uint i = 0; i < count; i++)
    if (crossings[i].instance == query.hit_instance && crossings[i].primitive == query.hit.primitive) return true;
  return false;
}

KERNEL __anyhit__shadow() {
  const auto queue = launch_arguments<ShadowArguments>();
  const uint index = payload_word(RAY_WORD), count = payload_word(CROSSINGS_WORD);
  ShadowCrossing* crossings = queue.crossings + index * MAX_CROSSINGS;
  ShadowQuery query(queue, index);
  if (!query.take(read_only(*queue.scene), current_candidate())) return ignore_candidate();
  if (!query.is_opaque && is_recorded(query, crossings, count)) return ignore_candidate();
  set_payload_word(CROSSINGS_WORD, query.is_opaque ? SHADOW_BLOCKED : count + 1);
  if (query.is_opaque || count == MAX_CROSSINGS) return end_search();
  crossings[count] = {query.hit.t, query.hit.u, query.hit.v, query.hit.primitive, query.hit_instance};
  ignore_candidate();
}

#if HAS_BOXES
// Hair, spheres, and triangles too large for single precision. Both kernels' arguments begin with the scene.
KERNEL __intersection__box() {
  const OptixScene scene = read_only(*launch_arguments<const OptixScene*>());
  Primitive primitive = primitive_at(read_only(scene.places[current_place()]));
  Query query = current_query();
  if (HAS_DEFORMATION && primitive.instance == NONE) deform(primitive, current_instance(), query.time);
  BoxRay ray;
  ray.set(query.origin, query.direction);
  if (intersect_primitive<SPHERE_ENTRY>(primitive, ray, query.t_min, query.hit)) report(query.hit);
}
#endif
