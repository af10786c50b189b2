// Stands in for kernels/optix/calls.cuh on the CPU: searches, by brute force, the trees of support/fake_optix.py.
//
// It takes what liberties OptiX may: it meets candidates in any order and some of them twice, rounds in its own way,
// and calls the any-hit program only when it is told to.
#include "optix/query.cuh"

struct FakeTree {
  enum Kind : uint { TRIANGLES, BOXES, INSTANCES } kind;
  uint count, keys, first;

  template <class T>
  const T* items() const {
    return reinterpret_cast<const T*>(this + 1);
  }
};
constexpr uint64 MOTION_MARK = 1;

struct FakeState {
  uint index;
  const void* arguments;
  void (*any_hit)(), (*intersection)();
  Query ray;  // in the primitive's space
  uint flags;
  uint2 payload;
  Candidate candidate, nearest;
  bool ignored, ended;
};
static thread_local FakeState fake;

KERNEL fake_launch(uint threads, const void* arguments, void (*generation)(), void (*any_hit)(),
                   void (*intersection)()) {
  for (uint i = 0; i < threads; i++) {
    fake = {i, arguments, any_hit, intersection};
    generation();
  }
}

DEVICE uint launch_index() { return fake.index; }
template <class Arguments>
DEVICE Arguments launch_arguments() {
  return *static_cast<const Arguments*>(fake.arguments);
}
DEVICE uint current_place() { return fake.candidate.place; }
DEVICE uint current_instance() { return fake.candidate.instance; }
DEVICE Candidate current_candidate() { return fake.candidate; }
DEVICE uint payload_word(uint word) { return word ? fake.payload.y : fake.payload.x; }
DEVICE void set_payload_word(uint word, uint value) { (word ? fake.payload.y : fake.payload.x) = value; }
DEVICE void ignore_candidate() { fake.ignored = true; }
DEVICE void end_search() { fake.ended = true; }
DEVICE Query current_query() { return fake.ray; }

DEVICE void report(const Hit& hit) {
  fake.candidate.t = hit.t, fake.candidate.u = hit.u, fake.candidate.v = hit.v;
  fake.ignored = false;
  if (fake.flags & WITH_ANY_HIT) fake.any_hit();
  if (fake.ignored) return;
  fake.nearest = fake.candidate;
  fake.ray.hit.t = hit.t;
  fake.ended |= bool(fake.flags & ENDS_AT_FIRST_HIT);
}

DEVICE float3 fake_point(const FakeTree& tree, uint corners, uint index) {
  const float3* points = tree.items<float3>() + index;
  if (tree.keys < 2) return *points;
  const MotionStep step(tree.keys, fake.ray.time);
  return mix(points[step.index * corners * tree.count], points[(step.index + 1) * corners * tree.count], step.share);
}

DEVICE void fake_test(const FakeTree& tree, uint i) {
  const Query& ray = fake.ray;
  fake.candidate.place = tree.first + i;
  const uint corners = tree.kind == FakeTree::BOXES ? 2 : 3;
  const auto corner = [&](uint k) { return fake_point(tree, corners, corners * i + k % corners); };
  const Primitive triangle = {corner(0), 0, corner(1), 0, corner(2)};
  const float3 a = (min(min(triangle.a, triangle.b), triangle.c) - ray.origin) / ray.direction,
               b = (max(max(triangle.a, triangle.b), triangle.c) - ray.origin) / ray.direction;
  const float enter = largest(min(a, b)), leave = -largest(-max(a, b));
  if (leave < 0 || enter * 0.999999f > leave) return;
  if (tree.kind == FakeTree::BOXES) return fake.intersection();
  BoxRay line;
  line.set(ray.origin, ray.direction);
  Hit hit = {FLOAT_MAX};
  if (!intersect_triangle(triangle, line, -FLOAT_MAX, hit)) return;
  // Far coarser than a ray's offset, so that rays meet the surface that they leave.
  const float3 reach = vertex_extent(triangle.a - ray.origin, triangle.b - ray.origin, triangle.c - ray.origin);
  hit.t += 0x1p-16f * largest(reach) / length(ray.direction);
  if (hit.t >= ray.t_min && hit.t <= ray.hit.t) report(hit);
}

DEVICE Candidate search(uint64 root, const Query& query, float t_min, uint flags, uint2& payload) {
  fake.ray = query, fake.ray.t_min = t_min, fake.flags = flags, fake.payload = payload;
  fake.nearest = {0, 0, 0, NONE, NONE}, fake.ended = false;
  const FakeTree* top = reinterpret_cast<const FakeTree*>(root);
  for (uint entry = 0; top && entry < top->count; entry++) {
    OptixInstance instance = top->items<OptixInstance>()[entry];
    if (!(instance.mask & query.kind)) continue;
    if (instance.child & MOTION_MARK) {
      const MotionHead* head = reinterpret_cast<const MotionHead*>(instance.child - MOTION_MARK);
      const MotionStep step(head->keys, query.time);
      const Transform* keys = reinterpret_cast<const Transform*>(head + 1) + step.index;
      instance.to_world = {mix(keys[0].x, keys[1].x, step.share), mix(keys[0].y, keys[1].y, step.share),
                           mix(keys[0].z, keys[1].z, step.share)};
      instance.child = head->child;
    }
    const Transform to_object = inverted(instance.to_world);
    fake.ray.origin = transform_direction(to_object, query.origin - translation(instance.to_world));
    fake.ray.direction = transform_direction(to_object, query.direction);
    fake.candidate.instance = instance.id;
    const FakeTree& tree = *reinterpret_cast<const FakeTree*>(instance.child);
    if (instance.record != (tree.kind == FakeTree::BOXES)) __builtin_trap();
    for (uint i = 0; i < tree.count + tree.count / 2 && !fake.ended; i++) fake_test(tree, i % tree.count);
  }
  payload = fake.payload;
  return fake.nearest;
}
