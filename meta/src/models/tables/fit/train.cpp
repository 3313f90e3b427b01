#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/batches.hpp"
#include "io/text.hpp"
#include "models/format/model_file.hpp"
#include "models/job_size.hpp"
#include "models/landmarks.hpp"
#include "models/recipe.hpp"
#include "models/tables/fit/calibration.hpp"
#include "models/tables/fit/partition.hpp"
#include "training/checkpoints.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// On the validation tasks too, since it has no other use for them.
std::optional<MixedModel> fit_mixed_model(const TaskData& data, std::span<const Split> splits) {
  constexpr std::size_t most_inputs = 200;
  if (data.classes > 0 || data.inputs.size() > most_inputs) return std::nullopt;
  std::vector<Points> tasks;
  for (const Split& split : splits) tasks.push_back(data.points(split.task, split.rows()));
  return MixedModel::fit(tasks, data.time_input);
}

/// All that training one target needs, so that the table need not be kept meanwhile.
struct Job {
  Learner learner;
  TrainOptions options;
  JobSize size;
  /// The named tasks, as a table and in halves.
  TaskData table{};
  std::vector<Task> training{};
  std::vector<Task> validation{};
  std::vector<Task> landmarks{};
  /// For the ensemble: a sample of the tasks that are not held out, with those of one row.
  TaskData sample{};
  TargetScreen screen{};
};

/// Gives the job its landmarks. `tasks` are in random order, unless all are taken.
LandmarkPlaces pick_landmarks(const TaskData& data, std::span<const Split> tasks, const TargetModel& target,
                              Job& job) {
  constexpr std::size_t most_candidates = 16'384;
  const std::optional<std::size_t> wanted = target.spec.landmarks();
  if (!wanted) return {};
  const std::size_t count = *wanted == 0 ? tasks.size() : *wanted;
  std::vector<Task> candidates =
      target.scaling.tasks(data, tasks.first(std::min(tasks.size(), std::max(count, most_candidates))));
  LandmarkPlaces places;
  for (const std::size_t task :
       choose_landmarks(job.learner, candidates, count, target.spec.seed, job.options.device)) {
    places[task] = job.landmarks.size();
    job.landmarks.push_back(std::move(candidates[task]));
  }
  return places;
}

/// The named tasks, and as large a share of those that have one known row.
TaskData ensemble_sample(const TaskData& data, std::span<const Split> named, std::size_t all_tasks) {
  std::vector<Split> sample(named.begin(), named.end());
  std::size_t count = 0;
  for (Split& task : data.all_tasks()) {
    const bool taken = task.support.size() == 1 && count++ % (all_tasks / named.size()) == 0;
    if (taken && sample.size() < 2 * most_named_tasks) sample.push_back({task.task, std::move(task.support)});
  }
  return select_whole_tasks(data, sample);
}

/// Adds the target to the model, with all that does not come from training.
Job prepare_target(const TaskData& data, const RunOptions& run, ModelData& model) {
  const Settings& settings = model.settings;
  const ModelSpec spec = resolve_for_table(settings, data);
  Partition partition = partition_tasks(data, spec, *settings.validation, run.note);
  std::vector<Split>& tasks = partition.training;
  std::optional<std::size_t> batch = batch_size(settings, tasks.size());
  if (batch) shuffle(tasks, spec.seed);
  const std::span<const Split> named =
      std::span(tasks).first(batch ? std::min(tasks.size(), most_named_tasks) : tasks.size());
  // The ranks decide nothing else, since a checkpoint must suit any number of them.
  if (!batch && full_batch_is_exact(settings) && run.ranks.count > 1) batch = tasks.size();

  TargetModel& target = model.targets.emplace_back(
      TargetModel{.spec = spec,
                  .scaling = Scaling::fit(data, named, settings.has(Part::log_inputs)),
                  .training_tasks = task_names(data, named),
                  .validation_tasks = task_names(data, partition.validation)});
  target.scaling.never_negative =
      guards_values(settings) && data.classes == 0 && !has_negative_target(data, tasks);
  target.add_unnamed(data, std::span(tasks).subspan(named.size()));
  check_model_fits_file(model);
  const JobSize size = size_of_job(data, spec, batch.has_value());
  check_fits(size);

  std::vector<Split> sample(named.begin(), named.end());
  sample.insert(sample.end(), partition.validation.begin(), partition.validation.end());
  target.mixed = fit_mixed_model(data, sample);
  target.random_effects = RandomEffects::fit(data, sample);
  target.record = {.batch = batch.value_or(tasks.size())};
  target.record->add(data);
  Job job{.learner = make_learner(spec, target.shape(data.time_input)),
          .options = make_train_options(spec, target.shape(data.time_input), run),
          .size = size,
          .table = select_whole_tasks(data, sample),
          .training = target.scaling.tasks(data, named),
          .validation = target.scaling.tasks(data, partition.validation)};
  if (spec.ensemble) job.sample = ensemble_sample(data, named, tasks.size());
  if (!batch) {
    if (run.ranks.count > 1)
      run.note("There are too few tasks to share among the ranks, unless --batch is smaller.");
    return job;
  }

  job.options.ranks = run.ranks;
  const LandmarkPlaces landmarks = pick_landmarks(data, tasks, target, job);
  job.options.batches = deal_into_batches(data, tasks, landmarks, target.scaling,
                                          {*batch, spec.precision, run.ranks}, spec.seed);
  run.note(fmt::format("Training on {} in batches of {}{}.", counted(tasks.size(), "task"), *batch,
                       job.landmarks.empty() ? "" : ", with " + counted(job.landmarks.size(), "landmark")));
  return job;
}

