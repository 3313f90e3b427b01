#include "learner/episodes/recorded_episode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "learner/heads/ridge.hpp"
#include "learner/heads/warp.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

void check_shape(std::string_view what, const Var& actual, const autodiff::Shape& expected) {
  if (actual.shape() == expected) return;
  throw Error(fmt::format("{} has shape {}, but must have {}", what, autodiff::to_string(actual.shape()),
                          autodiff::to_string(expected)));
}

}  // namespace

RecordedEpisode::RecordedEpisode(const Learner& learner, const ParameterVars& parameters, PointVars support,
                                 Standing standing)
    : learner_(&learner),
      parameters_(&parameters),
      support_(std::move(support)),
      warped_support_{.x = support_.x, .y = Warp(parameters).apply(support_.y), .weights = support_.weights},
      standing_(std::move(standing)),
      all_layers_(numbered_parameters(parameters, "theta0")) {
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
  Layers layers = with_frozen_layers(adapted.theta);
  return {.theta = std::move(layers), .penalty = adapted.penalty};
}

Var RecordedEpisode::predict(const Layers& layers, const Var& x) const {
  Var predictions = learner_->predictor->predict(layers, x);
  check_shape("the predictor's result", predictions, {x.shape()[0], learner_->predictor->outputs()});
  return predictions;
}

Forecast RecordedEpisode::forecast(const Layers& layers, const Var& x) const {
  if (std::holds_alternative<std::monostate>(learner_->head)) {
    const Var mean = predict(layers, x);
    return {.mean = mean, .loss = [this, mean](const PointVars& query) { return loss(mean, query); }};
  }
  if (std::holds_alternative<RidgeHead>(learner_->head)) {
    const auto features = [&](const Var& rows) { return *learner_->predictor->features(layers, rows); };
    return forecast_by_ridge(*parameters_, support_, features(support_.x), features(x));
  }
  const auto fit = [&](const Var& rows) {
    return Fitted{.x = rows,
                  .features = learner_->predictor->features(all_layers_, rows),
                  .initial = predict(all_layers_, rows),
                  .adapted = predict(layers, rows)};
  };
  const HeadInput input{
      .support = fit(support_.x), .y = support_.y, .mask = mask_of(support_), .query = fit(x)};
  const auto& head = std::get<BayesianHead>(learner_->head);
  return (head.classes ? forecast_classes : forecast_numbers)(head, *parameters_, input);
}

Var RecordedEpisode::support_loss(const Layers& theta) const {
  return loss(predict(with_frozen_layers(theta), support_.x), warped_support_);
}

Var RecordedEpisode::loss(const Var& predictions, const PointVars& points) const {
  const Var losses = learner_->loss(predictions, points.y);
  check_shape("the loss", losses, points.weights.shape());
  return sum(points.weights * losses);
}

Layers RecordedEpisode::support_gradient(const Layers& theta) const {
  Layers own(theta.size());
  std::transform(theta.begin(), theta.end(), own.begin(),
                 [&](const Var& layer) { return for_each_task(layer); });
  return autodiff::value_and_grad([&](const Layers& point) { return support_loss(point); }, own).gradients;
}

Var RecordedEpisode::own_row(const Var& rows) const {
  if (!training()) throw Error("own_row: only a training task has a row of its own");
  return standing_.own_row(rows);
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
