#include "learner/episodes/recorded_episode.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "learner/heads/head.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

/// `layers`, with θ in place of those that are not frozen.
Layers among_frozen(const Predictor& predictor, const Layers& theta, Layers layers) {
  std::vector<std::size_t> adapted;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    if (!predictor.frozen(layer)) adapted.push_back(layer);
  }
  if (theta.size() != adapted.size())
    throw Error(fmt::format("θ has {} layers, but the predictor adapts {}", theta.size(), adapted.size()));
  for (std::size_t i = 0; i < theta.size(); ++i) {
    check_shape(fmt::format("layer {} of θ", adapted[i]), theta[i], layers[adapted[i]].shape());
    layers[adapted[i]] = theta[i];
  }
  return layers;
}

Var checked_outputs(const Predictor& predictor, const Layers& layers, const Var& x) {
  Var outputs = predictor.predict(layers, x);
  check_shape("the predictor's result", outputs, {x.shape().at(0), predictor.outputs()});
  return outputs;
}

Var weighted_loss(const Loss& loss, const Var& predictions, const PointVars& points) {
  const Var losses = loss(predictions, points.y);
  check_shape("the loss", losses, points.weights.shape());
  return sum(points.weights * losses);
}

/// Makes a mistyped name an Error that lists the right ones.
template <class Work>
auto looking_up(std::string_view part, const ParameterVars& parameters, const Work& work) try {
  return work();
} catch (const std::out_of_range& error) {
  std::string names;
  for (const auto& [name, value] : parameters) names += " " + name;
  throw Error(fmt::format("the {} looked up what is not there ({}). The parameters are:{}", part,
                          error.what(), names));
}

}  // namespace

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
  Adapted adapted = looking_up("algorithm", *parameters_, [&] { return learner_->algorithm->adapt(*this); });
  check_shape("the algorithm's penalty", adapted.penalty, {});
  return adapted;
}

std::vector<Var> RecordedEpisode::similarity(std::vector<Var> references, const std::vector<Var>& others) {
  references_ = std::move(references);
  std::vector<Var> rows = learner_->algorithm->similarity(*this, others);
  if (rows.empty() || others.empty())
    throw Error("the algorithm does not compare tasks: it needs both describe and similarity, as TANML has");
  for (const Var& row : rows) check_shape("the algorithm's similarity", row, {others.front().shape()[0]});
  return rows;
}

Var RecordedEpisode::predict(const Layers& theta, const Var& x) const {
  return checked_outputs(*learner_->predictor, with_frozen_layers(theta), x);
}

Var RecordedEpisode::features(const Layers& theta, const Var& x) const {
  const std::optional<Var> found = learner_->predictor->features(with_frozen_layers(theta), x);
  if (!found) throw Error("the algorithm needs a predictor that has features, such as a hidden layer's");
  return *found;
}

bool RecordedEpisode::has_features() const {
  return learner_->predictor->features(all_layers_, support_.x).has_value();
}

Var RecordedEpisode::adapted_outputs(const Layers& theta, const Var& x) const {
  Var outputs =
      looking_up("algorithm", *parameters_, [&] { return learner_->algorithm->predict(*this, theta, x); });
  check_shape("the algorithm's prediction", outputs, {x.shape()[0], learner_->predictor->outputs()});
  return outputs;
}

Forecast RecordedEpisode::forecast(const Layers& theta, const Var& x) const {
  if (!head_) {
    const Var mean = adapted_outputs(theta, x);
    return {.mean = mean, .loss = [this, mean](const PointVars& query) {
              return weighted_loss(learner_->loss, mean, query);
            }};
  }
  const Layers layers = with_frozen_layers(theta);
  const auto at = [&](const Var& rows) {
    return Activations{.x = rows,
                       .features = learner_->predictor->features(all_layers_, rows),
                       .initial = predict(theta0_, rows),
                       .adapted = adapted_outputs(theta, rows),
                       .adapted_features = learner_->predictor->features(layers, rows)};
  };
  Forecast forecast = looking_up("head", *parameters_, [&] {
    return head_->forecast(*parameters_, {.support = support_, .x = x, .activations = at});
  });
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
  return weighted_loss(learner_->loss, predict(theta, support_.x), adaptation_points_);
}

PureLoss RecordedEpisode::pure_support_loss() const {
  const auto function = [predictor = learner_->predictor, loss = learner_->loss](
                            const Layers& theta, const std::vector<Var>& arguments) {
    const PointVars points{arguments.at(0), arguments.at(1), arguments.at(2)};
    const Layers layers = among_frozen(*predictor, theta, Layers(arguments.begin() + 3, arguments.end()));
    return weighted_loss(loss, checked_outputs(*predictor, layers, points.x), points);
  };
  std::vector<Var> arguments{adaptation_points_.x, adaptation_points_.y, adaptation_points_.weights};
  arguments.insert(arguments.end(), all_layers_.begin(), all_layers_.end());
  return {function, arguments};
}

Layers RecordedEpisode::support_gradient(const Layers& theta) const {
  return value_and_grad([&](const Layers& point) { return support_loss(point); }, theta).gradients;
}

Var RecordedEpisode::own_row(const Var& rows) const {
  if (!training()) throw Error("own_row: only a training task has a row of its own");
  return placement_.own_row(rows);
}

Layers RecordedEpisode::with_frozen_layers(const Layers& theta) const {
  return among_frozen(*learner_->predictor, theta, all_layers_);
}

Var RecordedEpisode::for_each_task(const Var& x) const {
  return x.tasks().shared() ? per_task(x, support_.x.tasks()) : x;
}

}  // namespace tanml::meta::detail
