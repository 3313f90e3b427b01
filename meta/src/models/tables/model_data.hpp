#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/encoding.hpp"
#include "data/scaling.hpp"
#include "models/spec.hpp"
#include "models/tables/adapter_pool.hpp"
#include "models/tables/profiles.hpp"
#include "tanml/meta/mixed_model.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

/// What is learned for one target. Each has its own, since a row may have some targets and lack others.
struct TargetModel {
  ModelSpec spec{};
  Scaling scaling;
  /// In the order of the profiles.
  std::vector<std::string> training_tasks;
  std::vector<std::string> validation_tasks;
  /// A hash of the name of each other task that it was trained on.
  std::vector<double> unnamed_tasks{};
  Parameters parameters{};
  Profiles profiles{};
  /// A baseline, in the table's units.
  std::optional<MixedModel> mixed{};

  DataShape shape(std::optional<std::size_t> time_input) const {
    return {scaling.inputs(), scaling.classes, time_input};
  }
};

/// What a Model holds.
struct ModelData {
  Encoding encoding;
  Settings settings;  ///< For users to read. Each target's spec decides.
  std::vector<TargetModel> targets{};
  std::unique_ptr<AdapterPool> adapters = std::make_unique<AdapterPool>();
};

}  // namespace tanml::meta::detail
