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
Fitted fit_to_tasks(Settings settings, const Trial& trial) {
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
  Batches& batches = training.options.batches.emplace(
      Batches{.draw = [&](std::size_t iteration, std::size_t slot) { return tasks[number(iteration, slot)]; },
              .landmark = number});
  while (batches.slots.size() < batch)
    batches.slots.push_back(
        {batches.slots.size(), 1.0 / batch, tasks[0].support.size(), tasks[0].query.size()});
  return fit(training, {trial.tasks, std::min(*settings.iterations, most_iterations), trial.seed,
                        trial.device, trial.report});
}

}  // namespace

Method image_method(const std::string& name, Settings settings, std::shared_ptr<const Classes> pool) {
  settings.ways = ImageEpisodeOptions().ways;
  return {name, [usual = settings.completed(), pool = std::move(pool)](const Trial& trial) {
            Settings own = usual;
            own.iterations = std::min(*usual.iterations, trial.iterations);
            own.seed = trial.seed;
            return pool ? fit_to_pool(*pool, own, trial) : fit_to_tasks(own, trial);
          }};
}

}  // namespace tanml::apps::experiments
