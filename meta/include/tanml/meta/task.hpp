#pragma once

#include <cstddef>
#include <span>

#include "tanml/autodiff/tensor.hpp"

namespace tanml::meta {

using autodiff::Tensor;

/// Observations, one to a row. There may be none.
struct Points {
  Tensor x;  ///< (n, inputs)
  Tensor y;  ///< (n, outputs), or (n) for one output. A class is a one-hot row.

  std::size_t size() const { return x.shape().empty() ? 0 : x.shape().front(); }
};

/// One small data set: the points to adapt on, and those to be judged on.
struct Task {
  Points support;
  Points query;
};

/// The (n, classes) targets for labels counted from 0.
Tensor one_hot(std::span<const std::size_t> labels, std::size_t classes);

}  // namespace tanml::meta
