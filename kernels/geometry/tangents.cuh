// MikkTSpace tangents (Mikkelsen 2008, "Simulation of Wrinkled Surfaces Revisited").
//
// A wedge is a triangle's corner. Those that agree in position, normal and UV make a vertex, and are sorted together.
// Within a vertex, wedges of one handedness that are joined by edges make a fan, and share a tangent.
#pragma once

#include "geometry/packed_attribute.cuh"
#include "util/parallel.cuh"

enum Handedness : uint { UNMAPPED, LEFT_HANDED, RIGHT_HANDED };  // the low bits of a wedge's key
constexpr uint MAX_SEARCHED_WEDGES = 64;                         // a vertex with more is taken to be one fan
constexpr uint MAX_VERTEX_WEDGES = 4096;                         // and one with more is split, to bound a thread's work

// Longitude and latitude about the origin: Cycles' stand-in for a missing UV map.
DEVICE float2 spherical_uv(float3 at) {
  const float radius = length(at);
  return {at.x == 0 && at.y == 0 ? 0 : 0.5f - atan2f(at.x, at.y) / (2 * PI),
          radius > 0 ? 1 - acosf(clamp(at.z / radius, -1.0f, 1.0f)) / PI : 0};
}

struct MappedTriangle {
  const TangentInput& input;
  uint index, mesh;

  DEVICE static MappedTriangle at(const TangentInput& input, uint index) {
    return {input, index, last_not_above(input.mesh_count, index, [&](uint i) { return input.meshes[i].x; })};
  }
  DEVICE bool has_uvs() const { return input.meshes[mesh].y; }
  DEVICE uint corner(uint side) const { return input.corners[3 * index + side]; }
  DEVICE float3 position(uint side) const { return input.positions[input.points[3 * index + side % 3]]; }
  DEVICE float2 uv(uint side) const { return has_uvs() ? input.uvs[corner(side)] : spherical_uv(position(side)); }

  DEVICE float2 uv_edge(uint side) const {
    const float2 from = uv(0), to = uv(side);
    const float u = to.x - from.x;
    return {has_uvs() ? u : u - floorf(u + 0.5f), to.y - from.y};  // longitude goes the short way round
  }
  DEVICE Handedness handedness() const {
    const float2 a = uv_edge(1), b = uv_edge(2);
    const float area = difference_of_products(a.x, b.y, a.y, b.x);
    return area > 1e-37f ? RIGHT_HANDED : area < -1e-37f ? LEFT_HANDED : UNMAPPED;
  }
  // The triangles of a flat polygon agree on the normal of a corner that they share: it is its owner's.
  DEVICE float3 normal(uint side) const {
    if (input.shading[index].face & FACE_SMOOTH) return unpack_direction(input.shading[index].normals[side]);
    const MappedTriangle owner = {input, input.owners[corner(side)] % (1u << 31) / 3, mesh};
    return safe_normalize(accurate_cross(owner.position(1) - owner.position(0), owner.position(2) - owner.position(0)));
  }
  // The direction in which U grows, if it is right-handed: across the normal, and as long as the wedge's angle.
  DEVICE float3 weighted_tangent(uint side) const {
    const float3 up = normal(side);
    const auto flattened = [&](float3 a) { return safe_normalize(a - up * dot(a, up)); };
    const float3 along = (position(1) - position(0)) * uv_edge(2).y - (position(2) - position(0)) * uv_edge(1).y;
    const float cosine =
        dot(flattened(position(side + 1) - position(side)), flattened(position(side + 2) - position(side)));
    return flattened(safe_normalize(along)) * acosf(clamp(cosine, -1.0f, 1.0f));
  }
};

// A polygon's corner takes the tangent of one of its wedges, and of a mapped one if it can.
KERNEL choose_corner_owners(uint wedges, const TangentInput* input) {
  for (const uint wedge : grid_range(wedges)) {
    const bool mapped = MappedTriangle::at(*input, wedge / 3).handedness() != UNMAPPED;
    atomic_max(&input->owners[input->corners[wedge]], uint(mapped) << 31 | wedge);
  }
}

