// Run-time assertions, compiled in only with WARPATH_KERNEL_CHECKS=1, as the tests do.
#pragma once

#include "generated/structs.cuh"

#if KERNEL_CHECKS

// The first check that failed. The host reads it with each download.
extern "C" {
MUTABLE_GLOBAL FailedCheck failed_check;
}

DEVICE void fail_check(const char* text, uint line) {
  if (atomic_claim(&failed_check.line, line)) return;
  NO_UNROLL for (uint i = 0; text[i] && i + 1 < sizeof(failed_check.text); i++)
    failed_check.text[i] = text[i];
}

#define CHECK(condition) ((condition) ? void() : fail_check(__FILE__ ": " #condition, __LINE__))

// An index that is out of range is reported and replaced, so that the kernel ends without corrupting memory.
#define CHECKED_INDEX(index, size) checked_index(index, size, __FILE__ ": " #index " < " #size, __LINE__)

DEVICE uint checked_index(uint index, uint size, const char* text, uint line) {
  if (index < size) return index;
  fail_check(text, line);
  return 0;
}

#else

#define CHECK(condition) void()
#define CHECKED_INDEX(index, size) (index)

#endif
