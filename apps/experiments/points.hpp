#pragma once

#include "experiments/experiment.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::apps::experiments {

using Numbers = std::vector<double>;
Numbers numbers_of(const meta::Tensor& tensor);

/// The support points, and then the query points.
meta::Points all_points(const meta::Task& task);
/// For each task, the first ⌊n/2⌋ points as the support and the rest as the query.
Tasks halved(std::span<const meta::NamedPoints> tasks);
/// These of the points, in this order.
meta::Points reordered(const meta::Points& points, std::span<const std::size_t> rows);

}  // namespace tanml::apps::experiments