KERNEL hash_wedges(uint wedges, const TangentInput* input, uint64* keys) {
  for (const uint wedge : grid_range(wedges)) {
    const MappedTriangle triangle = MappedTriangle::at(*input, wedge / 3);
    const float3 position = triangle.position(wedge % 3), normal = triangle.normal(wedge % 3);
    const float2 uv = triangle.uv(wedge % 3);
    const float values[] = {position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x, uv.y};
    uint64 hash = uint64(triangle.mesh) << 32;
    UNROLL for (const float value : values) {
      hash = (hash ^ (value == 0 ? 0 : as_uint(value))) * 0x9e3779b97f4a7c15ull;  // 2^64 over the golden ratio
      hash ^= hash >> 32;
    }
    keys[wedge] = hash << 2 | triangle.handedness();
    input->vertices[wedge] = uint(hash);
  }
}

// Moves the wedges that are joined to the first to the front, and returns their end.
DEVICE uint* gather_fan(const TangentInput& input, uint* first, const uint* end) {
  const auto vertex = [&](uint wedge, uint steps) { return input.vertices[wedge / 3 * 3 + (wedge + steps) % 3]; };
  uint* fan_end = first + 1;
  for (const uint* member = first; member < fan_end; member++)
    for (uint* other = fan_end; other < end; other++) {
      const uint wedge = *other;
      if (vertex(*member, 1) != vertex(wedge, 2) && vertex(*member, 2) != vertex(wedge, 1)) continue;
      *other = *fan_end;
      *fan_end++ = wedge;
    }
  return fan_end;
}

DEVICE void write_tangent(const TangentInput& input, const uint* first, const uint* end, float4 tangent, uint* output) {
  for (; first < end; first++) {
    const uint corner = input.corners[*first];
    if (input.owners[corner] % (1u << 31) == *first) output[corner] = pack_tangent(tangent);
  }
}

// The thread of a vertex's first wedge does all of it. `order` has the wedge of each of the sorted keys.
KERNEL sum_tangents(uint wedges, const TangentInput* input, const uint64* keys, uint* order, uint* tangents) {
  const auto begins_vertex = [&](uint at) {
    if (at == 0 || at == wedges || keys[at] >> 2 != keys[at - 1] >> 2) return true;
    return at % MAX_VERTEX_WEDGES == 0 && keys[at] >> 2 == keys[at - MAX_VERTEX_WEDGES] >> 2;
  };
  for (const uint first : grid_range(wedges)) {
    if (!begins_vertex(first)) continue;
    uint end = first + 1, mapped = first;
    while (!begins_vertex(end)) end++;
    while (mapped < end && keys[mapped] % 4 == UNMAPPED) mapped++;
    // A triangle without area in the map joins the fans that it touches, and takes the tangent of the last.
    const bool all_joined = mapped > first || end - first > MAX_SEARCHED_WEDGES;
    float4 tangent = {1, 0, 0, -1};
    for (uint fan = mapped, fan_end; fan < end; fan = fan_end) {
      for (fan_end = fan + 1; fan_end < end && keys[fan_end] == keys[fan];) fan_end++;
      if (!all_joined) fan_end = gather_fan(*input, order + fan, order + fan_end) - order;
      float3 total = splat(0);
      for (uint i = fan; i < fan_end; i++)
        total += MappedTriangle::at(*input, order[i] / 3).weighted_tangent(order[i] % 3);
      const float sign = keys[fan] % 4 == RIGHT_HANDED ? 1 : -1;
      tangent = with_w(normalize_or(total * sign, {1, 0, 0}), sign);
      write_tangent(*input, order + fan, order + fan_end, tangent, tangents);
    }
    write_tangent(*input, order + first, order + mapped, tangent, tangents);
  }
}
