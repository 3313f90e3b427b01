// A learner's parameters as a whole.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tanml/autodiff/plan.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta::detail {

/// The group that holds the training tasks' descriptors, which are kept but not learned.
constexpr std::string_view reference_group = "reference";
/// The group that holds how unsure training is of other parameters, which is learned but not kept.
constexpr std::string_view deviation_group = "deviation";
/// The number of iterations that are done, which only a checkpoint has.
constexpr const char* iterations_done_name = "trainer/iterations";

using ParameterShapes = std::map<std::string, autodiff::Shape>;

/// What a learner starts from, and what it needs beside that to adapt to a new task.
struct Start {
  Parameters learned;
  /// Their starting values have been moved to `learned`.
  ParameterSpecs specs;
  ParameterShapes references;
};

/// Throws if the learner lacks a part, or has nothing to adapt.
Start start_learner(const Learner& learner, std::size_t tasks, std::uint64_t seed,
                    const std::function<void(const std::string&)>& note = {});

ParameterShapes shapes_of(const Parameters& parameters);

/// Throws unless each of the parameters is one of `shapes`, has that shape and is finite.
void check_parameters(const Parameters& parameters, const ParameterShapes& shapes);

/// The same, and throws if any is missing.
void check_all_parameters(const Parameters& parameters, const ParameterShapes& shapes);

/// Inputs for the store's arrays of these names.
ParameterVars read_parameters(const autodiff::Tape& tape, const ParameterShapes& shapes);

}  // namespace tanml::meta::detail