void add_ensemble(const Job& job, const RunOptions& run, ModelData& model) {
  constexpr std::size_t most_history_steps = 800;
  TargetModel& target = model.targets.back();
  const ModelSpec& spec = target.spec;
  std::optional<HistoryOptions> history;
  double optimism = 0;
  if (spec.history != HistoryKind::none) {
    optimism = measure_optimism(job.learner, job.training, target.parameters, job.options);
    history = {.kernel = spec.history == HistoryKind::kernel,
               .period = model.settings.period,
               .most_steps = std::min(2 * spec.iterations, most_history_steps),
               .seed = spec.seed,
               .device = run.device};
  }
  const Ensemble& ensemble = target.ensemble.emplace(
      Ensemble::fit(ensemble_input(model, model.targets.size() - 1, job.sample, run.device),
                    job.sample.all_tasks(), {job.screen, history, optimism, spec.seed}));
  run.note(fmt::format("Learned {}: {}.", in_quotes(job.sample.target_column), ensemble.summary()));
}

void train_target(const Job& job, const RunOptions& run, Checkpoints& checkpoints, ModelData& model) {
  TargetModel& target = model.targets.back();
  Trainer trainer = make_if_it_fits(job.size, [&] {
    return Trainer(job.learner, job.options.batches ? job.landmarks : job.training, job.validation,
                   job.options);
  });
  target.parameters = checkpoints.train(trainer);
  calibrate_intervals(job.learner, job.training, target.parameters, job.options.device);
  target.profiles = learn_profiles(model, model.targets.size() - 1, job.table, job.options.device);
  if (target.spec.ensemble) add_ensemble(job, run, model);
}

}  // namespace
}  // namespace detail

Model Model::train(Table table, const Settings& settings, const RunOptions& run) {
  using namespace detail;
  Settings completed = settings.completed();
  if (completed.ways) throw Error("ways and shots apply to images, not to a table");
  std::optional<Table> held(std::move(table));
  const std::size_t tasks = held->data().tasks.size();
  if (const std::optional<std::size_t> batch = batch_size(completed, tasks); batch && !settings.iterations) {
    const std::size_t one_pass = (tasks + *batch - 1) / *batch;
    completed.iterations = std::clamp(one_pass, *completed.iterations, TrainOptions::most_iterations);
  }
  if (completed.period && !held->columns().order) throw Error("period needs an order column");
  const EncodingKind kind = guards_values(completed) ? EncodingKind::guarded : EncodingKind::plain;
  ModelData model{.encoding = Encoding::fit(held->data(), run.note, kind), .settings = completed};
  Checkpoints checkpoints([&] { return table_checksum(held->data()); }, completed, run);
  for (std::size_t left = model.encoding.columns.targets.size(); left > 0; --left) {
    TargetScreen screen;
    const auto numbers = [&] {
      TaskData result = model.encoding.apply_to_training(held->data(), model.targets.size());
      if (guards_values(completed) && result.classes == 0)
        screen = TargetScreen::fit(result, held->data(), run.note);
      if (left == 1) held.reset();
      return result;
    };
    Job job = prepare_target(numbers(), run, model);
    job.screen = screen;
    train_target(job, run, checkpoints, model);
  }
  return Model(std::move(model));
}

}  // namespace tanml::meta
