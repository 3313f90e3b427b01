#pragma once

#include <vector>

#include "cpu/threads/work_plan.hpp"

namespace tanml::autodiff::detail::cpu {

/// Replays routines with as much sharing among threads as pays. What it costs two cores to pass data varies
/// severalfold between machines, and from minute to minute in a virtual one, so this is found by trial. No
/// result depends on it.
class Pacer {
 public:
  /// The routines must outlive it.
  Pacer(const std::vector<Routine>& routines, std::size_t workers);

  void run(std::size_t replays);

 private:
  struct Choice {
    WorkPlan work;
    double seconds = 0;  // For a replay, when last tried.
  };

  Choice& next_choice();

  std::vector<Choice> choices_;  // From the most sharing to none.
  Team team_;
  std::size_t blocks_ = 0;
};

}  // namespace tanml::autodiff::detail::cpu
