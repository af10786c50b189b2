// What the generated interpreter stands on. engine/shading/bytecode.py has the format of its instructions.
#pragma once

#include "general/rows.cuh"
#include "geometry/point.cuh"

// The instruction in hand, and what it works on. It is passed in registers.
struct Instruction {
  uint4 line;
  uint place;           // of the next line, in the buffer of values
  const float* values;  // the material's, less FIRST_RESOURCE
  RowSection<uint> slots;
  bool traces;

  // The first of a shader whose input is in the row already.
  DEVICE static Instruction at(Shader shader, bool traces) {
    return {{},
            shader.code & ~READS_POINT,
            globals.values + shader.values - FIRST_RESOURCE,
            RowSection<uint>::at(globals.general.slots_at),
            traces};
  }

  DEVICE static Instruction start(Shader shader, const ShadingPoint& point, bool traces) {
    const Instruction first = at(shader, traces);
    if (shader.code & READS_POINT) first.slots.store(0, point);
    return first;
  }

  // Returns the opcode.
  DEVICE uint fetch() {
    line = next_line();
    skip();
    return line.x & 0xffff;
  }

  DEVICE void skip() { place += 4; }
  DEVICE const float* resources() const { return values + FIRST_RESOURCE; }

  template <class T>
  DEVICE T slot(uint index) const {
    return slots.load<T>(checked_slot<T>(number(2 + index)));
  }

  // One that may also be a resource. Choosing the address and the stride takes no branch.
  template <class T>
  DEVICE T operand(uint index) const {
    const uint where = number(2 + index);
    const bool is_resource = where >= IN_RESOURCES;
    if (!is_resource) checked_slot<T>(where);
    const void* base = is_resource ? static_cast<const void*>(values) : slots.pieces;
    const uint stride = is_resource ? 4 : 4 * WARP_SIZE;
    const char* first = static_cast<const char*>(base) + uint64(where) * stride;
    RowSection<uint>::Pieces<T> copy;
    UNROLL for (uint i = 0; i < sizeof(T) / 4; i++)
      copy.items[i] = *in_global_memory(reinterpret_cast<const uint*>(first + uint64(i) * stride));
    return with_same_bytes<T>(copy);
  }

  template <class T>
  DEVICE void set_slot(uint first, T value) const {
    slots.store(checked_slot<T>(first), value);
  }

  template <class T>
  DEVICE void store(T result) const {
    set_slot(number(1), result);
  }

  DEVICE uint4 next_line() const { return read_only(*reinterpret_cast<const uint4*>(globals.values + place)); }

  // `index` is a constant.
  DEVICE uint number(uint index) const {
    const uint4 words = index < 8 ? line : next_line();
    const uint pair = index % 8 / 2;
    return (pair == 0 ? words.x : pair == 1 ? words.y : pair == 2 ? words.z : words.w) >> 16 * (index % 2) & 0xffff;
  }

  template <class T>
  DEVICE static uint checked_slot(uint first) {
    return CHECKED_INDEX(first, globals.general.row_words - globals.general.slots_at + 1 - uint(sizeof(T) / 4));
  }
};
