// A ray against the eight boxes of a node, and against a triangle.
#pragma once

#include "bvh/far_triangle.cuh"
#include "bvh/orientation.cuh"

DEVICE float3 safe_inverse(float3 direction) {
  const auto invert = [](float x) { return 1 / copysignf(max(fabsf(x), 1e-18f), x); };
  return {invert(direction.x), invert(direction.y), invert(direction.z)};
}

struct BoxRay {
  float3 origin, direction, inverse;
  uint octant;  // bit i is set if the ray goes up axis i

  DEVICE void set(float3 from, float3 towards) {
    origin = from;
    direction = towards;
    inverse = safe_inverse(towards);
    octant = uint(inverse.x > 0) | uint(inverse.y > 0) << 1 | uint(inverse.z > 0) << 2;
  }
};

// 2^15 + the byte, made by moving bits: the GPU converts integers at an eighth of the rate.
DEVICE float biased_byte(uint word, uint byte) {
#ifdef __CUDACC__
  // The instruction takes one immediate. blockDim.z is 1, and hides the other constant so that it stays in a register.
  return as_float(__byte_perm(word, 0x47000000u * blockDim.z, 0x7604 | byte << 4));
#else
  return as_float(0x47000000u | (word >> 8 * byte & 0xff) << 8);
#endif
}

// The distances at which a ray enters and leaves the slabs of one axis.
struct Slabs {
  uint near[2], far[2];
  float step, near_base, far_base;

  DEVICE Slabs(uint4 planes, float scale, float offset, float inverse) {
    const bool up = inverse > 0;
    near[0] = up ? planes.x : planes.z;
    near[1] = up ? planes.y : planes.w;
    far[0] = up ? planes.z : planes.x;
    far[1] = up ? planes.w : planes.y;
    step = scale * inverse;
    // Widened by what rounding can do to this distance and to the triangle test.
    const float start = offset * inverse, base = fmaf(-0x1p15f, step, start);
    near_base = fmaf(-0x1p-21f, fabsf(start), base);
    far_base = fmaf(0x1p-21f, fabsf(start), base);
  }

  // Floats that are not negative compare as integers, of which recent GPUs take the extreme of three at once.
  DEVICE int enter(uint slot) const { return as_uint(fmaf(biased_byte(near[slot / 4], slot % 4), step, near_base)); }
  DEVICE int leave(uint slot) const { return as_uint(fmaf(biased_byte(far[slot / 4], slot % 4), step, far_base)); }
};

// Returns the bits of `node.slots` whose boxes the ray meets.
DEVICE uint intersect_children(const BvhNode& node, const BoxRay& ray, float t_min, float t_max) {
  float3 offset = node.origin - ray.origin, inverse = ray.inverse;
  if (HAS_CURVES && node_axis(node)) {
    const Frame frame = axis_frame(node_axis(node));
    offset = frame.to_local(offset);
    inverse = safe_inverse(frame.to_local(ray.direction));
  }
  const Slabs x(node.planes[0], as_float(node.scale_xy & 0xffff0000u), offset.x, inverse.x);
  const Slabs y(node.planes[1], as_float(node.scale_xy << 16), offset.y, inverse.y);
  const Slabs z(node.planes[2], node.scale_z, offset.z, inverse.z);
  uint hits = 0;
  UNROLL for (uint slot = 0; slot < 8; slot++) {
    const int enter = max(max(max(x.enter(slot), y.enter(slot)), z.enter(slot)), int(as_uint(t_min)));
    const int leave = min(min(min(x.leave(slot), y.leave(slot)), z.leave(slot)), int(as_uint(t_max)));
    if (enter <= leave) hits |= 1u << (24 + slot) | 7u << 3 * slot;
  }
  return hits & node.slots;
}

// By the plane's equation, which is exact for a floor or a wall of any size.
DEVICE float plane_distance(const Primitive& triangle, float3 origin, float3 direction) {
  const float3 normal = accurate_cross(triangle.b - triangle.a, triangle.c - triangle.a);
  return reaches_far(triangle, origin) ? PrecisePlane(triangle).distance_along(origin, direction)
                                       : dot(normal, triangle.a - origin) / dot(normal, direction);
}

// Watertight, after Woop et al. 2013: each vertex is projected along the ray by the same arithmetic in every triangle
// that shares it, and an edge's side is the order of two rounded products, which is never wrong.
// Sets t, u and v of `hit` if the triangle lies between t_min and hit.t.
DEVICE bool intersect_triangle(const Primitive& triangle, const BoxRay& ray, float t_min, Hit& hit) {
  const float3 size = absolute(ray.direction);
  // Scaled by a power of two, which is exact, so that a short direction does not make the products underflow.
  const float3 d = ray.direction * as_float(0x7f000000u - (as_uint(largest(size)) & 0x7f800000u));
  const bool along_x = size.x >= size.y && size.x >= size.z, along_y = !along_x && size.y >= size.z;
  const float3 right = along_x || along_y ? make_float3(-d.y, d.x, 0) : make_float3(d.z, 0, -d.x);
  const float3 up = along_x ? make_float3(d.z, 0, -d.x) : make_float3(0, -d.z, d.y);

  const float3 a = triangle.a - ray.origin, b = triangle.b - ray.origin, c = triangle.c - ray.origin;
  const float ax = dot(a, right), ay = dot(a, up), bx = dot(b, right), by = dot(b, up);
  const float cx = dot(c, right), cy = dot(c, up);
  const float3 plus = {rounded_product(bx, cy), rounded_product(cx, ay), rounded_product(ax, by)};
  const float3 minus = {rounded_product(by, cx), rounded_product(cy, ax), rounded_product(ay, bx)};
  // Compared rather than subtracted, since the GPU flushes a tiny difference to zero.
  const bool any_left = (plus.x < minus.x) | (plus.y < minus.y) | (plus.z < minus.z);
  const bool any_right = (plus.x > minus.x) | (plus.y > minus.y) | (plus.z > minus.z);
  if (any_left && any_right) return false;
  const float3 weights = plus - minus;
  const float total = sum(weights);
  if (total == 0) return false;

  const float t = plane_distance(triangle, ray.origin, ray.direction);
  if (!(t > t_min && t < hit.t)) return false;
  hit.t = t;
  hit.u = weights.y / total;
  hit.v = weights.z / total;
  return true;
}
