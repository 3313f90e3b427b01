#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "io/safetensors.hpp"
#include "table/table_data.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

/// Of all in a table that training depends on.
std::string table_checksum(const TableData& table);

/// Takes one job's trainers to their ends, one after another, and saves how far they have got. A job that is
/// resumed makes the same trainers in the same order, so the nth of them takes up the nth saved state.
class Checkpoints {
 public:
  /// `checksum` is that of the job's data. Throws if the run is to resume from a file that is damaged, or is
  /// of another job, or if the ranks have different jobs or files.
  Checkpoints(const std::function<std::string()>& checksum, const Settings& settings, const RunOptions& run,
              const Peers& peers);

  /// Trainer::train, with the run's callbacks. Throws Stopped if one returns false. It saves then, and at the
  /// end.
  Parameters train(Trainer& trainer);

 private:
  using Clock = std::chrono::steady_clock;

  void resume();
  void try_to_save(const Trainer& trainer);
  void save(const Trainer& trainer);
  std::string prefix(std::string_view part) const;

  const RunOptions& run_;
  Safetensors contents_;
  std::size_t stage_ = 0;
  Clock::time_point saved_ = Clock::now();
};

}  // namespace tanml::meta::detail
