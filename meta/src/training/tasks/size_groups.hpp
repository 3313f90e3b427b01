#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tanml/meta/trainer.hpp"

namespace tanml::meta::detail {

/// Tasks that are padded to one size.
struct SizeGroup {
  std::vector<std::size_t> tasks{};
  std::size_t support_rows = 0;
  std::size_t query_rows = 0;
};

/// Sorts tasks into a few groups so that little work goes into padding. A lone group keeps the tasks in
/// order.
std::vector<SizeGroup> group_by_size(std::span<const Batches::Slot> tasks);

}  // namespace tanml::meta::detail
