// A ray against the eight boxes of a node, and against a triangle.
#pragma once

#include "bvh/far_triangle.cuh"
#include "bvh/orientation.cuh"

struct BoxRay {
  float3 origin, direction;
  // Each byte has the slots on the ray's near side of an axis. From the top: the axis that it runs along most, z, y, x.
  uint near_slots;

  DEVICE void set(float3 from, float3 towards) {
    origin = from;
    direction = towards;
    const auto downwards = [](float x, uint byte) { return uint(int(as_uint(x)) >> 31) & 0xffu << 8 * byte; };
    const uint sides = (downwards(towards.x, 0) | downwards(towards.y, 1) | downwards(towards.z, 2)) ^ 0x0f3355;
    const float3 size = absolute(towards);
    near_slots = sides | (sides << (size.x > max(size.y, size.z) ? 24 : size.y > size.z ? 16 : 8) & 0xff000000u);
  }
};

// The distances at which a ray enters and leaves the slabs of one axis. A dot product of bytes both picks a plane and
// makes a float of it, which spares a GPU's integer unit: that runs at half the rate of its multipliers.
template <bool SATURATED>
struct Slabs {
  uint4 planes;
  uint near_weights, far_weights;
  float step, near_base, far_base;

  DEVICE Slabs(uint4 bytes, float scale, float offset, float inverse, float skipped) : planes(bytes) {
    near_weights = inverse < 0 ? 1u << 31 : 1u << 15;
    far_weights = (1u << 31 | 1u << 15) - near_weights;
    step = scale * inverse;
    // Widened by what rounding can do to this distance and to the triangle test.
    const float start = offset * inverse, base = fmaf(-256, step, start - skipped);
    near_base = fmaf(-0x1p-20f, fabsf(start), base);
    far_base = fmaf(0x1p-20f, fabsf(start), base);
  }

  // Floats that are not negative compare as integers, of which recent GPUs take the extreme of three at once.
  DEVICE int enter(uint slot) const { return distance(slot, near_weights, near_base); }
  DEVICE int leave(uint slot) const { return distance(slot, far_weights, far_base); }

 private:
  DEVICE int distance(uint slot, uint weights, float base) const {
    const uint word = slot < 2 ? planes.x : slot < 4 ? planes.y : slot < 6 ? planes.z : planes.w;
    const float plane = as_float(add_weighted_bytes(as_uint(256.0f), weights, word, slot % 2));  // 256 + the byte
    return as_uint(SATURATED ? saturated_fma(plane, step, base) : fmaf(plane, step, base));
  }
};

struct ChildHits {
  uint slots;  // the bits of `node.slots` whose boxes the ray meets
  // Bit 16 + i, if slot i has the nearest middle of the ray's way through it. Among boxes that overlap, that is a
  // better guide than where the ray enters.
  uint nearest;
};

DEVICE ChildHits intersect_children(const BvhNode& node, const BoxRay& ray, float t_min, float t_max) {
  float3 offset = node.origin - ray.origin, direction = ray.direction;
  if (HAS_CURVES && node_axis(node)) {
    const AxisMirror mirrored(node_axis(node));
    offset = mirrored(offset);
    direction = mirrored(direction);
  }
  // Distances run from 0 at t_min to 1 at t_max, where a GPU clamps them for free. The constants keep them finite.
  const float span = clamp(t_max - t_min, 0x1p-16f, 0x1p60f), skipped = t_min / span;
  const auto inverse = [&](float x) { return 1 / fmaf(x, span, 0x1.2345p-66f * span); };
  const Slabs<true> x(node.planes[0], as_float(node.scale_xy & 0xffff0000u), offset.x, inverse(direction.x), skipped);
  const Slabs<false> y(node.planes[1], as_float(node.scale_xy << 16), offset.y, inverse(direction.y), skipped);
  const Slabs<false> z(node.planes[2], node.scale_z, offset.z, inverse(direction.z), skipped);
  constexpr int MISSED = 0x7fffffff, ABOVE_SLOT = MISSED - 31;
  uint hits = 0;
  int least = ABOVE_SLOT | 16;
  UNROLL for (uint slot = 0; slot < 8; slot++) {
    const int enter = max(max(x.enter(slot), y.enter(slot)), z.enter(slot));
    const int leave = min(min(x.leave(slot), y.leave(slot)), z.leave(slot));
    if (enter < leave) hits |= 1u << (24 + slot) | 7u << 3 * slot;
    const int middle = as_uint(as_float(enter) + as_float(leave));
    least = min(least, (middle & ABOVE_SLOT) | (enter < leave ? 16 + int(slot) : MISSED));
  }
  return {hits & node.slots, 1u << (least & 31)};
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
