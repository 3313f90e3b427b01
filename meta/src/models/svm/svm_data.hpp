#pragma once

#include "data/inputs/encoding.hpp"
#include "tanml/meta/svm.hpp"

namespace tanml::meta::detail {

/// What an SvmModel holds.
struct SvmData {
  Encoding encoding;
  /// For each input and then the target: the machine sees (value − centre) / scale, and classes as −1 and 1.
  std::vector<double> centres{};
  std::vector<double> scales{};
  /// Of the training rows' scaled targets, which is the baseline.
  double mean = 0;
  kernels::SvmChoice choice{};
  kernels::Machine machine{};

  bool has_classes() const { return !encoding.classes(0).empty(); }
  /// What 1 in the machine's output is worth. A score has no units.
  double unit() const { return has_classes() ? 1 : scales.back(); }
};

}  // namespace tanml::meta::detail
