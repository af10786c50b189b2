// What a program may ask of OptiX. These are calls in PTX, which the driver resolves as it compiles the module.
#pragma once

#include "optix/query.cuh"

#define READ(constraint, Type, name)                                     \
  [] {                                                                   \
    Type value;                                                          \
    asm volatile("call (%0), _optix_" name ", ();" : constraint(value)); \
    return value;                                                        \
  }()
#define READ_UINT(name) READ("=r", uint, name)
#define READ_FLOAT(name) READ("=f", float, name)
#define READ_VECTOR(name) make_float3(READ_FLOAT(name "_x"), READ_FLOAT(name "_y"), READ_FLOAT(name "_z"))

DEVICE uint launch_index() { return READ_UINT("get_launch_index_x"); }

template <class Arguments>
DEVICE Arguments launch_arguments() {
  return read_only(*reinterpret_cast<const Arguments*>(READ("=l", uint64, "get_sbt_data_ptr_64")));
}

// The call takes and returns 32 words of payload, of which two are used.
#define SIX_MORE(x) x, x, x, x, x, x
#define SIX_FROM(words, i) \
  "=r"(words[i]), "=r"(words[i + 1]), "=r"(words[i + 2]), "=r"(words[i + 3]), "=r"(words[i + 4]), "=r"(words[i + 5])

DEVICE Candidate search(uint64 root, const Query& query, float t_min, uint flags, uint2& payload) {
  [[maybe_unused]] uint unused[30];
  asm volatile(
      "call (%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "
      "%23, %24, %25, %26, %27, %28, %29, %30, %31), _optix_hitobject_traverse, (%32, %33, %34, %35, %36, %37, %38, "
      "%39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, "
      "%61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80);"
      : "=r"(payload.x), "=r"(payload.y), SIX_FROM(unused, 0), SIX_FROM(unused, 6), SIX_FROM(unused, 12),
        SIX_FROM(unused, 18), SIX_FROM(unused, 24)
      : "r"(0), "l"(root), "f"(query.origin.x), "f"(query.origin.y), "f"(query.origin.z), "f"(query.direction.x),
        "f"(query.direction.y), "f"(query.direction.z), "f"(t_min), "f"(query.hit.t), "f"(HAS_MOTION ? query.time : 0),
        "r"(query.kind), "r"(flags), "r"(0), "r"(1), "r"(0),  // the first hit record, their stride, the miss record
        "r"(2), "r"(payload.x), "r"(payload.y), SIX_MORE("r"(0)), SIX_MORE("r"(0)), SIX_MORE("r"(0)), SIX_MORE("r"(0)),
        SIX_MORE("r"(0))
      : "memory");
  if (!READ_UINT("hitobject_is_hit")) return {0, 0, 0, NONE, NONE};
  uint u, v;
  asm volatile("call (%0), _optix_hitobject_get_attribute, (%1);" : "=r"(u) : "r"(0));
  asm volatile("call (%0), _optix_hitobject_get_attribute, (%1);" : "=r"(v) : "r"(1));
  return {READ_FLOAT("hitobject_get_ray_tmax"), as_float(u), as_float(v), READ_UINT("hitobject_get_primitive_idx"),
          READ_UINT("hitobject_get_instance_id")};
}

// For any-hit and intersection programs.
DEVICE uint current_place() { return READ_UINT("read_primitive_idx"); }
DEVICE uint current_instance() { return READ_UINT("read_instance_id"); }

// For any-hit programs. The last two do not return.
DEVICE Candidate current_candidate() {
  constexpr uint FIRST_TRIANGLE_KIND = 0xfe;
  float u, v;
  if (HAS_BOXES && READ_UINT("get_hit_kind") < FIRST_TRIANGLE_KIND)
    u = as_float(READ_UINT("get_attribute_0")), v = as_float(READ_UINT("get_attribute_1"));
  else asm volatile("call (%0, %1), _optix_get_triangle_barycentrics, ();" : "=f"(u), "=f"(v));
  return {READ_FLOAT("get_ray_tmax"), u, v, current_place(), current_instance()};
}

DEVICE uint payload_word(uint word) {
  uint value;
  asm volatile("call (%0), _optix_get_payload, (%1);" : "=r"(value) : "r"(word));
  return value;
}

DEVICE void set_payload_word(uint word, uint value) {
  asm volatile("call _optix_set_payload, (%0, %1);" : : "r"(word), "r"(value));
}

DEVICE void ignore_candidate() { asm volatile("call _optix_ignore_intersection, ();" : : : "memory"); }
DEVICE void end_search() { asm volatile("call _optix_terminate_ray, ();" : : : "memory"); }

// For intersection programs: the ray in the primitive's space, up to the nearest hit so far.
DEVICE Query current_query() {
  Query query;
  query.start(READ_VECTOR("get_object_ray_origin"), READ_VECTOR("get_object_ray_direction"), READ_FLOAT("get_ray_tmin"),
              READ_FLOAT("get_ray_tmax"), RAY_ALL);
  if (HAS_MOTION) set_time(query, READ_FLOAT("get_ray_time"));
  return query;
}

DEVICE void report(const Hit& hit) {
  [[maybe_unused]] uint accepted;
  asm volatile("call (%0), _optix_report_intersection_2, (%1, %2, %3, %4);"
               : "=r"(accepted)
               : "f"(hit.t), "r"(0), "r"(as_uint(hit.u)), "r"(as_uint(hit.v)));
}
