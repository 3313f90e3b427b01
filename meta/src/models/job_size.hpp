#pragma once

#include <functional>
#include <string>

#include "data/task_data.hpp"
#include "models/spec.hpp"

namespace tanml::meta::detail {

struct JobSize {
  /// For example "training 97 weights on 100 tasks".
  std::string what;
  /// How to need less.
  std::string remedy;
  /// What it needs beside its plans.
  double bytes = 0;
};

JobSize size_of_job(const TaskData& data, const ModelSpec& spec, bool in_batches);

/// Throws, with the size and the remedy, if that alone is more memory than there is.
void check_fits(const JobSize& job);

/// Returns what `make` does, unless that would not fit in memory: then it throws, before any iteration has
/// run.
Trainer make_if_it_fits(const JobSize& job, const autodiff::Device& device,
                        const std::function<Trainer()>& make);

}  // namespace tanml::meta::detail
