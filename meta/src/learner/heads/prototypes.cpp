#include "learner/heads/prototypes.hpp"

#include <algorithm>
#include <cmath>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr const char* levels_name = "prototypes.levels";
constexpr const char* inputs_name = "prototypes.inputs";
constexpr const char* features_name = "prototypes.features";
constexpr const char* shares_name = "head.shares";

}  // namespace

ParameterSpecs Prototypes::parameter_specs(std::size_t count, const HeadSizes& sizes, Random& random) {
  if (count == 1) return {};
  const auto weights = [&](std::size_t rows) {
    return ParameterSpec{.start = random.normal_tensor({rows, sizes.outputs * count},
                                                       0.2 / std::sqrt(static_cast<double>(rows))),
                         .rate = 0.04,
                         .shrinks = true,
                         .on_update = OnUpdate::per_prototype};
  };
  ParameterSpecs specs{{shares_name, {.start = Tensor::full({count}, 0), .on_update = OnUpdate::refit}}};
  specs[levels_name] = weights(1);
  specs[inputs_name] = weights(sizes.inputs);
  if (sizes.features > 0) specs[features_name] = weights(sizes.features);
  return specs;
}

void Prototypes::grow(std::size_t count, double new_share, Random& random, Parameters& parameters,
                      Parameters& movable) {
  const Tensor old_shares = parameters.at(shares_name);
  const std::size_t old_count = old_shares.size();
  const HeadSizes sizes{
      .inputs = parameters.at(inputs_name).shape().at(0),
      .features = parameters.contains(features_name) ? parameters.at(features_name).shape().at(0) : 0,
      .outputs = parameters.at(levels_name).size() / old_count};
  double total = 0;
  for (std::size_t i = 0; i < old_count; ++i) total += std::exp(old_shares[i]);

  ParameterSpecs grown = parameter_specs(count, sizes, random);
  if (count > old_count)
    grown[shares_name].start =
        Tensor::full({count}, std::log(total * new_share / static_cast<double>(count - old_count)));
  for (auto& [name, spec] : grown) {
    Tensor& value = spec.start;
    const Tensor& old = parameters.at(name);
    Tensor& mask = movable[name] = Tensor::full(value.shape(), 1);
    for (std::size_t i = 0; i < old.size(); ++i) {
      const std::size_t place = i / old_count * count + i % old_count;
      value.values<double>()[place] = old[i];
      if (name != shares_name && count > old_count) mask.values<double>()[place] = 0;
    }
    parameters[name] = value;
  }
}

void Prototypes::mute(std::size_t count, Parameters& parameters) {
  std::fill_n(parameters.at(shares_name).values<double>().begin(), count, -1e6);
}

Var Prototypes::shifts(const Activations& rows) const {
  const autodiff::Shape shape{rows.initial.shape()[0], rows.initial.shape()[1], count_};
  if (count_ == 1) return rows.x.tape().constant(Tensor::full(shape, 0));
  Var shifts = matmul(rows.x, parameters_->at(inputs_name)) + parameters_->at(levels_name);
  if (rows.features) shifts = shifts + matmul(*rows.features, parameters_->at(features_name));
  return reshape(shifts, shape);
}

TaskPrior::Mixture Prototypes::weigh(const Var& losses) const {
  check_shape("the vector of the prototypes' losses", losses, {count_});
  const Var joint = count_ == 1 ? -losses : log_softmax(parameters_->at(shares_name), 0) - losses;
  const Var evidence = log_sum_exp(joint, 0);
  return {.weights = exp(joint - evidence), .support_loss = -evidence};
}

Var for_each_prototype(const Var& outputs) {
  return reshape(outputs, {outputs.shape()[0], outputs.shape()[1], 1});
}

Var blend(const Var& values, const Var& weights) { return sum(values * weights, 2); }

}  // namespace tanml::meta::detail
