#include "experiments/omniglot/image_methods.hpp"

#include <algorithm>

namespace tanml::apps::experiments {
namespace {

using namespace meta;

Fitted fit_to_pool(const Classes& pool, const Settings& settings, const Trial& trial) {
  const auto report = [&](const Progress& progress) {
    trial.report(progress.iteration, progress.iterations, {});
    return true;
  };
  const ImageModel model = ImageModel::train(pool, settings, {.device = trial.device, .progress = report});
  return {[adapter = std::make_shared<Adapter>(model.adapter(*settings.ways, trial.device))](
              std::span<const Task> tasks) { return adapter->predict(tasks); }};
}

/// All of the tasks are the landmarks, and the batches go through them in turn.
Fitted fit_to_tasks(Settings settings, Labels labels, const Trial& trial) {
  constexpr std::size_t batch = 16;
  // So few images are learned by heart in a few hundred iterations.
  constexpr std::size_t most_iterations = 500;
  const Tasks& tasks = trial.tasks.training;
  if (settings.landmarks) settings.landmarks = tasks.size();
  auto [learner, options] = make_image_training(settings, 1);
  Training training{.learner = std::move(learner), .options = std::move(options)};
  const auto number = [&](std::size_t iteration, std::size_t slot) {
    return (iteration * batch + slot) % tasks.size();
  };
  const auto draw = [&](std::size_t iteration, std::size_t slot) -> Task {
    const Task& task = tasks[number(iteration, slot)];
    if (labels == Labels::fixed) return task;
    const auto order = Random(trial.seed, 1 + iteration * batch + slot).permutation(*settings.ways);
    return {relabelled(task.support, order), relabelled(task.query, order)};
  };
  Batches& batches = training.options.batches.emplace(Batches{.draw = draw, .landmark = number});
  while (batches.slots.size() < batch)
    batches.slots.push_back(
        {batches.slots.size(), 1.0 / batch, tasks[0].support.size(), tasks[0].query.size()});
  return fit(training, {trial.tasks, std::min(*settings.iterations, most_iterations), trial.seed,
                        trial.device, trial.report});
}

}  // namespace

Points relabelled(Points points, std::span<const std::size_t> order) {
  const Tensor old = points.y;
  for (std::size_t row = 0; row < points.size(); ++row) {
    for (std::size_t label = 0; label < order.size(); ++label)
      points.y.set({row, order[label]}, old(row, label));
  }
  return points;
}

Method image_method(const std::string& name, Settings settings, std::shared_ptr<const Classes> pool,
                    Labels labels) {
  settings.ways = ImageEpisodeOptions().ways;
  settings.validation = 0;  // Only labels are scored, so every class is learned from.
  return {name, [usual = settings.completed(), pool = std::move(pool), labels](const Trial& trial) {
            Settings own = usual;
            own.iterations = std::min(*usual.iterations, trial.iterations);
            own.seed = trial.seed;
            return pool ? fit_to_pool(*pool, own, trial) : fit_to_tasks(own, labels, trial);
          }};
}

}  // namespace tanml::apps::experiments
