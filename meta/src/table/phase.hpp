// Telling the caller how far a job has got.
#pragma once

#include <string>

#include "tanml/meta/table.hpp"

namespace tanml::meta::detail {

/// Throws Stopped if the callback says to stop.
inline void report_phase(const PhaseCallback& callback, const Phase& phase) {
  if (callback && !callback(phase)) throw Stopped("the run was stopped while " + std::string(phase.name));
}

/// For one step of a phase: whatever the work reports, the caller hears only that the phase is at that step.
inline PhaseCallback within_step(const PhaseCallback& callback, const Phase& step) {
  if (!callback) return {};
  return [=](const Phase& /*own*/) { return report_phase(callback, step), true; };
}

/// Between two passes over a whole table.
inline void report_pass(const PhaseCallback& callback) { report_phase(callback, {"preparing"}); }

/// Gives the caller a chance to stop after every so many rows of work, within a step.
class Pulse {
 public:
  explicit Pulse(const PhaseCallback& step) : step_(step) {}

  void add(std::size_t rows) {
    // At a tenth of a millisecond for each, the costliest rows, this is a tenth of a second.
    constexpr std::size_t rows_between = 1024;
    if ((rows_ += rows) < rows_between) return;
    rows_ = 0;
    report_phase(step_, {"working"});
  }

 private:
  const PhaseCallback& step_;
  std::size_t rows_ = 0;
};

}  // namespace tanml::meta::detail
