// A general kernel spills all that outlives a graph. So it runs that of a sampled light last, when little is left.
#pragma once

#include "generated/shaders.cuh"

// Its input waits in the thread's row, so no other graph may run before it.
struct DeferredGraph {
  Shader shader = {0, 0, NONE};

  DEVICE float3 color() const {
#if GENERAL
    if (shader.code != NONE) return finish_shader(shader);
#endif
    return splat(1);
  }
};

// The colour that a material emits, or white if that is left to `deferred`.
template <class Run>
DEVICE float3 run_or_defer([[maybe_unused]] DeferredGraph* deferred, uint material, const ShadingPoint& point,
                           Run run) {
  const Shader shader = read_only(globals.materials[material].emission);
#if GENERAL
  if (deferred) {
    deferred->shader = shader;
    Instruction::start(shader, point, false);
    return splat(1);
  }
#endif
  return run(shader, point);
}
