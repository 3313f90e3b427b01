#include "learner/parts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {

ParameterSpecs Algorithm::parameter_specs(const Setup& setup, Random& random) const {
  ParameterSpecs specs;
  for (auto& [name, start] : initial_parameters(setup, random))
    specs[name] = {.start = std::move(start), .rate = Rate::adaptation, .on_update = OnUpdate::refit};
  return specs;
}

}  // namespace tanml::meta

namespace tanml::meta::detail {

Parameters AlgorithmWithSpecs::initial_parameters(const Setup& setup, Random& random) const {
  Parameters starts;
  for (auto& [name, spec] : parameter_specs(setup, random)) starts[name] = std::move(spec.start);
  return starts;
}

void add_specs(ParameterSpecs added, ParameterSpecs& specs) {
  specs.merge(added);
  if (!added.empty())
    throw Error(fmt::format("two parts of the learner have a parameter named \"{}\"", added.begin()->first));
}

Error unknown_part(std::string_view kind, std::string_view name) {
  return Error{
      fmt::format("the model has the {} {}, and this tanml does not: upgrade tanml", kind, in_quotes(name))};
}

std::string numbered(std::string_view group, std::size_t index) { return fmt::format("{}.{}", group, index); }

std::string_view group_of(std::string_view name) { return name.substr(0, name.find('.')); }

std::vector<Var> numbered_parameters(const ParameterVars& parameters, std::string_view group) {
  std::vector<Var> found;
  while (parameters.contains(numbered(group, found.size()))) {
    found.push_back(parameters.at(numbered(group, found.size())));
  }
  return found;
}

std::vector<Var> to_blocks(const Layers& layers, bool per_layer) {
  return per_layer ? layers : std::vector<Var>{concatenate(layers, 0)};
}

std::vector<Tensor> to_blocks(const std::vector<Tensor>& layers, bool per_layer) {
  if (per_layer) return layers;
  std::vector<double> whole;
  for (const Tensor& layer : layers) {
    for (std::size_t i = 0; i < layer.size(); ++i) whole.push_back(layer[i]);
  }
  const std::size_t size = whole.size();
  return {Tensor({size}, std::move(whole))};
}

Layers to_layers(const std::vector<Var>& blocks, const Layers& like) {
  if (blocks.size() == like.size()) return blocks;
  Layers layers;
  std::size_t begin = 0;
  for (const Var& layer : like) {
    layers.push_back(slice(blocks.front(), 0, begin, begin + layer.size()));
    begin += layer.size();
  }
  return layers;
}

std::vector<std::size_t> evenly_spaced(std::size_t count, std::size_t below) {
  std::vector<std::size_t> positions(count);
  for (std::size_t i = 0; i < count; ++i) positions[i] = i * below / count;
  return positions;
}

Var as_constant(const autodiff::Tape& tape, const std::vector<std::size_t>& positions) {
  return tape.constant(Tensor({positions.size()}, std::vector<double>(positions.begin(), positions.end())));
}

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

Tensor identity_matrix(std::size_t size) {
  Tensor matrix = Tensor::full({size, size}, 0);
  for (std::size_t i = 0; i < size; ++i) matrix.values<double>()[i * size + i] = 1;
  return matrix;
}

void add_regression(std::size_t block, Tensor psi, const kernels::Kernel& kernel, ParameterSpecs& specs) {
  specs[numbered("psi", block)] = {.start = std::move(psi),
                                   .rate = Rate::adaptation,
                                   .shrinks = true,
                                   .on_update = OnUpdate::per_landmark};
  std::size_t number = 0;
  for (Tensor& start : kernel.initial_parameters())
    specs[numbered(numbered("kernel", block), number++)] = {.start = std::move(start), .rate = Rate::kernel};
}

void check_layers(const Layers& theta, std::span<const std::size_t> sizes) {
  if (theta.size() != sizes.size())
    throw Error(
        fmt::format("the predictor has {} layers, but got parameters for {}", sizes.size(), theta.size()));
  for (std::size_t layer = 0; layer < sizes.size(); ++layer) {
    if (theta[layer].shape() == autodiff::Shape{sizes[layer]}) continue;
    throw Error(fmt::format("layer {} has {} parameters, but got shape {}", layer, sizes[layer],
                            autodiff::to_string(theta[layer].shape())));
  }
}

void check_frozen_layers(std::span<const std::size_t> frozen, std::size_t last) {
  for (const std::size_t layer : frozen) {
    if (layer > last) throw Error(fmt::format("layer {} is frozen, but the layers are 0 to {}", layer, last));
  }
}

Tensor initial_step_sizes(std::size_t count, Random& random) {
  return random.uniform_tensor({count}, 0.001, 0.01);
}

void check_shape(std::string_view what, const Var& actual, const autodiff::Shape& expected) {
  if (actual.shape() == expected) return;
  throw Error(fmt::format("{} has shape {}, but must have {}", what, autodiff::to_string(actual.shape()),
                          autodiff::to_string(expected)));
}

void check_not_negative(std::string_view option, double value) {
  check_option(option, value, std::isfinite(value) && value >= 0, "finite and not negative");
}

}  // namespace tanml::meta::detail
