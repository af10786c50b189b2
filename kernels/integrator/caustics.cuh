// The caustics stage. It takes a receiver's light samples before the shade stage does, which then lights the hit with
// the refracted ones in place of the straight.
#pragma once

#include "caustics/refract.cuh"

DEVICE bool receives_caustics(const Ray& ray, uint instance, uint material) {
  return material < PATH_PAUSED && !(ray.flags & (RAY_LAST_BOUNCE | RAY_LAST_SURFACE)) && !tracing_for_occlusion() &&
         caustic_role(instance) & CAUSTIC_RECEIVER;
}

DEVICE CausticVertex caustic_vertex(const Ray& ray, const PathState& path, const Hit& hit, uint instance) {
  const Primitive primitive = primitive_at(CHECKED_INDEX(hit.primitive, globals.primitive_count));
  const ShadingPoint point =
      point_on_primitive(primitive, instance, hit, -ray.direction, hit.t, ray.flags, path.bounces, path_time(path));
  return at_time(
      CausticVertex{caustic_receiver(point), departure_from(primitive, point).offset,
                    path.footprint + path.spread * hit.t, receiver_set(instance), ray.flags, path.bounces, path.pixel,
                    path.sample, first_sample_set(ray, path), bool(pass_weights_of(path).flags & PASS_FLAG_MONOCHROME),
                    is_branch_root(ray) || (HAS_ALL_LIGHTS && globals.branches.all_indirect)},
      point.time);
}

// Takes the one light sample of a plain path, which decides on Filter Glossy. Returns whether it is the vertex's only
// one, and has been refracted.
DEVICE bool seek_plain_caustic(const CausticVertex& vertex, PathState& path, Chain& chain, Caustic& caustic) {
  const float4 u = SampleStream(path.pixel, path.sample).draw(vertex.set + SET_LIGHT);
  const Refraction result =
      refract_light(vertex, choose_light(vertex.receiver, u.z).link, {u.x, u.y}, !vertex.several, chain, caustic);
  if (result != Refraction::NOT_TRIED) set_caustic_flag(path, CAUSTIC_SHARP, result != Refraction::NO_CHAIN);
  return result == Refraction::FOUND;
}

// The megakernel has room for one caustic. Where there may be several, it seeks each as shading asks for it.
struct LaneCaustics {
  CausticVertex vertex;
  Chain chain;
  Caustic only;
  bool found;

  DEVICE void seek(const Ray& ray, PathState& path, const Hit& hit, uint instance) {
    vertex = caustic_vertex(ray, path, hit, instance);
    found = seek_plain_caustic(vertex, path, chain, only);
  }

  DEVICE bool take(uint link, float2 u, Caustic& caustic) {
    if (HAS_BRANCHING && vertex.several)
      return refract_light(vertex, link, u, true, chain, caustic) == Refraction::FOUND;
    caustic = only;
    return found;
  }
};
