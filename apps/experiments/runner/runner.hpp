#pragma once

#include "common/command.hpp"
#include "experiments/experiment.hpp"

namespace tanml::apps::experiments {

/// Gives a program the flags that every experiment has, and has it run the one that `describe` returns once
/// the command line is read.
void run_experiment(Command& program, const std::string& name, std::function<Experiment()> describe);

}  // namespace tanml::apps::experiments
