// Running a model of images on tasks.
#pragma once

#include <functional>

#include "models/images/image_model_data.hpp"

namespace tanml::meta::detail {

/// The predictor's outputs for tasks of so many ways. Those beyond the ways are ignored.
std::size_t outputs_for(const ModelSpec& spec, std::size_t ways);
void check_support_size(std::size_t images);
Adapter make_image_adapter(const ImageModelData& model, std::size_t outputs, const autodiff::Device& device);

/// Calls `visit` with episodes 0 to count − 1, and the logits of each one's query.
void for_each_episode(const ImageModelData& model, const ImageEpisodes& episodes, std::size_t count,
                      const RunOptions& run, const std::function<void(const Task&, const Tensor&)>& visit);

/// A row's first so many numbers, and the place of the largest of them.
std::span<const double> first_in_row(const Tensor& matrix, std::size_t row, std::size_t count);
std::size_t largest_in(const Tensor& matrix, std::size_t row, std::size_t count);

}  // namespace tanml::meta::detail
