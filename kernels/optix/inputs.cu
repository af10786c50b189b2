// Writes what OptiX builds its trees from, given the primitives and instances that the software tracer has.
#define SLICED_LAUNCHES 1
#include "bvh/curve_leaves.cuh"
#include "geometry/motion.cuh"
#include "util/parallel.cuh"

// OptiX blends matrices, which cuts the corner of a turn: between keys this far apart, by 5e-5 of the radius.
constexpr float RADIANS_A_KEY = 0.02f;
constexpr uint MAX_KEYS = 0xffff;

// Tree 0 is the world's, whose entry in `meshes` only says what is large. The others are in the order of their numbers.
DEVICE uint part_of(const Primitive& primitive, uint trees, const SharedMesh* meshes) {
  if (!(primitive.tag & RAY_ALL) || primitive.tag & PRIMITIVE_COPY) return NONE;
  uint tree = 0;
  if (primitive.instance == NONE) {
    tree = last_not_above(trees, primitive.triangle, [&](uint i) { return meshes[i].first; });
    if (primitive.triangle - meshes[tree].first >= meshes[tree].count) return NONE;  // its mesh has left the scene
  }
  if (is_curve_or_point(primitive.triangle)) return 2 * tree + 1;
  const Box box = primitive_box(primitive);
  return 2 * tree + (HAS_FAR_VERTICES && largest(box.high - box.low) > meshes[tree].large);
}

// Without `places` it counts each part's primitives. With them, the cursors begin where each part does.
KERNEL sort_into_parts(uint trees, const SharedMesh* meshes, uint* cursors, uint* places) {
  for (const uint i : grid_range(globals.primitive_count)) {
    const uint part = part_of(primitive_at(i), trees, meshes);
    if (part == NONE) continue;
    const uint place = atomic_add(cursors + part, 1);
    if (places) places[place] = i;
  }
}

// For `count` places, which are those of the parts. `has_boxes` is for each of these.
KERNEL write_shapes(uint count, uint part_count, const TreePart* parts, const uint* has_boxes, const uint* places) {
  for (const uint i : grid_range(count)) {
    const uint place = parts[0].first + i,
               at = last_not_above(part_count, place, [&](uint j) { return parts[j].first; });
    const TreePart part = parts[at];
    for (uint key = 0; key < part.keys; key++) {
      Primitive primitive = primitive_at(places[place]);
      if (part.keys > 1) deform(primitive, part.instance, float(key) / (part.keys - 1));
      float3* shapes = reinterpret_cast<float3*>(part.shapes);
      const uint64 shape = uint64(key) * part.count + (place - part.first);
      if (has_boxes[at]) {
        const Box box = primitive_box(primitive);
        const float3 margin = 0x1p-21f * max(absolute(box.low), absolute(box.high));
        shapes[2 * shape] = box.low - margin, shapes[2 * shape + 1] = box.high + margin;
      } else {
        shapes[3 * shape] = primitive.a, shapes[3 * shape + 1] = primitive.b, shapes[3 * shape + 2] = primitive.c;
      }
    }
  }
}

// Each pose gets a key, with as many between any two as the fastest turn needs.
KERNEL count_motion_keys(uint* keys) {
  for (const uint instance : grid_range(globals.instance_count)) {
    keys[instance] = 0;
    if (!instance_moves(instance)) continue;
    const Motion motion = globals.motions[instance];
    const Pose* poses = globals.poses + motion.first_pose;
    float chord = 0;
    for (uint i = 1; i < motion.poses; i++) {
      const float4 change = poses[i].rotation - poses[i - 1].rotation;
      chord = max(chord, sqrtf(dot(change, change)));
    }
    const uint between = uint(4 * asinf(chord / 2) / RADIANS_A_KEY) + 1, spans = motion.poses - 1;
    keys[instance] = spans * min(between, (MAX_KEYS - 1) / spans) + 1;
  }
}

KERNEL write_instances(uint count, const PlacedPart* parts, OptixInstance* instances) {
  for (const uint i : grid_range(count)) {
    const PlacedPart part = parts[i];
    OptixInstance out = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, 0, part.has_boxes, RAY_ALL, 0, part.tree};
    if (part.instance != NONE) {
      out.id = part.instance;
      out.mask &= globals.instances[part.instance].visibility;
      if (!part.keys) out.to_world = globals.instances[part.instance].to_world;
    }
    if (part.keys) {
      MotionHead* head = reinterpret_cast<MotionHead*>(part.motion);
      *head = {part.tree, part.keys, 0, 1};
      for (uint key = 0; key < part.keys; key++)
        reinterpret_cast<Transform*>(head + 1)[key] = moving_to_world(part.instance, float(key) / (part.keys - 1));
      out.child = part.motion_handle;
    }
    instances[i] = out;
  }
}
