#include "tanml/meta/task.hpp"

#include <fmt/format.h>

namespace tanml::meta {

Tensor one_hot(std::span<const std::size_t> labels, std::size_t classes) {
  Tensor targets = Tensor::full({labels.size(), classes}, 0);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= classes) {
      throw Error(fmt::format("label {} in row {} is not one of {} classes", labels[row], row, classes));
    }
    targets.values<double>()[row * classes + labels[row]] = 1;
  }
  return targets;
}

}  // namespace tanml::meta
