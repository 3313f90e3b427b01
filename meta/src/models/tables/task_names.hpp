#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_set>

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// A model that is trained in batches names at most so many training tasks, and holds out no more for
/// validation. Of the other tasks it keeps a hash of the name.
inline constexpr std::size_t most_named_tasks = 4096;

/// 52 bits, which a double holds exactly.
double hash_of_name(std::string_view name);

/// The tasks that a target was trained or validated on.
class SeenTasks {
 public:
  explicit SeenTasks(const TargetModel& learned);

  bool contains(std::string_view name) const { return hashes_.contains(hash_of_name(name)); }

 private:
  std::unordered_set<double> hashes_;
};

}  // namespace tanml::meta::detail
