// Reads and writes the paths and shadow rays in the queues.
//
// A queue has the layout of the scene's specialised kernels, so that general ones can share a round with them. The
// general structs have every member, and so differ from that past their bases.
#pragma once

#include "integrator/path.cuh"

#if GENERAL

template <class T, class Base>
DEVICE T& at_byte(const Base* base, uint offset) {
  return *reinterpret_cast<T*>(const_cast<char*>(reinterpret_cast<const char*>(base)) + offset);
}

DEVICE Path& queued(const PathState* paths, uint index) {
  return at_byte<Path>(paths, index * globals.general.path_size);
}

DEVICE ShadowRay& queued(const Shadow* shadows, uint index) {
  return at_byte<ShadowRay>(shadows, index * globals.general.shadow_size);
}

DEVICE float queued_time(const ShadowRay& stored) {
  return HAS_MOTION ? at_byte<float>(&stored, globals.general.shadow_time_at) : MID_SHUTTER;
}

template <class State, class Base>
DEVICE State load_state(const Base& stored, bool has_pass_weights, uint volumes_at) {
  State state;
  static_cast<Base&>(state) = stored;
  state.pass_weights = has_pass_weights ? at_byte<PassWeights>(&stored, sizeof(Base)) : PassWeights{};
  UNROLL for (uint i = 0; i < VOLUME_ROOM; i++)
    state.volumes.entries[i] = i < VOLUME_DEPTH ? at_byte<uint>(&stored, volumes_at + 4 * i) : NONE;
  return state;
}

template <class State, class Base>
DEVICE void store_state(Base& stored, const State& state, bool has_pass_weights, uint volumes_at) {
  stored = state;
  if (has_pass_weights) at_byte<PassWeights>(&stored, sizeof(Base)) = state.pass_weights;
  UNROLL for (uint i = 0; i < VOLUME_ROOM; i++)
    if (i < VOLUME_DEPTH) at_byte<uint>(&stored, volumes_at + 4 * i) = state.volumes.entries[i];
}

DEVICE PathState load(const PathState* paths, uint index) {
  return load_state<PathState>(queued(paths, index), HAS_PATH_PASS_WEIGHTS, globals.general.path_volumes_at);
}

DEVICE Shadow load(const Shadow* shadows, uint index) {
  const ShadowRay& stored = queued(shadows, index);
  return at_time(load_state<Shadow>(stored, HAS_SHADOW_PASS_WEIGHTS, globals.general.shadow_volumes_at),
                 queued_time(stored));
}

DEVICE void store(PathState* paths, uint index, const PathState& path) {
  store_state(queued(paths, index), path, HAS_PATH_PASS_WEIGHTS, globals.general.path_volumes_at);
}

DEVICE void store(Shadow* shadows, uint index, const Shadow& shadow) {
  ShadowRay& stored = queued(shadows, index);
  store_state(stored, shadow, HAS_SHADOW_PASS_WEIGHTS, globals.general.shadow_volumes_at);
  if (HAS_MOTION) at_byte<float>(&stored, globals.general.shadow_time_at) = shadow.time;
}

template <class State>
DEVICE State load_read_only(const State* states, uint index) {
  return load(states, index);
}

#else

template <class State>
DEVICE State& queued(State* states, uint index) {
  return states[index];
}

DEVICE float queued_time(const ShadowRay& stored) { return static_cast<const Shadow&>(stored).time; }

template <class State>
DEVICE const State& load(const State* states, uint index) {
  return states[index];
}

template <class State>
DEVICE State load_read_only(const State* states, uint index) {
  return read_only(states[index]);
}

template <class State>
DEVICE void store(State* states, uint index, const State& state) {
  states[index] = state;
}

#endif
