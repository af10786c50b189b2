// All that a Windows DLL of kernels needs of a C runtime's start-up code, which zig would take minutes to build.
#pragma once

#if NO_C_RUNTIME

extern "C" {

int DllMainCRTStartup(void*, uint, void*) { return 1; }

// The optimizer calls this for a sine beside a cosine, and Microsoft's library lacks it.
float sinf(float), cosf(float);
__attribute__((no_builtin)) void sincosf(float x, float* sine, float* cosine) {
  *sine = sinf(x);
  *cosine = cosf(x);
}

// The loader copies the sections between these two for each thread ("PE Format", "The .tls Section").
__attribute__((section(".tls"), aligned(16))) char tls_start;
__attribute__((section(".tls$ZZZ"))) char tls_end;
uint _tls_index;

struct TlsDirectory {
  char *start, *end;
  uint* index;
  void* callbacks;
  uint zero_fill, characteristics;
};
__attribute__((used)) TlsDirectory _tls_used = {&tls_start, &tls_end, &_tls_index};
}

// A stack grows only if its pages are touched in order. A function with a large frame calls this, with its size in rax.
asm(R"(
  .text
  .globl ___chkstk_ms
___chkstk_ms:
  push %rax
  push %rcx
  mov %rsp, %rcx
1:
  sub $4096, %rcx
  test %al, (%rcx)
  sub $4096, %rax
  ja 1b
  pop %rcx
  pop %rax
  ret
)");

#endif
