#pragma once

#include "experiments/experiment.hpp"

namespace tanml::apps::experiments {

/// The sinusoid benchmark of Finn, Abbeel and Levine, arXiv 1703.03400, with every algorithm for regression.
ResultTable finn_table(std::size_t test_tasks);

}  // namespace tanml::apps::experiments
