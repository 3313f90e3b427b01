#pragma once

#include <memory>

#include "experiments/methods.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::apps::experiments {

using Classes = std::vector<meta::ImageClass>;

/// What `tanml train` does with these settings for 5-way tasks of grey images: on fresh episodes from the
/// pool, or without one, on the trial's own training tasks.
Method image_method(const std::string& name, meta::Settings settings, std::shared_ptr<const Classes> pool);

}  // namespace tanml::apps::experiments
