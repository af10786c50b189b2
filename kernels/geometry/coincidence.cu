// Finds where the camera sees two surfaces that lie in the same place.
#include "bvh/traverse.cuh"
#include "camera/lens.cuh"
#include "geometry/hit.cuh"
#include "sample/sobol.cuh"

struct SecondSurface {
  static constexpr bool ANY_HIT = true;
  uint first, first_instance;  // its triangle, of which the tree may have copies
  float3 normal;

  DEVICE bool accepts(const Primitive& primitive, const Hit&, uint owner) const {
    if (!is_triangle(primitive) || (primitive.triangle == first && owner == first_instance)) return false;
    const Triangle other = triangle_in_world(primitive, owner);
    return fabsf(dot(safe_normalize(accurate_cross(other.b - other.a, other.c - other.a)), normal)) > 0.9999f;
  }
};

constexpr uint MAX_CLEAR_SURFACES = 8;  // through which a ray goes straight on

// The instances and the materials of the first two surfaces that coincide along a camera ray, or NONE.
DEVICE uint4 coincidence_along(float3 origin, float3 direction, const unsigned char* is_clear, TraversalStack& stack) {
  Traversal traversal;
  Hit hit = {};
  NO_UNROLL for (uint crossed = 0; crossed <= MAX_CLEAR_SURFACES; crossed++) {
    NearestHit nearest;
    traversal.start(origin, direction, hit.t, camera_t_max(direction), RAY_CAMERA);
    traversal.run(stack, nearest);
    hit = traversal.hit;
    const uint instance = traversal.hit_instance, material = traversal.hit_material;
    if (hit.primitive == NONE) break;
    const Primitive primitive = primitive_at(hit.primitive);
    if (!is_triangle(primitive)) break;

    // The second lies within the offset by which rays leave the first, and so shadows nothing here.
    const ShadingPoint point = point_on_primitive(primitive, instance, hit, -direction, hit.t, 0, 0, MID_SHUTTER);
    const float3 normal = point.geometric_normal;
    const float offset = primitive_ray_offset(primitive, point);
    SecondSurface second = {primitive.triangle, instance, normal};
    traversal.start(point.position + normal * offset, -normal, 0, 2 * offset, RAY_CAMERA | RAY_SHADOW | RAY_DIFFUSE);
    traversal.run(stack, second);
    if (traversal.hit.primitive != NONE) return {instance, material, traversal.hit_instance, traversal.hit_material};
    if (!is_clear[material]) break;
  }
  return {NONE, NONE, NONE, NONE};
}

// The rays form a Fibonacci lattice over a part of the frame, given in fractions of it.
KERNEL find_coincidence(uint count, float left, float bottom, float width, float height, const unsigned char* is_clear,
                        uint4* found) {
  const Camera& camera = globals.camera;
  const float2 corner = {camera.window.x, camera.window.y};
  const float2 size = make_float2(camera.window.z, camera.window.w) - corner;
  TraversalStack stack;
  for (const uint index : grid_range(count)) {
    const float2 place = {left + width * (index + 0.5f) / count,
                          bottom + height * unit_float((index + 1) * 0x9e3779b9u)};
    const LensRay local = lens_ray(corner + size * place, {}, {0.5f, 0.5f});
    const float3 origin = transform_point(camera.to_world, local.origin + local.direction * camera.clip_start);
    const float3 direction = safe_normalize(transform_direction(camera.to_world, local.direction));
    found[index] =
        is_zero(direction) ? uint4{NONE, NONE, NONE, NONE} : coincidence_along(origin, direction, is_clear, stack);
  }
}
