// Hides the difference between CUDA and the host. On the host, a block has one thread and a warp one lane.
#pragma once

using uint = unsigned int;
using uint64 = unsigned long long;

#ifdef __CUDACC__

#define DEVICE __device__ __forceinline__
#if INLINE_HELPERS
#define DEVICE_CALL DEVICE
#else
#define DEVICE_CALL DEVICE_APART  // for large helpers, which must not be copied into every material
#endif
#define DEVICE_APART __device__ __noinline__
#define KERNEL extern "C" __global__ void
#define GLOBAL __constant__
#define MUTABLE_GLOBAL __device__
#define SHARED __shared__
#define BLOCK_GLOBAL __shared__  // outside any function
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define OFFSET_OF(type, member) __INTADDR__(&((type*)0)->member)

constexpr uint WARP_SIZE = 32;
constexpr uint ALL_LANES = 0xffffffffu;

DEVICE uint block_index() { return blockIdx.x; }
DEVICE uint block_count() { return gridDim.x; }
DEVICE uint thread_in_block() { return threadIdx.x; }
DEVICE uint block_size() { return blockDim.x; }
DEVICE void block_barrier() { __syncthreads(); }
DEVICE uint clock_kilocycles() { return uint(clock64() >> 10); }
// It may tick only once a microsecond, which evens out over many readings.
DEVICE uint clock_nanoseconds() {
  uint time;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time) : : "memory");
  return time;
}

// Every lane of the warp must reach these together.
DEVICE uint warp_ballot(bool vote) { return __ballot_sync(ALL_LANES, vote); }
DEVICE uint warp_first_lane(uint value) { return __shfl_sync(ALL_LANES, value, 0); }
DEVICE void warp_barrier() { __syncwarp(); }

DEVICE uint atomic_add(uint* sum, uint value) { return atomicAdd(sum, value); }
DEVICE void atomic_add(uint64* sum, uint64 value) { atomicAdd(sum, value); }
DEVICE void atomic_max(uint* word, uint value) { atomicMax(word, value); }
// Stores the value if the word is zero, and returns what was there.
DEVICE uint atomic_claim(uint* word, uint value) { return atomicCAS(word, 0, value); }

// Sums in global memory that the kernel never reads. The assembler takes a loop with an atomicAdd and a call for a spin
// lock, and lets the other lanes run on without those in it. With 80 lamps, that made shading ten times as slow.
DEVICE void reduce_add(float* sum, float value) {
  asm volatile("red.global.add.f32 [%0], %1;" : : "l"(__cvta_generic_to_global(sum)), "f"(value));
}
DEVICE void reduce_max(uint* word, uint value) {
  asm volatile("red.global.max.u32 [%0], %1;" : : "l"(__cvta_generic_to_global(word)), "r"(value));
}
DEVICE void reduce_add(uint* sum, uint value) {
  asm volatile("red.global.add.u32 [%0], %1;" : : "l"(__cvta_generic_to_global(sum)), "r"(value));
}
DEVICE void reduce_add(uint64* sum, uint64 value) {
  asm volatile("red.global.add.u64 [%0], %1;" : : "l"(__cvta_generic_to_global(sum)), "l"(value));
}

