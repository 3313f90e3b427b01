// Choosing the tasks that TANML regresses on.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tanml/meta/adapter.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::meta::detail {

/// Of each task, a vector for each regression.
using Descriptors = std::vector<std::vector<Tensor>>;

Descriptors describe_tasks(Adapter& adapter, std::span<const Task> tasks, const PhaseCallback& phase);
/// The rows of "reference.N" for the tasks that have a row of the parameters of landmarks.
Descriptors landmarks_of(const Parameters& parameters, const ParameterSpecs& specs);
Parameters as_references(const Descriptors& descriptors);

/// The positions of so many of the candidates, which are in random order. Most are the first, and so lie
/// where tasks are common. Each of the last quarter is the farthest from all before it, so that outlying
/// tasks have one near them.
std::vector<std::size_t> choose_landmarks(const Learner& learner, std::span<const Task> candidates,
                                          std::size_t count, std::uint64_t seed,
                                          const autodiff::Device& device, const PhaseCallback& phase = {});

/// Up to so many of the candidates, farthest first, while each is farther from every landmark than nine in
/// ten of the old landmarks are from their nearest.
std::vector<std::size_t> choose_unlike(const Descriptors& landmarks, const Descriptors& candidates,
                                       std::size_t most);

}  // namespace tanml::meta::detail
