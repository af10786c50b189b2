// Warps, random numbers and lobes. A `draw_` kernel maps three random numbers to a point or a direction, and a
// `density_` kernel gives the pdf of one.
#include "camera/camera.cuh"
#include "closure/surface.cuh"
#include "rows.cuh"
#include "sample/spherical.cuh"

ROW_KERNEL(draw_disk) { out.put(sample_disk(in.pair())); }
ROW_KERNEL(draw_triangle) { out.put(sample_triangle(in.pair())); }
ROW_KERNEL(draw_cosine) { out.put(sample_cosine_hemisphere(in.pair())); }
ROW_KERNEL(draw_cone) { out.put(sample_cone(in.pair(), settings.number())); }
ROW_KERNEL(density_cone) { out.put(cone_pdf(settings.number())); }

ROW_KERNEL(draw_polygon) {
  const float2 shape = settings.pair();
  out.put(sample_polygon(in.pair(), uint(shape.x), shape.y));
}

ROW_KERNEL(draw_filter) {
  const float2 u = in.pair();
  out.write(filter_offset(u.x), filter_offset(u.y));
}

// These two follow the direction with the solid angle.
ROW_KERNEL(draw_spherical_triangle) {
  const float3 a = normalize(settings.vector()), b = normalize(settings.vector()), c = normalize(settings.vector());
  out.write(sample_spherical_triangle(in.pair(), a, b, c, solid_angle(a, b, c)), solid_angle(a, b, c));
}

ROW_KERNEL(draw_spherical_rectangle) {
  const float3 center = settings.vector();
  const SphericalRectangle rectangle({center.x, center.y}, settings.pair(), center.z);
  const float2 point = rectangle.sample(in.pair());
  out.write(normalize(make_float3(point.x, point.y, center.z)), rectangle.area);
}

// A row is a pixel's column and row, the sample, and the set of dimensions.
ROW_KERNEL(sobol) {
  const float2 pixel = in.pair(), which = in.pair();
  const float4 u = SampleStream(uint(pixel.x) | uint(pixel.y) << 16, uint(which.x)).draw(uint(which.y));
  out.write(xyz(u), u.w);
}

enum TestLobe {
  DIFFUSE,
  OREN_NAYAR,
  TRANSLUCENT,
  SHEEN,
  VELVET,
  GLOSSY,
  METAL,
  GLASS,
  REFRACTION,
  COAT,
  TOON,
  GLOSSY_TOON,
  PANE,
  HAIR_REFLECTION,
  HAIR_TRANSMISSION,
  CHIANG_HAIR
};

// The settings are the view, the TestLobe, the distribution, the roughness, the anisotropy and the index of refraction.
struct LitLobe {
  float3 view;
  Lobe lobe;

  DEVICE explicit LitLobe(Reader settings) : view(settings.vector()) {
    const uint distributions[] = {0, MICROFACET_BECKMANN, MICROFACET_ASHIKHMIN_SHIRLEY};
    const uint kind = settings.number(), flags = distributions[uint(settings.number())];
    const float roughness = settings.number(), anisotropy = settings.number(), ior = settings.number();
    const float3 up = {0, 0, 1}, color = {0.9f, 0.6f, 0.3f};
    const ShadingPoint point = point_in_space({}, up, view, 1);
    const Microfacets facets = glossy_anisotropy(microfacets(point, up, roughness, flags), anisotropy, {1, 0, 0}, 0.1f);
    if (kind == DIFFUSE) lobe = diffuse_lobe(color, up);
    if (kind == OREN_NAYAR) lobe = oren_nayar_lobe(point, color, up, color, roughness);
    if (kind == TRANSLUCENT) lobe = translucent_lobe(point, color, up);
    if (kind == SHEEN) lobe = sheen_lobe(point, color, up, roughness);
    if (kind == VELVET) lobe = velvet_lobe(color, up, roughness);
    if (kind == GLOSSY) lobe = glossy_lobe(point, facets, color);
    if (kind == METAL) lobe = metal_lobe(point, facets, splat(1), color, color);
    if (kind == GLASS) lobe = transmission_lobe(point, facets, splat(1), color, splat(1), ior);
    if (kind == REFRACTION) lobe = refraction_lobe(point, facets, color, ior);
    if (kind == COAT) lobe = coat_layer(point, splat(1), 1, color, up, roughness, ior).lobe;
    if (kind == TOON) lobe = diffuse_toon_lobe(point, color, up, roughness, 0.2f);
    if (kind == GLOSSY_TOON) lobe = glossy_toon_lobe(point, color, up, roughness, 0.2f);
    if (kind == PANE) lobe = glass_pane(point, facets, splat(1), color, color, ior).transmission;
    if (kind == HAIR_REFLECTION || kind == HAIR_TRANSMISSION) {
      const uint side = kind == HAIR_REFLECTION ? LOBE_HAIR_REFLECTION : LOBE_HAIR_TRANSMISSION;
      lobe = simple_hair_lobe(point, side, color, {0.6f, 0, 0.8f}, 0.1f, roughness, roughness);
    }
    if (kind == CHIANG_HAIR) lobe = chiang_hair_lobe(point, color, roughness, roughness, 0, 0.05f, ior);
  }

  // As in Cycles, two lobes take light from directions that they never draw.
  DEVICE bool is_never_drawn(float3 light) const {
    if (lobe.kind == LOBE_HAIR_TRANSMISSION) return fibre_frame(lobe.color, view).to_local(light).x > 0;
    const float3 half = view + light * lobe.eta;
    return light.z < 0 && lobe.kind & MICROFACET_REFRACTS &&
           (dot(half, view) * half.z < 0 || dot(half, light) * half.z > 0);
  }
};

ROW_KERNEL(draw_lobe) {
  const LitLobe lit(settings);
  const float3 direction = sample_lobe(lit.lobe, lit.view, in.vector()).direction;
  // As in Cycles, the density leaves out the overlong rays of Ashikhmin-Shirley facets that face away.
  out.put(is_phong(lit.lobe) && length(direction) > 1.0001f ? splat(0) : direction);
}

ROW_KERNEL(density_lobe) {
  const LitLobe lit(settings);
  const float3 light = in.vector();
  out.put(lit.is_never_drawn(light) ? 0 : evaluate_lobe(lit.lobe, lit.view, light, true).pdf);
}