DEVICE uint as_uint(float x) { return __float_as_uint(x); }
DEVICE float as_float(uint x) { return __uint_as_float(x); }
DEVICE uint count_bits(uint x) { return __popc(x); }
DEVICE uint highest_bit(uint x) { return 31 - __clz(x); }
DEVICE uint reverse_bits(uint x) { return __brev(x); }
// A product that is rounded on its own, never fused into a sum.
DEVICE float rounded_product(float a, float b) { return __fmul_rn(a, b); }
// In one instruction, which the compiler does not find.
DEVICE float saturated_fma(float a, float b, float c) {
  float result;
  asm("fma.rn.ftz.sat.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(a), "f"(b), "f"(c));
  return result;
}
// Adds the two bytes of one half of a word, each times its half of `weights`.
DEVICE uint add_weighted_bytes(uint sum, uint weights, uint word, bool upper) {
#if __CUDA_ARCH__ >= 610
  return upper ? __dp2a_hi(weights, word, sum) : __dp2a_lo(weights, word, sum);
#else
  return sum + (weights & 0xffff) * (word >> 16 * upper & 0xff) + (weights >> 16) * (word >> (16 * upper + 8) & 0xff);
#endif
}
// Accurate for angles within a turn or so of zero.
DEVICE float quick_sin(float x) { return __sinf(x); }
DEVICE float quick_cos(float x) { return __cosf(x); }
DEVICE float quick_exp(float x) { return __expf(x); }
DEVICE float quick_pow(float x, float y) { return __powf(x, y); }

// Spares the accesses through a pointer the test for shared and local memory.
template <class T>
DEVICE T* in_global_memory(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

template <class To, class From>
DEVICE To with_same_bytes(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// Reads memory that no kernel writes meanwhile, in 16-byte pieces where the type allows.
template <class T>
DEVICE T read_only(const T& source) {
  T copy;
  if constexpr (alignof(T) == 16) {
    UNROLL for (uint i = 0; i < sizeof(T) / 16; i++) {
      const uint4 piece = __ldg(reinterpret_cast<const uint4*>(&source) + i);
      memcpy(reinterpret_cast<char*>(&copy) + 16 * i, &piece, 16);
    }
  } else {
    UNROLL for (uint i = 0; i < sizeof(T) / 4; i++) {
      const uint piece = __ldg(reinterpret_cast<const uint*>(&source) + i);
      memcpy(reinterpret_cast<char*>(&copy) + 4 * i, &piece, 4);
    }
  }
  return copy;
}

#else

#include "util/windows_runtime.cuh"

#define DEVICE inline
#define DEVICE_APART __attribute__((noinline)) inline
#define DEVICE_CALL DEVICE_APART
#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
#define KERNEL extern "C" EXPORT void
#define GLOBAL EXPORT
#define MUTABLE_GLOBAL EXPORT
#define SHARED
#define BLOCK_GLOBAL static thread_local
#define UNROLL
#define NO_UNROLL
#define OFFSET_OF(type, member) __builtin_offsetof(type, member)

// Declared here, so that a compiler without a C++ library will do.
extern "C" {
float sinf(float), cosf(float), tanf(float), asinf(float), acosf(float), atanf(float), atan2f(float, float);
float sinhf(float), coshf(float), tanhf(float), expf(float), exp2f(float), logf(float), log2f(float), erff(float);
float powf(float, float), sqrtf(float), cbrtf(float), fabsf(float), fmodf(float, float), fmaf(float, float, float);
float floorf(float), ceilf(float), truncf(float), roundf(float), rintf(float), copysignf(float, float);

struct Timespec {
  long long seconds;
  long nanoseconds;
};
#ifdef _WIN32
#define timespec_get _timespec64_get
#endif
int timespec_get(Timespec*, int base);
}

struct alignas(8) float2 {
  float x, y;
};
struct float3 {
  float x, y, z;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(8) uint2 {
  uint x, y;
};
struct uint3 {
  uint x, y, z;
};
struct alignas(16) uint4 {
  uint x, y, z, w;
};

DEVICE float2 make_float2(float x, float y) { return {x, y}; }
DEVICE float3 make_float3(float x, float y, float z) { return {x, y, z}; }
DEVICE float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

// As on the GPU, a NaN in the first argument gives the second.
DEVICE float min(float a, float b) { return a < b ? a : b; }
DEVICE float max(float a, float b) { return a > b ? a : b; }
DEVICE int min(int a, int b) { return a < b ? a : b; }
DEVICE int max(int a, int b) { return a > b ? a : b; }
DEVICE uint min(uint a, uint b) { return a < b ? a : b; }
DEVICE uint max(uint a, uint b) { return a > b ? a : b; }
DEVICE float rsqrtf(float x) { return 1.0f / sqrtf(x); }

constexpr uint WARP_SIZE = 1;

static thread_local uint host_thread_index, host_thread_count;

KERNEL set_host_thread(uint index, uint count) {
  host_thread_index = index;
  host_thread_count = count;
}

DEVICE uint block_index() { return host_thread_index; }
DEVICE uint block_count() { return host_thread_count; }
DEVICE uint thread_in_block() { return 0; }
DEVICE uint block_size() { return 1; }
DEVICE void block_barrier() {}
DEVICE uint clock_kilocycles() { return 0; }  // no watchdog limits a launch
DEVICE uint clock_nanoseconds() {
  constexpr int TIME_UTC = 1;
  Timespec time;
  timespec_get(&time, TIME_UTC);
  return uint(time.seconds * 1000000000 + time.nanoseconds);
}

DEVICE uint warp_ballot(bool vote) { return vote; }
DEVICE uint warp_first_lane(uint value) { return value; }
DEVICE void warp_barrier() {}

DEVICE uint atomic_add(uint* sum, uint value) { return __atomic_fetch_add(sum, value, __ATOMIC_RELAXED); }
DEVICE void atomic_add(uint64* sum, uint64 value) { __atomic_fetch_add(sum, value, __ATOMIC_RELAXED); }
DEVICE void atomic_max(uint* word, uint value) {
  uint seen = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}
DEVICE uint atomic_claim(uint* word, uint value) {
  uint seen = 0;
  __atomic_compare_exchange_n(word, &seen, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return seen;
}
DEVICE void reduce_max(uint* word, uint value) { atomic_max(word, value); }
DEVICE void reduce_add(uint* sum, uint value) { atomic_add(sum, value); }
DEVICE void reduce_add(uint64* sum, uint64 value) { atomic_add(sum, value); }
DEVICE void reduce_add(float* sum, float value) {
  float seen, wanted;
  __atomic_load(sum, &seen, __ATOMIC_RELAXED);
  do {
    wanted = seen + value;
  } while (!__atomic_compare_exchange(sum, &seen, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

DEVICE uint as_uint(float x) { return __builtin_bit_cast(uint, x); }
DEVICE float as_float(uint x) { return __builtin_bit_cast(float, x); }
DEVICE uint count_bits(uint x) { return __builtin_popcount(x); }
DEVICE uint highest_bit(uint x) { return 31 - __builtin_clz(x); }
DEVICE uint reverse_bits(uint x) {
  x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
  x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
  x = (x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu);
  return __builtin_bswap32(x);
}
DEVICE float rounded_product(float a, float b) { return a * b; }  // host code is built without contraction
DEVICE float saturated_fma(float a, float b, float c) { return min(max(fmaf(a, b, c), 0.0f), 1.0f); }
DEVICE uint add_weighted_bytes(uint sum, uint weights, uint word, bool upper) {
  return sum + (weights & 0xffff) * (word >> 16 * upper & 0xff) + (weights >> 16) * (word >> (16 * upper + 8) & 0xff);
}
DEVICE float quick_sin(float x) { return sinf(x); }
DEVICE float quick_cos(float x) { return cosf(x); }
DEVICE float quick_exp(float x) { return expf(x); }
DEVICE float quick_pow(float x, float y) { return powf(x, y); }

template <class T>
DEVICE T* in_global_memory(T* pointer) {
  return pointer;
}

template <class To, class From>
DEVICE To with_same_bytes(const From& from) {
  return __builtin_bit_cast(To, from);
}

template <class T>
DEVICE const T& read_only(const T& source) {
  return source;
}

#endif
