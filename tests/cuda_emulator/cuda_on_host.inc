// The CUDA C++ that generated kernels use, for a host compiler. A kernel that waits for other threads becomes a
// coroutine.
#include <math.h>  // Unlike <cmath>, it has the overloads for float in the global namespace, as CUDA does.

#include <coroutine>

#include "thread.hpp"

using tanml::emulator::Wait;

extern "C" {
tanml::emulator::Thread* running_thread;
}

template <class Scalar, class... Rest>
struct std::coroutine_traits<void, Scalar*, Rest...> {
  struct promise_type {
    void get_return_object() {}
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

struct Meeting {
  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) { running_thread->coroutine = coroutine.address(); }
  double await_resume() { return running_thread->received; }
};

static Meeting meet(Wait wait, int line, unsigned lanes = ~0u, double offered = 0, unsigned partner_mask = 0) {
  if (lanes != ~0u) __builtin_trap();
  running_thread->wait = wait;
  running_thread->line = line;
  running_thread->offered = offered;
  running_thread->partner_mask = partner_mask;
  return {};
}

// GCC cannot give a coroutine C linkage, so a dummy declaration takes up the kernel's extern "C".
#define __global__ void takes_linkage(); static
#define __device__
#define __shared__
#define __launch_bounds__(threads)
#define threadIdx running_thread->index
#define blockIdx running_thread->block
#define __syncthreads() co_await meet(Wait::barrier, __LINE__)
#define __shfl_xor_sync(lanes, value, mask) co_await meet(Wait::shuffle, __LINE__, lanes, value, mask)
#define __ballot_sync(lanes, vote) co_await meet(Wait::ballot, __LINE__, lanes, vote)
#define __ffs(bits) __builtin_ffs(bits)
#define __int_as_float(bits) __builtin_bit_cast(float, bits)
