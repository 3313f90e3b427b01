#include "models/job_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/memory.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {

JobSize size_of_job(const TaskData& data, const ModelSpec& spec, bool in_batches) {
  std::size_t weights = 0;
  std::size_t inputs = data.inputs.size();
  for (const std::size_t width : spec.hidden) weights += (std::exchange(inputs, width) + 1) * width;
  weights += (inputs + 1) * data.outputs();

  // The starting values, Adam's moments, the best so far, and the copies that are saved.
  constexpr double copies = 10;
  const std::size_t tasks = data.peers.total(data.task_count());
  const bool all_pairs = spec.landmarks() == 0U;
  const std::size_t sets = 1 + (all_pairs ? tasks : std::min(spec.landmarks().value_or(0), tasks));
  const std::size_t bytes = spec.precision == autodiff::Precision::float32 ? sizeof(float) : sizeof(double);
  return {.what = fmt::format("training {} on {}", counted(weights, "weight"), counted(tasks, "task")),
          .remedy = fmt::format("use {}{} or narrower --hidden layers", all_pairs ? "--landmarks, " : "",
                                in_batches ? "a smaller --batch" : "--batch"),
          .bytes = copies * static_cast<double>(bytes * sets) * static_cast<double>(weights)};
}

void check_fits(const JobSize& job) { check_memory(job.bytes, job.what, job.remedy); }

Trainer make_if_it_fits(const JobSize& job, const autodiff::Device& device,
                        const std::function<Trainer()>& make) {
  check_fits(job);
  try {
    Trainer trainer = make();
    // An accelerator has taken a plan's working memory from its own by now. The host's is only reserved,
    // until the plan runs.
    if (device.is_accelerator()) return trainer;
    check_memory(job.bytes + static_cast<double>(trainer.plan().summary().working_bytes), job.what,
                 job.remedy);
    return trainer;
  } catch (const OutOfMemory& error) {
    throw Error(fmt::format("{}: {}: {}", job.what, error.what(), job.remedy));
  }
}

}  // namespace tanml::meta::detail
