// From completed settings for images to the library's parts.
#pragma once

#include "tanml/meta/images.hpp"

namespace tanml::meta::detail {

Learner make_image_learner(const Settings& settings, std::size_t channels, std::size_t ways);
/// Without the batches.
TrainOptions make_image_train_options(const Settings& settings, const RunOptions& run);

}  // namespace tanml::meta::detail
