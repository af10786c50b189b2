// Triangles whose vertices lie much further out than the place where they are seen. In single precision, their planes
// are uncertain there by more than the size of nearby detail.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

// How many times further out than a ray's origin a vertex must be for the plane to be taken in double precision.
constexpr float FAR_RATIO = 32;

DEVICE float3 vertex_extent(float3 a, float3 b, float3 c) { return max(max(absolute(a), absolute(b)), absolute(c)); }

// `point` is in the triangle's space.
DEVICE bool reaches_far(const Primitive& triangle, float3 point, float ratio = FAR_RATIO) {
  return HAS_FAR_VERTICES &&
         largest(vertex_extent(triangle.a, triangle.b, triangle.c)) > ratio * largest(absolute(point));
}

// As difference_of_products(). The edges of a spike are all but parallel.
DEVICE double precise_difference(double a, double b, double c, double d) {
#ifdef __CUDACC__
  return fma(a, b, -c * d) + fma(-c, d, c * d);
#else
  return __builtin_fma(a, b, -c * d) + __builtin_fma(-c, d, c * d);
#endif
}

struct Double3 {
  double x, y, z;

  DEVICE static Double3 between(float3 from, float3 to) {
    return {double(to.x) - double(from.x), double(to.y) - double(from.y), double(to.z) - double(from.z)};
  }
  DEVICE double dot(const Double3& other) const { return x * other.x + y * other.y + z * other.z; }
};

struct PrecisePlane {
  Double3 corner, first_edge, second_edge, normal;

  DEVICE PrecisePlane(const Primitive& triangle)
      : corner(Double3::between(splat(0), triangle.a)),
        first_edge(Double3::between(triangle.a, triangle.b)),
        second_edge(Double3::between(triangle.a, triangle.c)) {
    const Double3 &p = first_edge, &q = second_edge;
    normal = {precise_difference(p.y, q.z, p.z, q.y), precise_difference(p.z, q.x, p.x, q.z),
              precise_difference(p.x, q.y, p.y, q.x)};
  }

  DEVICE float distance_along(float3 origin, float3 direction) const {
    const Double3 to_corner = {corner.x - double(origin.x), corner.y - double(origin.y), corner.z - double(origin.z)};
    return float(normal.dot(to_corner)) / float(normal.dot(Double3::between(splat(0), direction)));
  }

  DEVICE float3 at(double u, double v) const {
    return {float(corner.x + first_edge.x * u + second_edge.x * v),
            float(corner.y + first_edge.y * u + second_edge.y * v),
            float(corner.z + first_edge.z * u + second_edge.z * v)};
  }

  // Twice the triangle's area long.
  DEVICE float3 area() const { return {float(normal.x), float(normal.y), float(normal.z)}; }
};
