// The CUDA C++ that the kernels use, for a host compiler.
#include <math.h>  // Unlike <cmath>, it has the overloads for float in the global namespace, as CUDA does.

#include "thread.hpp"

using tanml::emulator::Wait;

extern "C" {
tanml::emulator::Thread* running_thread;
}

template <class Value = int>
static Value meet(Wait wait, int line, unsigned lanes = ~0u, Value offered = 0, unsigned partner = 0) {
  if (lanes != ~0u) __builtin_trap();
  tanml::emulator::Thread& thread = *running_thread;
  thread.wait = wait;
  thread.line = line;
  thread.offered = 0;
  __builtin_memcpy(&thread.offered, &offered, sizeof offered);
  thread.partner = partner;
  thread.pause();
  __builtin_memcpy(&offered, &thread.received, sizeof offered);
  return offered;
}

// A kernel's argument, which is a pointer of any type.
struct Argument {
  void* address;
  template <class Pointee>
  operator Pointee*() const { return static_cast<Pointee*>(address); }
};

#define __global__
#define __device__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
#define threadIdx running_thread->index
#define blockIdx running_thread->block
#define blockDim running_thread->block_size
#define __syncthreads() meet(Wait::barrier, __LINE__)
#define __syncwarp() meet(Wait::warp, __LINE__)
#define __shfl_sync(lanes, value, lane) meet(Wait::shuffle, __LINE__, lanes, value, lane)
#define __shfl_xor_sync(lanes, value, mask) __shfl_sync(lanes, value, threadIdx.x % 32 ^ mask)
#define __ballot_sync(lanes, vote) meet(Wait::ballot, __LINE__, lanes, unsigned(vote))
#define __ffs(bits) __builtin_ffs(bits)
#define __int_as_float(bits) __builtin_bit_cast(float, bits)
