#include "cuda_emulator/grid.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "cuda_emulator/fibers.hpp"
#include "cuda_emulator/state.hpp"

namespace tanml::emulator {
namespace {

constexpr unsigned warp_size = 32;

std::vector<unsigned> shuffled(unsigned count) {
  static std::minstd_rand engine;
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), engine);
  return order;
}

bool wait_together(std::span<const Thread> threads) {
  return std::all_of(threads.begin(), threads.end(), [&](const Thread& thread) {
    return thread.wait == threads[0].wait && (thread.wait == Wait::nothing || thread.line == threads[0].line);
  });
}

/// Threads that have finished take no part.
void exchange(std::span<Thread> warp) {
  unsigned votes = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    votes |= warp[lane].wait == Wait::ballot && warp[lane].offered != 0 ? 1U << lane : 0;
  for (Thread& thread : warp) {
    thread.received = votes;
    if (thread.wait != Wait::shuffle) continue;
    require(thread.partner < warp_size && warp[thread.partner].wait == Wait::shuffle,
            "a shuffle reads a thread that takes part");
    thread.received = warp[thread.partner].offered;
  }
}

class Grid {
 public:
  Grid(const HostKernel& kernel, Launch launch)
      : kernel_(kernel),
        launch_(std::move(launch)),
        threads_(launch_.threads),
        warps_(shuffled(launch_.threads / warp_size)),
        lanes_(shuffled(warp_size)) {
    // The GPU may read a restricted pointer at any time, so here it sees memory as it was at the launch.
    for (std::size_t i = 0; i < kernel.restricted.size(); ++i) {
      const std::span<std::byte> memory = device_memory(launch_.arguments[i], 1);
      if (kernel.restricted[i])
        launch_.arguments[i] = snapshots_.emplace_back(memory.begin(), memory.end()).data();
    }
  }

  void run_block(unsigned block) {
    const std::span<std::byte> shared = kernel_.shared.first(launch_.shared_bytes + guard_bytes);
    std::fill(shared.begin(), shared.end(), poison);
    for (unsigned index = 0; index < threads_.size(); ++index)
      threads_[index] = {
          .index = {index}, .block = {block}, .block_size = {launch_.threads}, .pause = pause_fiber};
    do {
      for (const std::size_t warp : warps_)
        run_to_barrier(std::span(threads_).subspan(warp * warp_size, warp_size));
      require(wait_together(threads_), "all the threads of a block reach the same barrier");
    } while (threads_[0].wait != Wait::nothing);
    const std::span<std::byte> guard = shared.last(guard_bytes);
    require(std::count(guard.begin(), guard.end(), poison) == guard_bytes,
            "a block keeps to its shared memory");
  }

 private:
  void run_to_barrier(std::span<Thread> warp) const {
    while (true) {
      for (const unsigned lane : lanes_) advance(warp[lane]);
      const auto first =
          std::ranges::find_if(warp, [](const Thread& thread) { return thread.wait != Wait::nothing; });
      if (first == warp.end() || first->wait == Wait::barrier) return;
      const auto agrees = [&](const Thread& thread) {
        return thread.wait == Wait::nothing || (thread.wait == first->wait && thread.line == first->line);
      };
      require(std::ranges::all_of(warp, agrees), "all the threads of a warp wait at the same place");
      if (first->wait != Wait::warp) exchange(warp);
    }
  }

  void advance(Thread& thread) const {
    *kernel_.running = &thread;
    if (!std::exchange(thread.started, true))
      return start_fiber(thread.index.x, kernel_.start, launch_.arguments.data());
    if (std::exchange(thread.wait, Wait::nothing) != Wait::nothing) resume_fiber(thread.index.x);
  }

  const HostKernel& kernel_;
  Launch launch_;
  std::vector<std::vector<std::byte>> snapshots_;
  std::vector<Thread> threads_;
  std::vector<unsigned> warps_;
  std::vector<unsigned> lanes_;
};

}  // namespace

void run_grid(const HostKernel& kernel, const Launch& launch) {
  require(launch.threads % warp_size == 0, "a block is whole warps");
  Grid grid(kernel, launch);
  for (const unsigned block : shuffled(launch.blocks)) grid.run_block(block);
}

}  // namespace tanml::emulator
