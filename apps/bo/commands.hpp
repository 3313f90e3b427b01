#pragma once

#include "common/command.hpp"
#include "tanml/kernels/optimizer.hpp"

namespace tanml::apps::bo {

void add_suggest_command(Command& program);
void add_benchmark_command(Command& program);

/// --acquisition and --kappa, which both commands have.
void add_acquisition_flags(Command& command, kernels::OptimizerOptions& options);

}  // namespace tanml::apps::bo
