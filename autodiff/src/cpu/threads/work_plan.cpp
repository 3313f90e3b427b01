#include "cpu/threads/work_plan.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tanml::autodiff::detail::cpu {

WorkPlan share_out(const std::vector<Routine>& routines, std::size_t workers, double sharing_cycles,
                   bool evicts) {
  constexpr double claim_cycles = 100'000;
  WorkPlan plan;
  for (auto routine = routines.begin(); routine != routines.end();) {
    Phase queues(workers);
    Queue in_order;
    std::vector<double> loads(workers);
    const auto end = std::find_if(routine, routines.end(),
                                  [&](const Routine& next) { return next.phase != routine->phase; });
    // Tasks of unequal size come in several small groups, which would all start with the first worker.
    const auto is_small_group = [&](const Routine& own) {
      return own.steps.back().tasks > 0 && own.tiles == own.parts && own.tiles < 4 * workers;
    };
    const bool several_groups = std::count_if(routine, end, is_small_group) > 1;
    for (; routine != end; ++routine) {
      for (std::size_t tile = 0; tile < routine->tiles; ++tile) {
        // A tile goes to the same worker in every stage, whose cache then holds its data. So does a routine
        // that is not divided.
        std::size_t worker =
            routine->parts == 1 ? 0 : (2 * (routine->first_part + tile) + 1) * workers / (2 * routine->parts);
        if (several_groups && is_small_group(*routine))
          worker = static_cast<std::size_t>(std::min_element(loads.begin(), loads.end()) - loads.begin());
        const Job job{
            .preparations = std::span(routine->preparations).subspan(evicts ? 0 : routine->evictions),
            .steps = routine->steps,
            .tile = routine->first_tile + tile};
        queues[worker].jobs.push_back(in_order.jobs.emplace_back(job));
        loads[worker] += routine->cycles;
      }
    }
    for (std::size_t worker = 0; worker < workers; ++worker) {
      const auto claims = static_cast<std::size_t>(1 + loads[worker] / claim_cycles);
      queues[worker].claim = divide_up(queues[worker].jobs.size(), claims);
    }
    const double saved =
        std::accumulate(loads.begin(), loads.end(), 0.0) - *std::max_element(loads.begin(), loads.end());
    plan.phases.push_back(saved > sharing_cycles ? std::move(queues) : Phase{std::move(in_order)});
    if (saved > sharing_cycles) plan.cycles_saved += saved;
  }
  if (plan.cycles_saved > 0) return plan;
  for (Phase& phase : plan.phases) {
    for (Job& job : phase.front().jobs) job.preparations = {};
  }
  return plan;
}

}  // namespace tanml::autodiff::detail::cpu
