#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "data/batches.hpp"
#include "io/text.hpp"
#include "models/format/model_file.hpp"
#include "models/job_size.hpp"
#include "models/landmarks.hpp"
#include "models/learner.hpp"
#include "models/tables/fit/calibration.hpp"
#include "models/tables/fit/partition.hpp"
#include "models/tables/fit/table_checksum.hpp"
#include "models/tables/task_names.hpp"
#include "training/checkpoints.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// On the validation tasks too, since it has no other use for them.
std::optional<MixedModel> fit_mixed_model(const NumericTable& table, const Partition& partition) {
  constexpr std::size_t most_inputs = 200;
  if (table.classes > 0 || table.inputs.size() > most_inputs) return std::nullopt;
  std::vector<Points> tasks;
  for (const std::vector<Split>* splits : {&partition.training, &partition.validation}) {
    for (const Split& split : *splits) tasks.push_back(table.points(all_rows({&split, 1})));
  }
  return MixedModel::fit(tasks, table.time_input);
}

/// All that training one target needs, so that the table need not be kept meanwhile.
struct Job {
  Learner learner;
  TrainOptions options;
  JobSize size;
  /// The named tasks, as a table and in halves.
  NumericTable table{};
  std::vector<Task> training{};
  std::vector<Task> validation{};
  std::vector<Task> landmarks{};
};

/// Gives the job its landmarks. `tasks` are in random order, unless all are taken.
LandmarkPlaces add_landmarks(const NumericTable& table, std::span<const Split> tasks,
                             const Settings& settings, const Scaling& scaling, Job& job) {
  constexpr std::size_t most_candidates = 16'384;
  if (!settings.landmarks) return {};
  const std::size_t count = *settings.landmarks == 0 ? tasks.size() : *settings.landmarks;
  std::vector<Task> candidates = standardised_tasks(
      table, tasks.first(std::min(tasks.size(), std::max(count, most_candidates))), scaling);
  LandmarkPlaces places;
  for (const std::size_t task :
       choose_landmarks(job.learner, candidates, count, *settings.seed, job.options.device)) {
    places[task] = job.landmarks.size();
    job.landmarks.push_back(std::move(candidates[task]));
  }
  return places;
}

/// Adds the target to the model, with all that does not come from training.
Job prepare_target(const NumericTable& table, const RunOptions& run, ModelData& model) {
  const Settings& settings = model.settings;
  Partition partition = partition_tasks(table, settings, run);
  std::vector<Split>& tasks = partition.training;
  std::optional<std::size_t> batch = batch_size(settings, tasks.size());
  if (batch) shuffle(tasks, *settings.seed);
  const std::span<const Split> named =
      std::span(tasks).first(batch ? std::min(tasks.size(), most_named_tasks) : tasks.size());
  // The paper's objective is the same in batches, so the ranks can share even a full one. They decide nothing
  // else, since a checkpoint must suit any number of them.
  if (!batch && settings.recipe == Recipe::paper && run.ranks.count > 1) batch = tasks.size();

  TargetModel& target =
      model.targets.emplace_back(TargetModel{.scaling = Scaling::fit(table, all_rows(named), settings),
                                             .training_tasks = task_names(named),
                                             .validation_tasks = task_names(partition.validation)});
  for (const Split& split : std::span(tasks).subspan(named.size())) {
    target.unnamed_tasks.push_back(hash_of_name(split.task));
    for (const std::size_t row : all_rows({&split, 1}))
      target.scaling.never_negative &= table.target[row] >= 0;
  }
  check_model_fits_file(model);

  Job job{.learner = make_learner(settings, table, target.scaling),
          .options = make_table_train_options(settings, table, run),
          .size = size_of_job(table, settings, batch.has_value()),
          .training = standardised_tasks(table, named, target.scaling),
          .validation = standardised_tasks(table, partition.validation, target.scaling)};
  check_fits(job.size);
  const Partition sample{{named.begin(), named.end()}, partition.validation};
  job.table = select_tasks(table, sample);
  target.mixed = fit_mixed_model(table, sample);
  if (!batch) {
    if (run.ranks.count > 1)
      run.note("There are too few tasks to share among the ranks, unless --batch is smaller.");
    return job;
  }

  job.options.ranks = run.ranks;
  const LandmarkPlaces landmarks = add_landmarks(table, tasks, settings, target.scaling, job);
  job.options.batches = deal_into_batches(table, tasks, landmarks, target.scaling,
                                          {*batch, settings, run.ranks}, *settings.seed);
  run.note(fmt::format("Training on {} in batches of {}{}.", counted(tasks.size(), "task"), *batch,
                       job.landmarks.empty() ? "" : ", with " + counted(job.landmarks.size(), "landmark")));
  return job;
}

void train_target(const Job& job, Checkpoints& checkpoints, ModelData& model) {
  Trainer trainer = make_if_it_fits(job.size, [&] {
    return Trainer(job.learner, job.options.batches ? job.landmarks : job.training, job.validation,
                   job.options);
  });
  TargetModel& target = model.targets.back();
  target.parameters = checkpoints.train(trainer);
  calibrate_intervals(job.learner, job.training, target.parameters, job.options.device);
  target.profiles = learn_profiles(model, model.targets.size() - 1, job.table, job.options.device);
}

}  // namespace
}  // namespace detail

Model Model::train(Table table, const Settings& settings, const RunOptions& run) {
  using namespace detail;
  Settings completed = settings.completed();
  if (completed.ways) throw Error("ways and shots apply to images, not to a table");
  std::optional<Table> held(std::move(table));
  if (!settings.iterations)
    completed.iterations =
        std::max(*completed.iterations, iterations_of_a_pass(completed, held->data().tasks.size()));
  ModelData model{.encoding = Encoding::fit(held->data(), run.note), .settings = completed};
  Checkpoints checkpoints([&] { return table_checksum(held->data()); }, completed, run);
  for (std::size_t left = model.encoding.columns.targets.size(); left > 0; --left) {
    const auto numbers = [&] {
      NumericTable result = model.encoding.apply(held->data(), model.targets.size());
      if (left == 1) held.reset();
      return result;
    };
    const Job job = prepare_target(numbers(), run, model);
    train_target(job, checkpoints, model);
  }
  return Model(std::move(model));
}

}  // namespace tanml::meta
