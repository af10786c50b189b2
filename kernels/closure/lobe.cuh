// One term of a BSDF. Lobes are evaluated with the cosine of the outgoing direction included.
#pragma once

#include "geometry/point.cuh"

// The low bits of a kind are the RAY_ bits by which lights are shown to the lobe.
enum LobeKind : uint {
  LOBE_LAMBERT = RAY_DIFFUSE | 1 << 5,
  LOBE_OREN_NAYAR = RAY_DIFFUSE | 2 << 5,
  LOBE_TRANSLUCENT = RAY_DIFFUSE | 3 << 5,
  LOBE_ROUGH_TRANSLUCENT = RAY_DIFFUSE | 4 << 5,
  LOBE_SHEEN = RAY_DIFFUSE | 5 << 5,
  LOBE_VELVET = RAY_GLOSSY | 6 << 5,
  LOBE_DIFFUSE_TOON = RAY_DIFFUSE | 7 << 5,
  LOBE_GLOSSY_TOON = RAY_GLOSSY | 8 << 5,
  LOBE_HAIR_REFLECTION = RAY_GLOSSY | 9 << 5,
  LOBE_HAIR_TRANSMISSION = RAY_TRANSMISSION | 10 << 5,
  LOBE_CHIANG_HAIR = RAY_GLOSSY | 11 << 5,
  LOBE_HUANG_HAIR = RAY_GLOSSY | 12 << 5,
  LOBE_PORTAL = 13 << 5,
  LOBE_HOLDOUT = 14 << 5,
  LOBE_SUBSURFACE = RAY_DIFFUSE | 1 << 17,  // see closure/subsurface.cuh
  // A microfacet lobe has one or both of the first two.
  MICROFACET_REFLECTS = 1 << 10,
  MICROFACET_REFRACTS = 1 << 11,
  MICROFACET_DIELECTRIC = 1 << 12,  // without this, METAL or CONDUCTOR, it has no Fresnel term
  MICROFACET_METAL = 1 << 13,
  MICROFACET_BECKMANN = 1 << 14,  // without this or ASHIKHMIN_SHIRLEY, it is GGX
  MICROFACET_ASHIKHMIN_SHIRLEY = 1 << 15,
  MICROFACET_MULTISCATTER = 1 << 16,
  MICROFACET_CONDUCTOR = 1 << 18,
  MICROFACET_FILM = 1 << 19,
  MICROFACET_FLIPPED = 1 << 20,  // it reflects the view's mirror image, on the far side of a sheet
};

constexpr float MIN_WEIGHT = 1e-5f;

struct alignas(16) Lobe {
  float3 weight;
  float importance;  // about the light that it scatters: it is sampled in proportion
  float3 normal;
  uint kind;
  float3 color;  // microfacets: the reflectance head on. Oren-Nayar: the multiple scattering. Sheen: its LTC
  float eta;
  float3 tint;  // of refraction, or the dip in a metal's Fresnel curve
  float alpha_x;
#if HAS_ANISOTROPY || MAY_HAVE_CHIANG_HAIR || MAY_HAVE_HUANG_HAIR
  float3 tangent;
  float alpha_y;
#endif
#if MAY_HAVE_THIN_FILM || MAY_HAVE_HUANG_HAIR
  float4 extra;  // microfacets: the film's thickness and index
#endif
};

// As a call takes it. A general kernel has its lobe in registers, from which a reference would drive it to the stack.
#if GENERAL
using PassedLobe = Lobe;
#else
using PassedLobe = const Lobe&;
#endif

struct Scatter {
  float3 value;
  float pdf;
};

struct LobeSample {
  float3 direction;  // zero if there is none
  bool through;
  bool singular;
  // The lobe's value over its probability, where that cannot be evaluated later. Ashikhmin-Shirley and the Hair BSDF
  // keep here how far Cycles overstates the sample's length or its density.
  float3 singular_weight;
};

DEVICE bool on_curve(const ShadingPoint& point) { return HAS_CURVES && point.flags & POINT_CURVE; }

// The view as the far side of a sheet with this normal sees it.
DEVICE float3 flipped(float3 view, float3 normal) { return -mirror_about(view, normal); }

DEVICE Lobe make_lobe(uint kind, float3 weight, float3 normal) {
  Lobe lobe = {};
  lobe.weight = non_negative(weight);
  lobe.importance = average(lobe.weight);
  lobe.normal = normal;
  lobe.kind = kind;
  return lobe;
}

// A lobe that lies over others, and the light that it lets through to them.
struct Layer {
  Lobe lobe;
  float3 below;
};

DEVICE float3 light_below(float3 light, float3 absorbed) { return min(non_negative(light - absorbed), light); }

// Bends a shading normal towards the geometric one, just enough that a mirror ray clears the surface.
DEVICE float3 reflecting_normal(const ShadingPoint& point, float3 normal) {
  const float3 up = point.geometric_normal, view = point.incoming;
  const float view_z = dot(view, up), least_z = min(0.9f * view_z, 0.01f);
  if (!(point.flags & POINT_BUMP_CORRECTION) || on_curve(point) || dot(up, mirror_about(view, normal)) >= least_z)
    return normal;
  // In the plane of the two normals, the mirror ray's height is a sinusoid of twice the tilt.
  const float3 across = normalize_or(normal - up * dot(normal, up), normal);
  const float view_x = dot(view, across), amplitude_squared = view_x * view_x + view_z * view_z;
  const float cos_double =
      (view_z * least_z - view_x * safe_sqrt(amplitude_squared - least_z * least_z)) / amplitude_squared;
  return across * safe_sqrt((1 - cos_double) / 2) + up * safe_sqrt((1 + cos_double) / 2);
}
