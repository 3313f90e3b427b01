#include "learner/episodes/recorded_episode.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "learner/heads/head.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {

RecordedEpisode::RecordedEpisode(const Learner& learner, const ParameterVars& parameters, PointVars support,
                                 Placement placement)
    : learner_(&learner),
      parameters_(&parameters),
      head_(head_of(learner)),
      support_(std::move(support)),
      adaptation_points_(support_),
      placement_(std::move(placement)),
      all_layers_(numbered_parameters(parameters, "theta0")) {
  if (head_) adaptation_points_.y = head_->adaptation_targets(parameters, support_.y);
  for (std::size_t layer = 0; layer < all_layers_.size(); ++layer) {
    if (!learner.predictor->frozen(layer)) theta0_.push_back(all_layers_[layer]);
  }
  std::vector<Var> descriptors = learner.algorithm->describe(*this);
  for (Var& descriptor : descriptors) descriptor = for_each_task(flatten(descriptor));
  descriptors_ = std::move(descriptors);
}

Adapted RecordedEpisode::adapt(std::vector<Var> references) {
  references_ = std::move(references);
  const Adapted adapted = learner_->algorithm->adapt(*this);
  check_shape("the algorithm's penalty", adapted.penalty, {});
  return {.theta = with_frozen_layers(adapted.theta), .penalty = adapted.penalty};
}

Var RecordedEpisode::predict(const Layers& layers, const Var& x) const {
  Var predictions = learner_->predictor->predict(layers, x);
  check_shape("the predictor's result", predictions, {x.shape()[0], learner_->predictor->outputs()});
  return predictions;
}

Forecast RecordedEpisode::forecast(const Layers& layers, const Var& x) const {
  if (!head_) {
    const Var mean = predict(layers, x);
    return {.mean = mean, .loss = [this, mean](const PointVars& query) { return loss(mean, query); }};
  }
  const auto at = [&](const Var& rows) {
    return Activations{.x = rows,
                       .features = learner_->predictor->features(all_layers_, rows),
                       .initial = predict(all_layers_, rows),
                       .adapted = predict(layers, rows),
                       .adapted_features = learner_->predictor->features(layers, rows)};
  };
  Forecast forecast;
  try {
    forecast = head_->forecast(*parameters_, {.support = support_, .x = x, .activations = at});
  } catch (const std::out_of_range& error) {
    std::string names;
    for (const auto& [name, value] : *parameters_) names += " " + name;
    throw Error(
        fmt::format("the head looked up what is not there ({}). The parameters are:{}", error.what(), names));
  }
  check_shape("the head's mean", forecast.mean, {x.shape()[0], learner_->predictor->outputs()});
  check_shape("the head's support loss", forecast.support_loss, {});
  for (const std::optional<Var>& bound : {forecast.lower, forecast.upper}) {
    if (bound.has_value() != head_->has_intervals())
      throw Error("a head's forecast must have both bounds if has_intervals() is true, and else neither");
    if (bound) check_shape("a bound of the head's interval", *bound, forecast.mean.shape());
  }
  if (!forecast.loss) throw Error("the head's forecast has no loss");
  return forecast;
}

Var RecordedEpisode::support_loss(const Layers& theta) const {
  return loss(predict(with_frozen_layers(theta), support_.x), adaptation_points_);
}

Var RecordedEpisode::loss(const Var& predictions, const PointVars& points) const {
  const Var losses = learner_->loss(predictions, points.y);
  check_shape("the loss", losses, points.weights.shape());
  return sum(points.weights * losses);
}

Layers RecordedEpisode::support_gradient(const Layers& theta) const {
  Layers own(theta.size());
  std::ranges::transform(theta, own.begin(), [&](const Var& layer) { return for_each_task(layer); });
  return autodiff::value_and_grad([&](const Layers& point) { return support_loss(point); }, own).gradients;
}

Var RecordedEpisode::own_row(const Var& rows) const {
  if (!training()) throw Error("own_row: only a training task has a row of its own");
  return placement_.own_row(rows);
}

Layers RecordedEpisode::with_frozen_layers(const Layers& theta) const {
  if (theta.size() != theta0_.size()) {
    throw Error(fmt::format("θ has {} layers, but the predictor adapts {}", theta.size(), theta0_.size()));
  }
  Layers layers = all_layers_;
  auto next = theta.begin();
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    if (learner_->predictor->frozen(layer)) continue;
    check_shape(fmt::format("layer {} of θ", layer), *next, layers[layer].shape());
    layers[layer] = *next++;
  }
  return layers;
}

Var RecordedEpisode::for_each_task(const Var& x) const {
  return x.tasks().shared() ? per_task(x, support_.x.tasks()) : x;
}

}  // namespace tanml::meta::detail
