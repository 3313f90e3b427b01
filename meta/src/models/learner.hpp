// From completed settings to the library's parts.
#pragma once

#include "data/scaling.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

/// What models of tables and of images have in common.
AlgorithmPtr make_algorithm(const Settings& settings);
TrainOptions make_train_options(const Settings& settings, const RunOptions& run);

Learner make_learner(const Settings& settings, const NumericTable& table, const Scaling& scaling);

TrainOptions make_table_train_options(const Settings& settings, const NumericTable& table,
                                      const RunOptions& run);

}  // namespace tanml::meta::detail
