#pragma once

#include <memory>

#include "experiments/methods.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::apps::experiments {

using Classes = std::vector<meta::ImageClass>;

/// The same points, with the classes numbered in another order: class i becomes `order[i]`.
meta::Points relabelled(meta::Points points, std::span<const std::size_t> order);

/// Whether a training task keeps its labels, or has its classes numbered anew each time that it is seen.
enum class Labels { fixed, shuffled };

/// What `tanml train` does with these settings for 5-way tasks of grey images: on fresh episodes from the
/// pool, or without one, on the trial's own training tasks.
Method image_method(const std::string& name, meta::Settings settings, std::shared_ptr<const Classes> pool,
                    Labels labels = Labels::fixed);

}  // namespace tanml::apps::experiments
