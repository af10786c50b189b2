// Traversal of the 8-wide BVH, in steps, so that a warp can keep its lanes together and refill them.
//
// An instance is a child like any other, and so is visited in order. A `Filter` decides what a hit means:
//   static constexpr bool ANY_HIT;   whether the first accepted hit ends the search
//   bool accepts(const Primitive&, const Hit&, uint instance);
#pragma once

#include "bvh/intersect.cuh"
#include "bvh/intersect_curve.cuh"
#include "general/rows.cuh"
#include "geometry/motion.cuh"
#include "util/parallel.cuh"

// A Filter may specialise these.
template <class Filter>
constexpr SphereTest SPHERE_TEST = SPHERE_ENTRY;
// The finer order of children pays only in a long search for the nearest hit.
template <class Filter>
constexpr bool FINE_ORDER = !Filter::ANY_HIT;

template <SphereTest TEST>
DEVICE bool intersect_primitive(const Primitive& primitive, const BoxRay& ray, float t_min, Hit& hit) {
  return (HAS_CURVES || HAS_POINTS) && is_curve_or_point(primitive.triangle)
             ? intersect_curve<TEST>(primitive, ray.origin, ray.direction, t_min, hit)
             : intersect_triangle(primitive, ray, t_min, hit);
}

// Elsewhere, finding the nearest child costs more than it saves.
DEVICE bool boxes_overlap() { return HAS_INSTANCING || HAS_CURVES; }

// The siblings that a ray has still to visit. `bits` has those that it meets in its top byte, the nearest of them in
// the next, and all that exist in its bottom byte.
struct alignas(8) NodeGroup {
  uint first, bits;

  DEVICE bool empty() const { return bits < 1u << 24; }

  // The bit of the one to visit next.
  template <bool FINE>
  DEVICE uint next(const BoxRay& ray) const {
    uint slots = bits & 0xff000000u;
    const auto prefer = [&](uint wanted) { slots = slots & wanted ? slots & wanted : slots; };
    if (FINE && boxes_overlap()) prefer(bits << 8);
    if (FINE) prefer(ray.near_slots);
    prefer(ray.near_slots << 8), prefer(ray.near_slots << 16), prefer(ray.near_slots << 24);
    return slots;
  }
};

struct TraversalStack {
#if GENERAL
  RowSection<NodeGroup> groups = RowSection<NodeGroup>::at(0);  // no two traversals of a thread overlap
#else
  NodeGroup groups[STACK_DEPTH];
#endif
};

struct Traversal {
  Hit hit;
  uint hit_instance, hit_material;
  TIME_MEMBER;  // which start() leaves as it is

  DEVICE void start(float3 origin, float3 direction, float from, float to, uint ray_kind, uint root = 0) {
    ray.set(origin, direction);
    world_ray = ray;
    t_min = from;
    visibility = ray_kind;
    hit = {to, 0, 0, NONE};
    hit_instance = hit_material = instance = NONE;
    group = {root, 1u << 31};
    pending = depth = instance_depth = 0;
  }

  DEVICE bool has_triangles() const { return pending; }

  template <bool FINE>
  DEVICE void visit_node(TraversalStack& stack) {
    const uint bit = group.next<FINE>(ray), index = group.first + count_bits(group.bits << 24 & (bit - 1));
    group.bits ^= bit;
    if (!group.empty()) stack.groups[CHECKED_INDEX(depth++, STACK_DEPTH)] = group;

    BvhNode node = read_only(globals.nodes[CHECKED_INDEX(index, globals.node_count)]);
    if (HAS_INSTANCING && node.slots == 0) {
      BvhInstance entry = reinterpret_cast<const BvhInstance&>(node);
      group.bits = 0;
      if (!(entry.visibility & visibility)) return;
      if (instance_moves(entry.instance)) entry.to_object = inverted(moving_to_world(entry.instance, time));
      ray.set(transform_point(entry.to_object, ray.origin), transform_direction(entry.to_object, ray.direction));
      instance = entry.instance;
      instance_depth = depth;
      node = read_only(globals.nodes[CHECKED_INDEX(entry.root, globals.node_count)]);
    }
    const ChildHits hits = intersect_children(node, ray, t_min, hit.t);
    group = {node.first_child,
             (hits.slots & 0xff000000u) | (FINE && boxes_overlap() ? hits.nearest : 0) | node.slots >> 24};
    first_primitive = node.first_primitive;
    primitive_slots = node.slots;
    pending = hits.slots & 0xffffff;
  }

