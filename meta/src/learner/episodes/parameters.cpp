#include "learner/episodes/parameters.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "learner/episodes/recorded_episode.hpp"
#include "learner/heads/head.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

/// Without the head, whose parameters are drawn later and change no size.
std::vector<std::size_t> descriptor_sizes(Learner learner, const Parameters& theta0) {
  learner.head = std::monostate{};
  const autodiff::Tape tape;
  const ParameterVars parameters = read_parameters(tape, shapes_of(theta0));
  const RecordedEpisode episode(learner, parameters,
                                PaddedPoints("support", learner, 1, 1).read(tape, tape.task_axis(1)));
  std::vector<std::size_t> sizes;
  for (const Var& descriptor : episode.descriptors()) sizes.push_back(descriptor.size());
  return sizes;
}

HeadSizes head_sizes(const Predictor& predictor, const Parameters& theta0) {
  const autodiff::Tape tape;
  const std::optional<Var> features =
      predictor.features(numbered_parameters(read_parameters(tape, shapes_of(theta0)), "theta0"),
                         tape.input("x", {1, predictor.inputs()}));
  return {.inputs = predictor.inputs(),
          .features = features ? features->size() : 0,
          .outputs = predictor.outputs()};
}

void add_part(ParameterSpecs part, Start& start) {
  for (auto& [name, spec] : part) {
    const std::string_view group = group_of(name);
    // A slash marks the arrays of the store that are not parameters.
    if (group == "theta0" || group == reference_group || group == deviation_group ||
        name.find('/') != std::string::npos) {
      throw Error(fmt::format("a part's parameter may not be named \"{}\"", name));
    }
    start.learned[name] = std::exchange(spec.start, {});
  }
  add_specs(std::move(part), start.specs);
}

}  // namespace

Start start_learner(const Learner& learner, std::size_t tasks, std::uint64_t seed,
                    const std::function<void(const std::string&)>& note) {
  if (!learner.predictor || !learner.algorithm || !learner.loss) {
    throw Error("a learner needs a predictor, an algorithm and a loss");
  }
  Random random(seed);
  Start start;
  Setup setup{.tasks = tasks};
  if (note) setup.note = note;
  std::vector<Tensor> layers = learner.predictor->initial_layers(random);
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const bool frozen = learner.predictor->frozen(layer);
    if (!frozen) setup.theta0.push_back(layers[layer]);
    // An update rehearses tasks that have only the curves that the model knows, which would mislead the
    // features that a head builds on.
    start.specs[numbered("theta0", layer)] = {
        .rate = Rate::theta0,
        .shrinks = true,
        .on_update = frozen && has_head(learner) ? OnUpdate::hold : OnUpdate::refit};
    start.learned[numbered("theta0", layer)] = std::move(layers[layer]);
  }
  if (setup.theta0.empty())
    throw Error("every layer of the predictor is frozen, so there is nothing to adapt");

  setup.descriptor_sizes = descriptor_sizes(learner, start.learned);
  for (const std::size_t size : setup.descriptor_sizes) {
    start.references.emplace(numbered(reference_group, start.references.size()),
                             autodiff::Shape{tasks, size});
  }
  add_part(learner.algorithm->parameter_specs(setup, random), start);
  if (const HeadPtr head = head_of(learner))
    add_part(head->parameter_specs(head_sizes(*learner.predictor, start.learned), random), start);
  return start;
}

ParameterShapes shapes_of(const Parameters& parameters) {
  ParameterShapes shapes;
  for (const auto& [name, value] : parameters) shapes[name] = value.shape();
  return shapes;
}

void check_parameters(const Parameters& parameters, const ParameterShapes& shapes) {
  for (const auto& [name, value] : parameters) {
    const auto expected = shapes.find(name);
    if (expected == shapes.end()) throw Error(fmt::format("the learner has no parameter \"{}\"", name));
    if (value.shape() != expected->second) {
      throw Error(fmt::format("parameter \"{}\" has shape {}, but the learner needs {}", name,
                              autodiff::to_string(value.shape()), autodiff::to_string(expected->second)));
    }
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (!std::isfinite(value[i])) throw Error(fmt::format("parameter \"{}\" holds {}", name, value[i]));
    }
  }
}

void check_all_parameters(const Parameters& parameters, const ParameterShapes& shapes) {
  for (const auto& [name, shape] : shapes) {
    if (!parameters.contains(name)) throw Error(fmt::format("parameter \"{}\" is missing", name));
  }
  check_parameters(parameters, shapes);
}

ParameterVars read_parameters(const autodiff::Tape& tape, const ParameterShapes& shapes) {
  ParameterVars parameters;
  for (const auto& [name, shape] : shapes) parameters[name] = tape.input(name, shape);
  return parameters;
}

}  // namespace tanml::meta::detail
