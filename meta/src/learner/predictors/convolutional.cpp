#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/predictor.hpp"

namespace tanml::meta {
namespace {

using autodiff::Shape;

/// Divides each image's maps by their root mean square. It looks at no other image.
Var normalised(const Var& maps) {
  const Var rows = reshape(maps, {maps.shape()[0], maps.size() / maps.shape()[0]});
  return rows * (1 / sqrt(mean(square(rows), 1, autodiff::Keep::yes) + 1e-5));
}

Shape with_first(Shape shape, std::size_t length) {
  shape.front() = length;
  return shape;
}

class ConvolutionalNetwork final : public Predictor {
 public:
  explicit ConvolutionalNetwork(ConvolutionalOptions options) : options_(std::move(options)) {
    Shape maps{options_.height, options_.width, options_.channels};
    for (const std::size_t filters : options_.filters) {
      banks_.push_back({3, 3, maps[2], filters});
      sizes_.push_back(autodiff::element_count(banks_.back()) + 2 * filters);
      maps = {(maps[0] + 1) / 2, (maps[1] + 1) / 2, filters};
    }
    sizes_.push_back((autodiff::element_count(maps) + 1) * options_.outputs);
    output_ = make_mlp({.widths = {autodiff::element_count(maps), options_.outputs}, .output_scale = 0.1});
  }

  std::size_t inputs() const override { return options_.height * options_.width * options_.channels; }
  std::size_t outputs() const override { return options_.outputs; }

  std::vector<Tensor> initial_layers(Random& random) const override {
    std::vector<Tensor> layers;
    for (const Shape& bank : banks_) {
      const std::size_t filters = bank[3];
      const double bound = 1 / std::sqrt(static_cast<double>(bank[0] * bank[1] * bank[2]));
      Tensor& layer = layers.emplace_back(random.uniform_tensor({sizes_[layers.size()]}, -bound, bound));
      std::fill_n(layer.values<double>().last(2 * filters).begin(), filters, 1);
      std::fill_n(layer.values<double>().last(filters).begin(), filters, 0);
    }
    layers.push_back(output_->initial_layers(random).front());
    return layers;
  }

  bool frozen(std::size_t layer) const override {
    return std::count(options_.frozen_layers.begin(), options_.frozen_layers.end(), layer) > 0;
  }

  Var predict(const Layers& theta, const Var& x) const override {
    const Var last_maps = *features(theta, x);
    return output_->predict({theta.back()}, last_maps);
  }

  std::optional<Var> features(const Layers& theta, const Var& x) const override {
    detail::check_layers(theta, sizes_);
    const std::size_t rows = x.shape().at(0);
    Var maps = reshape(x, {rows, options_.height, options_.width, options_.channels});
    std::size_t layer = 0;
    if (const autodiff::TaskAxis tasks = x.tasks(); !tasks.shared() && theta.front().tasks().shared()) {
      // Layers that all tasks share take all their images as one batch, in large products.
      maps = reshape(stack_tasks(maps), with_first(maps.shape(), tasks.size() * rows));
      for (; layer < banks_.size() && theta[layer].tasks().shared(); ++layer)
        maps = apply(layer, theta, maps);
      const Shape own = with_first(maps.shape(), rows);
      maps = reshape(unstack_tasks(reshape(maps, {tasks.size(), autodiff::element_count(own)}), tasks), own);
    }
    for (; layer < banks_.size(); ++layer) maps = apply(layer, theta, maps);
    return reshape(maps, {rows, maps.size() / rows});
  }

 private:
  Var apply(std::size_t layer, const Layers& theta, const Var& images) const {
    const Shape& bank = banks_[layer];
    const std::size_t weights = autodiff::element_count(bank);
    const std::size_t filters = bank[3];
    const Var gains = slice(theta[layer], 0, weights, weights + filters);
    const Var biases = slice(theta[layer], 0, weights + filters, weights + 2 * filters);
    const Var maps =
        convolve(images, reshape(slice(theta[layer], 0, 0, weights), bank), {.stride = 2, .padding = 1});
    return reshape(relu(reshape(normalised(maps), {maps.size() / filters, filters}) * gains + biases),
                   maps.shape());
  }

  ConvolutionalOptions options_;
  std::vector<Shape> banks_;
  std::vector<std::size_t> sizes_;  // Of each layer, the output's too.
  PredictorPtr output_;
};

}  // namespace

PredictorPtr make_convolutional_network(ConvolutionalOptions options) {
  const std::vector<std::size_t>& filters = options.filters;
  if (options.height * options.width * options.channels * options.outputs == 0)
    throw Error("a convolutional network's height, width, channels and outputs must be at least 1");
  if (filters.empty() || std::count(filters.begin(), filters.end(), 0) > 0)
    throw Error(
        fmt::format("filters is [{}], but must have a layer at least, and no 0", fmt::join(filters, ", ")));
  detail::check_frozen_layers(options.frozen_layers, filters.size());
  return std::make_shared<ConvolutionalNetwork>(std::move(options));
}

}  // namespace tanml::meta