  template <class Filter>
  DEVICE void test_triangle(Filter& filter) {
    const uint before = (pending - 1) & ~pending;
    const uint index = CHECKED_INDEX(first_primitive + count_bits(primitive_slots & before), globals.primitive_count);
    pending &= pending - 1;
    Primitive primitive = primitive_at(index);
    const uint owner = HAS_INSTANCING && instance != NONE ? instance : primitive.instance;
    if (HAS_DEFORMATION && instance != NONE) deform(primitive, instance, time);
    Hit candidate = hit;
    const bool met = intersect_primitive<SPHERE_TEST<Filter>>(primitive, ray, t_min, candidate);
    if (!met || !(primitive.tag & visibility)) return;
    candidate.primitive = index;
    // Filters take the primitive as it is stored.
    if (!filter.accepts(HAS_DEFORMATION ? primitive_at(index) : primitive, candidate, owner)) return;
    hit = candidate;
    CHECK(owner < globals.instance_count);
    hit_instance = owner;
    hit_material = primitive.tag >> MATERIAL_SHIFT;
    if (Filter::ANY_HIT) pending = depth = group.bits = 0;
  }

  // Finds the next thing to do, and returns false if there is none.
  DEVICE bool advance(const TraversalStack& stack) {
    if (pending || !group.empty()) return true;
    if (depth == 0) return false;
    if (HAS_INSTANCING && instance != NONE && depth == instance_depth) {
      ray = world_ray;
      instance = NONE;
    }
    group = stack.groups[CHECKED_INDEX(--depth, STACK_DEPTH)];
    return true;
  }

  template <class Filter>
  DEVICE void run(TraversalStack& stack, Filter& filter) {
    do {
      visit_node<FINE_ORDER<Filter>>(stack);
      while (pending) test_triangle(filter);
    } while (advance(stack));
  }

 private:
  BoxRay ray, world_ray;
  float t_min;
  uint visibility, instance, instance_depth, depth;
  NodeGroup group;
  uint first_primitive, primitive_slots, pending;
};

struct NearestHit {
  static constexpr bool ANY_HIT = false;
  DEVICE bool accepts(const Primitive&, const Hit&, uint) const { return true; }
};

// Traces the rays [0, count) on persistent warps (Aila and Laine 2009). `Queue` is a Filter that also has
// start(ray, Traversal&) and finish(ray, Traversal&), which may start the traversal anew.
template <class Queue>
DEVICE void trace_queue(Queue queue, uint* cursor, uint count) {
  WarpWorkQueue<RAYS_PER_FETCH> work;
  TraversalStack stack;
  Traversal traversal;
  uint ray = NONE;
  while (true) {
    if (!work.drained) {
      const uint fetched = work.fetch(cursor, count, ray == NONE);
      if (fetched != NONE) queue.start(ray = fetched, traversal);
    }
    bool busy = ray != NONE;
    uint busy_lanes = count_bits(warp_ballot(busy));
    if (!busy_lanes) return;
    const uint refill_at = work.drained || WARP_SIZE == 1 ? 0 : WARP_SIZE - IDLE_LANES_TO_REFILL;
    do {
      if (busy && !traversal.has_triangles()) traversal.visit_node<FINE_ORDER<Queue>>(stack);
      // A lane with triangles waits until enough others have some too.
      while (count_bits(warp_ballot(busy && traversal.has_triangles())) * TRIANGLE_POSTPONE_RATIO >= busy_lanes)
        if (busy && traversal.has_triangles()) traversal.test_triangle(queue);
      busy = busy && traversal.advance(stack);
      busy_lanes = count_bits(warp_ballot(busy));
    } while (busy_lanes > refill_at);
    if (ray != NONE && !busy) {
      queue.finish(ray, traversal);
      if (!traversal.advance(stack)) ray = NONE;
    }
  }
}
