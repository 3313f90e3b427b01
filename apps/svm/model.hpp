#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/encoding.hpp"
#include "tanml/kernels/svm.hpp"

namespace tanml::apps::svm {

/// Rows of a table, as the machine sees them.
struct Sample {
  kernels::Tensor x;
  /// Standardised, or −1 and 1 for the first and the second class. NaN in a row without a target.
  std::vector<double> y;
};

/// A machine, with all that it takes to apply it to a table. docs/svm.md specifies its file.
struct Model {
  meta::detail::Encoding encoding;
  /// For each input and then the target: the machine sees (value − centre) / scale.
  std::vector<double> centres{};
  std::vector<double> scales{};
  kernels::Risk risk = kernels::Risk::ridge;
  double c = 0;
  /// The mean of the training rows' Sample::y, which is the baseline.
  double mean = 0;
  kernels::Machine machine{};

  /// Has the encoding and the scaling of the table, and no machine yet. Throws for more than two classes.
  static Model untrained(const meta::Table& table);

  static Model load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;

  /// Empty if the target is a number.
  std::vector<std::string> classes() const { return encoding.classes(0); }

  enum class Rows { with_target, without_target };
  Sample sample(const meta::Table& table, Rows rows) const;

  /// The machine's value at each row. Throws if it overflows.
  std::vector<double> values(const Sample& sample) const;
  double in_target_units(double value) const { return centres.back() + scales.back() * value; }
};

}  // namespace tanml::apps::svm
