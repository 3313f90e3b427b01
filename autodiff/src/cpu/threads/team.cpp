#include "cpu/threads/team.hpp"

#include <hwy/cache_control.h>
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <exception>
#include <thread>

namespace tanml::autodiff::detail::cpu {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t flush_bits = 0x8040;  // Flush to zero, and denormals are zero.
std::uint64_t float_control() { return __builtin_ia32_stmxcsr(); }
void set_float_control(std::uint64_t bits) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
constexpr std::uint64_t flush_bits = 1 << 24;
std::uint64_t float_control() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void set_float_control(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr std::uint64_t flush_bits = 0;
std::uint64_t float_control() { return 0; }
void set_float_control(std::uint64_t /*bits*/) {}
#endif

constexpr std::uint64_t lower_half = 0xffffffff;
constexpr std::uint64_t finished = ~lower_half;

/// Spins briefly, then gives way, in case the thread that it waits for needs this core.
template <class Condition>
void wait_until(Condition holds) {
  constexpr std::size_t spins = 2000;
  for (std::size_t tries = 0; !holds(); ++tries) {
    if (tries < spins) {
      hwy::Pause();
    } else {
      std::this_thread::yield();
    }
  }
}

void run_alone(const Phase& phase) {
  for (const auto& queue : phase) {
    for (const Job& job : queue.jobs) job.run(0);
  }
}

/// A child process has only the thread that forked, but GNU OpenMP would wait there for the rest of its pool.
/// So the pool ends before a fork, and each process starts another when it needs one.
void end_pool_before_forks() {
  [[maybe_unused]] static const int once =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

}  // namespace

FlushDenormals::FlushDenormals() : saved_(float_control()) { set_float_control(saved_ | flush_bits); }

FlushDenormals::~FlushDenormals() { set_float_control(saved_); }

void run_side_by_side(std::size_t threads, std::size_t count, const std::function<void(std::size_t)>& job) {
  end_pool_before_forks();
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
#pragma omp parallel num_threads(static_cast <int>(threads))
  for (std::size_t number = next++; number < count; number = next++) {
    try {
      job(number);
    } catch (...) {
      errors[number] = std::current_exception();
      next = count;
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void Team::run(std::span<const Phase> phases, std::size_t replays) {
  if (std::none_of(phases.begin(), phases.end(), [](const Phase& phase) { return phase.size() > 1; })) {
    const FlushDenormals flush;
    for (std::size_t replay = 0; replay < replays; ++replay)
      std::for_each(phases.begin(), phases.end(), run_alone);
    return;
  }
  end_pool_before_forks();
  for (Counter& cursor : cursors_) cursor.value = 0;
#pragma omp parallel num_threads(static_cast <int>(cursors_.size()))
  {
    const FlushDenormals flush;
    if (const auto worker = static_cast<std::size_t>(omp_get_thread_num()); worker == 0) {
      lead(phases, replays);
    } else {
      follow(phases, worker);
    }
  }
}

void Team::lead(std::span<const Phase> phases, std::size_t replays) {
  std::uint64_t expected = done_.value;
  for (std::size_t replay = 0; replay < replays; ++replay) {
    for (std::uint64_t index = 0; index < phases.size(); ++index) {
      const Phase& phase = phases[index];
      if (phase.size() == 1) {
        run_alone(phase);
        continue;
      }
      for (std::size_t owner = phase.size(); owner-- > 0;) {
        cursors_[owner].value.store(index << 32 | phase[owner].jobs.size(), std::memory_order_release);
        expected += phase[owner].jobs.size();
      }
      const auto all_done = [&] { return done_.value.load(std::memory_order_acquire) == expected; };
      for (std::size_t owner = 0; owner < phase.size() && (owner == 0 || !all_done()); ++owner)
        expected -= work(phases, owner, 0);
      wait_until(all_done);
    }
  }
  for (Counter& cursor : cursors_) cursor.value = finished;
}

void Team::follow(std::span<const Phase> phases, std::size_t worker) {
  for (;;) {
    std::uint64_t cursor = 0;
    wait_until([&] {
      cursor = cursors_[worker].value.load(std::memory_order_acquire);
      return cursor == finished || (cursor & lower_half) > 0;
    });
    if (cursor == finished) return;
    // It helps with the others' jobs only in a phase long enough to come in several claims.
    const Queue& own = phases[cursor >> 32][worker];
    const std::size_t queues = own.claim < own.jobs.size() ? cursors_.size() : 1;
    for (std::size_t turn = 0; turn < queues; ++turn) {
      const std::size_t jobs = work(phases, (worker + turn) % cursors_.size(), worker);
      if (jobs > 0) done_.value.fetch_add(jobs, std::memory_order_release);
    }
  }
}

/// Does jobs of one queue until none is left. A claim is valid whichever replay it is from, since the cursor
/// alone says what was claimed.
std::size_t Team::work(std::span<const Phase> phases, std::size_t owner, std::size_t worker) {
  std::atomic<std::uint64_t>& cursor = cursors_[owner].value;
  std::size_t jobs = 0;
  for (std::uint64_t seen = cursor.load(std::memory_order_acquire); (seen & lower_half) > 0;) {
    const Queue& queue = phases[seen >> 32][owner];
    const std::size_t left = seen & lower_half;
    const std::size_t count = std::min(left, queue.claim);
    if (!cursor.compare_exchange_weak(seen, seen - count, std::memory_order_acquire)) continue;
    for (const Job& job : std::span(queue.jobs).last(left).first(count)) job.run(worker);
    jobs += count;
    seen -= count;
  }
  return jobs;
}

}  // namespace tanml::autodiff::detail::cpu
