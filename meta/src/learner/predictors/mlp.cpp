#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/predictor.hpp"

namespace tanml::meta {
namespace {

Var activate(Activation activation, const Var& x) {
  if (activation == Activation::gelu) return gelu(x);
  return activation == Activation::relu ? relu(x) : tanh(x);
}

struct Affine {
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  bool bias = true;

  std::size_t size() const { return autodiff::element_count({outputs, inputs + (bias ? 1 : 0)}); }
};

class Mlp final : public Predictor {
 public:
  explicit Mlp(MlpOptions options) : options_(std::move(options)) {
    for (std::size_t layer = 0; layer <= hidden_layers(); ++layer) {
      layers_.push_back({options_.widths[layer], options_.widths[layer + 1], options_.bias});
    }
    if (!options_.shortcut) return;
    layers_.back().bias = false;
    layers_.push_back({options_.widths.front(), options_.widths.back(), options_.bias});
  }

  std::size_t inputs() const override { return options_.widths.front(); }
  std::size_t outputs() const override { return options_.widths.back(); }

  std::vector<Tensor> initial_layers(Random& random) const override {
    std::vector<Tensor> layers;
    for (const Affine& layer : layers_) {
      const double scale = layers.size() < hidden_layers() ? options_.hidden_scale : options_.output_scale;
      const double bound = scale / std::sqrt(static_cast<double>(layer.inputs));
      layers.push_back(random.uniform_tensor({layer.size()}, -bound, bound));
    }
    return layers;
  }

  bool frozen(std::size_t layer) const override {
    return std::count(options_.frozen_layers.begin(), options_.frozen_layers.end(), layer) > 0;
  }

  Var predict(const Layers& theta, const Var& x) const override {
    const Var y = affine(hidden_layers(), theta, features(theta, x).value_or(x));
    return options_.shortcut ? y + affine(hidden_layers() + 1, theta, x) : y;
  }

  std::optional<Var> features(const Layers& theta, const Var& x) const override {
    if (hidden_layers() == 0) return std::nullopt;
    Var h = x;
    for (std::size_t layer = 0; layer < hidden_layers(); ++layer) {
      h = activate(options_.activation, affine(layer, theta, h));
    }
    return h;
  }

 private:
  std::size_t hidden_layers() const { return options_.widths.size() - 2; }

  Var affine(std::size_t layer, const Layers& theta, const Var& x) const {
    std::vector<std::size_t> sizes(layers_.size());
    std::ranges::transform(layers_, sizes.begin(), &Affine::size);
    detail::check_layers(theta, sizes);
    const Var& parameters = theta[layer];
    const auto [in, out, bias] = layers_[layer];
    const Var product = matmul(x, transpose(reshape(slice(parameters, 0, 0, out * in), {out, in})));
    return bias ? product + slice(parameters, 0, out * in, parameters.size()) : product;
  }

  MlpOptions options_;
  std::vector<Affine> layers_;
};

}  // namespace

PredictorPtr make_mlp(MlpOptions options) {
  const std::vector<std::size_t>& widths = options.widths;
  if (widths.size() < 2 || std::count(widths.begin(), widths.end(), 0) > 0) {
    throw Error(fmt::format("widths is [{}], but must have the inputs and the outputs at least, and no 0",
                            fmt::join(widths, ", ")));
  }
  if (options.shortcut && widths.size() == 2) throw Error("a shortcut needs a hidden layer to go round");
  detail::check_frozen_layers(options.frozen_layers, widths.size() - (options.shortcut ? 1 : 2));
  return std::make_shared<Mlp>(std::move(options));
}

}  // namespace tanml::meta
