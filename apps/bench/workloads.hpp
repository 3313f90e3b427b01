// The workloads that scripts/peers/peer_bench.py also runs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tanml/meta/trainer.hpp"

namespace tanml::apps {

/// How long each of a measurement's blocks of repeats lasts.
constexpr double timed_block_seconds = 0.04;

struct WorkloadName {
  std::string shape;
  std::string algorithm;
};

/// Each argument is SHAPE or SHAPE:ALGORITHM. With none, it gives the 20 main workloads.
std::vector<WorkloadName> choose_workloads(const std::vector<std::string>& arguments);

struct Workload {
  meta::Learner learner;
  std::vector<meta::Task> tasks{};
  meta::TrainOptions options{};
};

Workload make_workload(const WorkloadName& name);

/// Writes raw float32 numbers: the learned parameters in order of name, then every task's support x, support
/// y, query x and query y.
void export_inputs(const meta::Parameters& parameters, const std::vector<meta::Task>& tasks,
                   const std::filesystem::path& path);

/// Prints the time that a loaded model of each algorithm takes to adapt to one new task of the `icu` shape
/// and predict it.
void time_predictions(const autodiff::Device& device, bool json);

}  // namespace tanml::apps
