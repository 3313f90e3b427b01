#include "cpu/threads/pacer.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

namespace tanml::autodiff::detail::cpu {
namespace {

/// What it costs to wake sleeping threads.
constexpr double waking_cycles = 100'000;
/// A block of replays saves about this much, which makes it long enough to time.
constexpr double block_cycles = 2'000'000;
/// Each choice is tried twice in so many blocks. A first block also pays for moving the data between caches.
constexpr std::size_t blocks_in_round = 128;
constexpr std::size_t rounds_of_rest = 4;

}  // namespace

Pacer::Pacer(const std::vector<Routine>& routines, std::size_t workers) : team_(workers) {
  const bool can_evict =
      std::ranges::any_of(routines, [](const Routine& routine) { return routine.evictions > 0; });
  for (const double sharing_cycles : {0.0, 12'000.0, std::numeric_limits<double>::infinity()}) {
    WorkPlan work = share_out(routines, workers, sharing_cycles, false);
    if (!choices_.empty() && work.cycles_saved == choices_.back().work.cycles_saved) continue;
    choices_.push_back({std::move(work)});
    const double saved = choices_.back().work.cycles_saved;
    if (can_evict && saved > 0) choices_.push_back({share_out(routines, workers, sharing_cycles, true)});
    // With this much to share, a trial of less would only waste time.
    if (saved > 2 * block_cycles) break;
  }
}

Pacer::Choice& Pacer::next_choice() {
  Choice& best = *std::ranges::min_element(choices_, {}, &Choice::seconds);
  const std::size_t round = blocks_ / blocks_in_round;
  const std::size_t trial = blocks_++ % blocks_in_round / 2;
  if (trial >= choices_.size()) return best;
  // What was far slower is dear to try, and unlikely to have caught up.
  const bool rests = round % rounds_of_rest != 0 && choices_[trial].seconds > 1.5 * best.seconds;
  return rests ? best : choices_[trial];
}

void Pacer::run(std::size_t replays) {
  const double saved = choices_.front().work.cycles_saved;
  while (saved * static_cast<double>(replays) > waking_cycles) {
    const std::size_t count = std::min(replays, static_cast<std::size_t>(1 + block_cycles / saved));
    Choice& choice = next_choice();
    const auto start = std::chrono::steady_clock::now();
    team_.run(choice.work.phases, count);
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
                           static_cast<double>(count);
    // One interrupted block should not condemn a choice.
    choice.seconds = choice.seconds == 0 ? seconds : std::min(seconds, 1.1 * choice.seconds);
    replays -= count;
  }
  if (replays > 0) team_.run(choices_.back().work.phases, replays);
}

}  // namespace tanml::autodiff::detail::cpu
