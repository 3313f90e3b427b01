#pragma once

#include <filesystem>

#include "common/cluster.hpp"
#include "common/device.hpp"
#include "experiments/runner/results.hpp"

namespace tanml::apps::experiments {

/// Fills in the cells: from the journal where it has a run, and else by running it, side by side on the
/// threads and the ranks. Only the first rank touches the journal.
void run_jobs(Results& results, const std::filesystem::path& journal, const DeviceFlags& device,
              const Cluster& cluster);

}  // namespace tanml::apps::experiments
