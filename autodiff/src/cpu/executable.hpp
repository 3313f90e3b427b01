#pragma once

#include <vector>

#include "cpu/memory.hpp"
#include "cpu/pacer.hpp"

namespace tanml::autodiff::detail::cpu {

/// A program with its memory, ready to replay.
class CpuExecutable final : public Executable {
 public:
  CpuExecutable(Program program, Flavor flavor, std::size_t workers, bool poison);

  void run(std::size_t replays) override { pacer_.run(replays); }
  std::string profile(std::size_t replays) override;
  std::string listing() const override { return backend::listing(program_); }
  PlanSummary summary() const override { return summarise(program_, workers_); }

 private:
  std::vector<Routine> assemble(Flavor flavor, bool poison) const;

  Program program_;
  std::size_t workers_;
  Memory constants_;
  Memory arena_;
  Memory scratch_;
  std::vector<Routine> routines_;
  Pacer pacer_;
};

}  // namespace tanml::autodiff::detail::cpu
