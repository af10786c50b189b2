// Cuts hair into subsegments for the builder.
#pragma once

#include "bvh/box.cuh"
#include "geometry/subsegment.cuh"

// A uniform Catmull-Rom span from the second key to the third, as a polynomial. A key is a position and a radius.
struct Spline {
  float4 start, end, linear, quadratic, cubic;

  DEVICE Spline(float4 before, float4 from, float4 to, float4 after) : start(from), end(to) {
    linear = (to - before) * 0.5f;
    cubic = linear + (after - from) * 0.5f - (to - from) * 2.0f;
    quadratic = (to - from) - linear - cubic;
  }

  DEVICE float4 at(float u) const { return u == 1 ? end : start + (linear + (quadratic + cubic * u) * u) * u; }
  DEVICE float3 slope(float u) const { return xyz(linear + (quadratic * 2.0f + cubic * (3 * u)) * u); }
};

DEVICE Subsegment smooth_subsegment(const Spline& spline, float from, float to) {
  const float4 a = spline.at(from), b = spline.at(to);
  const float3 chord = normalize_or(xyz(b - a), make_float3(0, 0, 1));
  const auto joint = [&](float u) { return pack_direction(normalize_or(spline.slope(u), chord)); };
  return {xyz(a), xyz(b), a.w, b.w, joint(from), joint(to)};
}

DEVICE Subsegment linear_subsegment(float4 a, float4 b, float4 next, bool starts_curve) {
  const float3 onward = xyz(next - b);
  const float hidden_above = is_zero(onward) ? 2 : clamp((b.w - next.w) / length(onward), -2.0f, 2.0f);
  return {xyz(a),
          xyz(b),
          a.w,
          b.w,
          (as_uint(hidden_above) & ~1u) | starts_curve,
          pack_direction(normalize_or(onward, make_float3(0, 0, 1)))};
}

DEVICE CurveSet set_of_subsegment(const BuildInput& input, uint id) {
  const auto first_subsegment = [&](uint mesh) { return input.curve_sets[mesh].first_subsegment; };
  return input.curve_sets[last_not_above(input.meshes, subsegment_number(id), first_subsegment)];
}

// With an instance, the subsegment is in world space. Such instances scale all axes alike.
DEVICE Primitive curve_place(const BuildInput& input, uint id, uint instance) {
  const CurveSet set = set_of_subsegment(input, id);
  const SubsegmentPlace place = subsegment_place(set, id);
  const Segment segment = input.segments[place.segment];
  const auto key = [&](uint point) {
    const float radius = fabsf(input.radii[point + set.radius_shift]);
    if (instance == NONE) return with_w(input.positions[point], radius);
    const Transform& to_world = input.instances[instance].to_world;
    return with_w(transform_point(to_world, input.positions[point]), radius * length(xyz(to_world.x)));
  };
  const float4 from = key(segment.point);
  Subsegment subsegment = {xyz(from), xyz(from), from.w, from.w, 0, 0};
  if (curve_shape(id) != SHAPE_SPHERE) {
    const auto continues = [&](uint i) { return i < input.segment_count && input.segments[i].face == segment.face; };
    const bool first = !continues(place.segment - 1), last = !continues(place.segment + 1);
    const float4 to = key(segment.point + 1), after = last ? to : key(segment.point + 2);
    const float step = 1.0f / (1u << set.subsegment_bits), u = place.subsegment * step;
    const bool ends_segment = u + step == 1;
    if (curve_shape(id) == SHAPE_LINEAR)
      subsegment = linear_subsegment(mix(from, to, u), ends_segment ? to : mix(from, to, u + step),
                                     ends_segment ? after : to, first && u == 0);
    else subsegment = smooth_subsegment(Spline(first ? from : key(segment.point - 1), from, to, after), u, u + step);
  }
  return {
      subsegment.a, id, subsegment.b, instance, subsegment.packed(), input.curve_tags[segment.face + set.tag_shift]};
}

// In the space that `moved` takes a point to, without scaling it.
template <class Move>
DEVICE Box curve_box(const Primitive& primitive, Move moved) {
  const Subsegment subsegment = subsegment_of(primitive);
  float reach_a = subsegment.radius_a, reach_b = subsegment.radius_b;
  if (curve_shape(primitive.triangle) == SHAPE_ROUND) {
    // A slanted end is longer than the radius.
    const float3 axis = safe_normalize(subsegment.b - subsegment.a);
    reach_a /= max(dot(axis, subsegment.tangent_a()), 0.7f);
    reach_b /= max(dot(axis, subsegment.tangent_b()), 0.7f);
  }
  const float3 a = moved(subsegment.a), b = moved(subsegment.b);
  return {min(a - reach_a, b - reach_b), max(a + reach_a, b + reach_b)};
}

DEVICE Box curve_box(const Primitive& primitive) {
  return curve_box(primitive, [](float3 point) { return point; });
}

DEVICE Box primitive_box(const Primitive& primitive) {
  return is_curve_or_point(primitive.triangle) ? curve_box(primitive)
                                               : Box().with(primitive.a).with(primitive.b).with(primitive.c);
}
