#pragma once

#include <cstddef>

#include "tanml/autodiff/device.hpp"
#include "tanml/autodiff/tensor.hpp"

namespace tanml::meta::detail {

/// A longer query is cut up and its pieces are treated as tasks, which bounds a plan's memory.
constexpr std::size_t longest_query = 512;

/// The sizes that new tasks are padded to, so that a few plans serve all. The CPU pays for each padded row,
/// and an accelerator for each batch.
class SizeClasses {
 public:
  struct TaskShape {
    std::size_t rows = 0;
    std::size_t inputs = 0;
    std::size_t weights = 0;
  };

  SizeClasses(const autodiff::Device& device, autodiff::Precision precision)
      : accelerated_(device.is_accelerator()), precision_(precision) {}

  std::size_t rows(std::size_t count) const;
  std::size_t query_rows(std::size_t count, std::size_t support_rows) const;
  /// The size of the next batch, when so many of all the tasks of one shape are still waiting.
  std::size_t tasks(const TaskShape& shape, std::size_t waiting, std::size_t all) const;

 private:
  bool accelerated_;
  autodiff::Precision precision_;
};

}  // namespace tanml::meta::detail
