// swapcontext would make two system calls at each of millions of barriers, so it only enters a new stack.
// After that the compiler's own jumps switch between them. The sanitizers cannot follow those, and are off
// for this file.
#include "cuda_emulator/fibers.hpp"

#include <ucontext.h>

#include <array>
#include <cstddef>

namespace tanml::emulator {
namespace {

using JumpBuffer = std::array<void*, 5>;

struct Fiber {
  JumpBuffer place;
  void (*work)(void* const*);
  void* const* arguments;
  std::array<std::byte, 256 << 10> stack;
};

std::array<Fiber, 1024> fibers;
Fiber* running_fiber = nullptr;
JumpBuffer scheduler;

[[gnu::noinline]] void jump_to(JumpBuffer& place) { __builtin_longjmp(place.data(), 1); }

[[gnu::noinline]] void switch_stacks(JumpBuffer& from, JumpBuffer& to) {
  if (__builtin_setjmp(from.data()) == 0) jump_to(to);
}

void serve() {
  while (true) {
    running_fiber->work(running_fiber->arguments);
    pause_fiber();
  }
}

[[gnu::noinline]] void enter_stack() {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {
      .ss_sp = running_fiber->stack.data(), .ss_flags = 0, .ss_size = running_fiber->stack.size()};
  context.uc_link = nullptr;
  makecontext(&context, serve, 0);
  setcontext(&context);
}

}  // namespace

void start_fiber(unsigned fiber, void (*work)(void* const*), void* const* arguments) {
  running_fiber = &fibers.at(fiber);
  const bool is_new = running_fiber->work == nullptr;
  running_fiber->work = work;
  running_fiber->arguments = arguments;
  if (!is_new) return resume_fiber(fiber);
  if (__builtin_setjmp(scheduler.data()) == 0) enter_stack();
}

void resume_fiber(unsigned fiber) {
  running_fiber = &fibers[fiber];
  switch_stacks(scheduler, running_fiber->place);
}

void pause_fiber() { switch_stacks(running_fiber->place, scheduler); }

}  // namespace tanml::emulator
