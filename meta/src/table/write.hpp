// Writing predictions as they come, and from several ranks.
#pragma once

#include <iosfwd>
#include <span>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// Writes what Table::write_predictions does, from parts of the table. Only the first rank's stream is used.
class PredictionWriter {
 public:
  /// A device lends its threads to make the text.
  explicit PredictionWriter(std::ostream& csv, Peers peers = {}, const autodiff::Device* device = nullptr)
      : csv_(csv), peers_(std::move(peers)), device_(device) {}

  /// The ranks' parts hold the next rows of the table between them, each in order.
  void write(const TableData& part, std::span<const TargetPrediction> predictions,
             const PhaseCallback& phase);

 private:
  std::ostream& csv_;
  Peers peers_;
  const autodiff::Device* device_;
  bool has_header_ = false;
};

}  // namespace tanml::meta::detail
