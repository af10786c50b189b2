// Lights. The settings begin with the point that is lit. A `draw_` kernel gives a direction and its pdf, and a
// `density_` kernel the pdf with which a ray that finds the light is weighed.
#include "light/emitter.cuh"
#include "light/lamp.cuh"
#include "light/tree.cuh"
#include "light/world.cuh"
#include "rows.cuh"

ROW_KERNEL(draw_lamp) {
  const LampView view = lamp_sample(globals.lights.lamps[0], settings.vector(), in.pair());
  out.write(view.direction, view.pdf);
}

ROW_KERNEL(density_lamp) {
  const Lamp lamp = globals.lights.lamps[0];
  const float3 from = settings.vector(), direction = in.vector();
  const LampView view =
      lamp.kind == LAMP_SUN ? sun_intersect(lamp, direction) : local_lamp_intersect(lamp, from, direction);
  out.put(view.distance > 0 ? view.pdf : 0);
}

DEVICE Triangle read_triangle(Reader& settings) { return {settings.vector(), settings.vector(), settings.vector()}; }

ROW_KERNEL(draw_emitter) {
  const float3 from = settings.vector();
  const Triangle triangle = read_triangle(settings);
  const EmitterShape shape(triangle, from);
  const float2 weights = shape.sample(triangle, in.pair());
  const float3 offset =
      triangle.a - from + (triangle.b - triangle.a) * weights.x + (triangle.c - triangle.a) * weights.y;
  out.write(normalize(offset), shape.pdf(normalize(offset), length(offset)));
}

// A row is a direction and the distance to the triangle.
ROW_KERNEL(density_emitter) {
  const float3 from = settings.vector(), direction = in.vector();
  out.put(EmitterShape(read_triangle(settings), from).pdf(direction, in.number()));
}

ROW_KERNEL(draw_world) {
  float pdf;
  const float3 direction = sample_world(in.pair(), pdf);
  out.write(direction, pdf);
}

ROW_KERNEL(density_world) { out.put(world_pdf(in.vector())); }

DEVICE Receiver read_receiver(Reader& in) { return {in.vector(), in.vector(), in.number() != 0}; }

// Lights are numbered here as the lamps, the emitters and then the world. The settings say how many of each there are.
DEVICE uint leaf_of(uint light, float2 counts) {
  if (light < counts.x) return globals.lights.lamps[light].node;
  return light < counts.x + counts.y ? globals.lights.emitter_nodes[light - uint(counts.x)] : globals.world.node;
}

// A row is a receiver and a random number. Gives the light, or -1, and its probability.
ROW_KERNEL(choose) {
  const float2 counts = settings.pair();
  const Receiver receiver = read_receiver(in);
  const LightChoice choice = choose_light(receiver, in.number());
  const float index = choice.link & ~LINK_FLAGS;
  const float light = choice.link & LINK_TRIANGLES ? counts.x + index : min(index, counts.x + counts.y);
  out.write(choice.link ? light : -1, choice.pmf);
}

// A row is a receiver, a light and two random numbers. Gives the light's probability, and whether that sample of it
// arrives.
ROW_KERNEL(pmf) {
  const float2 counts = settings.pair();
  const Receiver receiver = read_receiver(in);
  const uint light = in.number();
  float3 direction;
  if (light < counts.x) {
    const LampView view = lamp_sample(globals.lights.lamps[light], receiver.position, in.pair());
    direction = view.scale > 0 ? view.direction : splat(0);
  } else if (light < counts.x + counts.y) {
    const Emitter emitter = globals.lights.emitters[light - uint(counts.x)];
    const float2 weights = sample_triangle(in.pair());
    direction = emitter.a + (emitter.b - emitter.a) * weights.x + (emitter.c - emitter.a) * weights.y;
    direction -= receiver.position;
  } else {
    direction = sample_cone(in.pair(), 2);
  }
  const float rise = dot(direction, receiver.normal);
  out.write(light_pmf(receiver, leaf_of(light, counts)), rise > 0 || (receiver.two_sided && rise < 0));
}

// A row is a ray. Gives the sum of one more than the index of each lamp that it meets: by the tree, and by trying all.
ROW_KERNEL(lamps_met) {
  const Ray ray = {in.vector(), 0, in.vector(), 0};
  const float t_max = in.number();
  const auto score = [&](uint index) {
    const float t = local_lamp_intersect(globals.lights.lamps[index], ray.origin, ray.direction).distance;
    return t > 0 && t < t_max ? index + 1 : 0;
  };
  uint by_tree = 0, by_trying = 0;
  lamps_along(ray, t_max, [&](uint index) { by_tree += score(index); });
  for (uint index = globals.lights.suns, lamps = settings.number(); index < lamps; index++) by_trying += score(index);
  out.write(by_tree, by_trying);
}
