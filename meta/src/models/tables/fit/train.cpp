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
#include "models/tables/fit/task_pool.hpp"
#include "table/phase.hpp"
#include "table/pieces/surveyed_file.hpp"
#include "training/checkpoints.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// The passes over the whole table that come before training.
enum class Step { fitting_columns, checking, encoding, screening, halving, sampling, recording, count };

/// Returns the callback for the work within the step.
PhaseCallback begin_step(const RunOptions& run, Step step) {
  const Phase phase{"preparing", static_cast<std::size_t>(step), static_cast<std::size_t>(Step::count)};
  report_phase(run.phase, phase);
  return within_step(run.phase, phase);
}

/// On the validation tasks too, since it has no other use for them.
std::optional<MixedModel> fit_mixed_model(const TaskData& data, std::span<const Split> splits,
                                          const PhaseCallback& phase) {
  constexpr std::size_t most_inputs = 200;
  if (data.classes > 0 || data.inputs.size() > most_inputs) return std::nullopt;
  std::vector<Points> tasks;
  for (const Split& split : splits) tasks.push_back(data.points(split.task, split.rows()));
  return MixedModel::fit(tasks, data.time_input, phase);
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
LandmarkPlaces pick_landmarks(const TaskPool& pool, TaskPool::Places tasks, const TargetModel& target,
                              const RunOptions& run, Job& job) {
  constexpr std::size_t most_candidates = 16'384;
  const std::optional<std::size_t> wanted = target.spec.landmarks();
  if (!wanted) return {};
  report_phase(run.phase, {"choosing landmarks"});
  const std::size_t count = *wanted == 0 ? tasks.size() : *wanted;
  const TaskPool::Selection chosen =
      pool.select(tasks.first(std::min(tasks.size(), std::max(count, most_candidates))));
  std::vector<Task> candidates = target.scaling.tasks(chosen.data, chosen.splits);
  LandmarkPlaces places;
  for (const std::size_t task :
       choose_landmarks(job.learner, candidates, count, target.spec.seed, run.device, run.phase)) {
    places[task] = job.landmarks.size();
    job.landmarks.push_back(std::move(candidates[task]));
  }
  return places;
}

/// Of the tasks that have one known row, as large a share as is named of the others.
TaskData single_row_sample(const TaskData& data, std::size_t named, std::size_t all_tasks) {
  std::vector<Split> own = data.all_tasks();
  std::erase_if(own, [](const Split& task) { return task.support.size() != 1; });
  for (Split& task : own) task.query.clear();
  const TaskPool singles(data, std::move(own));
  std::vector<std::size_t> sample;
  for (std::size_t i = 0; i < singles.size() && named + sample.size() < 2 * most_named_tasks;
       i += all_tasks / named)
    sample.push_back(i);
  return singles.select_whole(sample);
}

/// Adds the target to the model, with all that does not come from training.
Job prepare_target(const TaskData& data, const RunOptions& run, ModelData& model) {
  const Settings& settings = model.settings;
  const ModelSpec spec = resolve_for_table(settings, data);
  begin_step(run, Step::halving);
  Partition partition = partition_tasks(data, spec, *settings.validation, run.note);
  begin_step(run, Step::sampling);
  const TaskPool pool(data, std::move(partition.halves));
  std::vector<std::size_t>& tasks = partition.training;
  std::optional<std::size_t> batch = batch_size(settings, tasks.size());
  if (batch) shuffle(tasks, spec.seed);
  const TaskPool::Places named =
      std::span(tasks).first(batch ? std::min(tasks.size(), most_named_tasks) : tasks.size());
  // The ranks decide nothing else, since a checkpoint must suit any number of them.
  if (!batch && full_batch_is_exact(settings) && run.ranks.count > 1) batch = tasks.size();

  std::vector<std::size_t> places(named.begin(), named.end());
  places.insert(places.end(), partition.validation.begin(), partition.validation.end());
  const TaskPool::Selection sample = pool.select(places);
  const std::span<const Split> training = std::span(sample.splits).first(named.size());
  const auto first_held_out = sample.data.names.begin() + std::ssize(named);
  TargetModel& target = model.targets.emplace_back(
      TargetModel{.spec = spec,
                  .scaling = Scaling::fit(sample.data, training, settings.has(Part::log_inputs)),
                  .training_tasks = {sample.data.names.begin(), first_held_out},
                  .validation_tasks = {first_held_out, sample.data.names.end()},
                  .unnamed_tasks = pool.hashes_of_names(std::span(tasks).subspan(named.size()))});
  target.scaling.never_negative =
      guards_values(settings) && data.classes == 0 && !pool.has_negative_target(partition.validation);
  check_model_fits_file(model);
  const JobSize size = size_of_job(data, spec, batch.has_value());
  check_fits(size);

  begin_step(run, Step::recording);
  target.record = {.batch = batch.value_or(tasks.size())};
  target.record->add(data);
  Job job{.learner = make_learner(spec, target.shape(data.time_input)),
          .options = make_train_options(spec, target.shape(data.time_input), run),
          .size = size,
          .table = pool.select_whole(places),
          .training = target.scaling.tasks(sample.data, training),
          .validation = target.scaling.tasks(sample.data, std::span(sample.splits).subspan(named.size()))};
  if (spec.ensemble) {
    job.sample = pool.select_whole(named);
    append_tasks(single_row_sample(data, named.size(), tasks.size()), job.sample);
  }
  target.mixed =
      fit_mixed_model(sample.data, sample.splits, within_step(run.phase, {"fitting baselines", 0, 2}));
  target.random_effects =
      RandomEffects::fit(sample.data, sample.splits, within_step(run.phase, {"fitting baselines", 1, 2}));
  if (!batch) {
    if (run.ranks.count > 1)
      run.note("There are too few tasks to share among the ranks, unless --batch is smaller.");
    return job;
  }

  job.options.ranks = run.ranks;
  const LandmarkPlaces landmarks = pick_landmarks(pool, tasks, target, run, job);
  report_phase(run.phase, {"dealing batches"});
  job.options.batches = deal_into_batches(pool.to_deal(tasks), landmarks, target.scaling,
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
    optimism = measure_optimism(job.learner, job.training, target.parameters, job.options, run.phase);
    history = {.kernel = spec.history == HistoryKind::kernel,
               .period = model.settings.period,
               .most_steps = std::min(2 * spec.iterations, most_history_steps),
               .seed = spec.seed,
               .device = run.device};
  }
  EnsembleInput input = ensemble_input(model, model.targets.size() - 1, job.sample, run.device);
  input.phase = run.phase;
  const Ensemble& ensemble = target.ensemble.emplace(
      Ensemble::fit(input, job.sample.all_tasks(), {job.screen, history, optimism, spec.seed}));
  run.note(fmt::format("Learned {}: {}.", in_quotes(job.sample.target_column), ensemble.summary()));
}

Trainer make_trainer(const Job& job, const RunOptions& run) {
  report_phase(run.phase, {"compiling"});
  return make_if_it_fits(job.size, run.device, [&] {
    return Trainer(job.learner, job.options.batches ? job.landmarks : job.training, job.validation,
                   job.options);
  });
}

void finish_target(const Job& job, const RunOptions& run, ModelData& model) {
  TargetModel& target = model.targets.back();
  report_phase(run.phase, {"calibrating"});
  calibrate_intervals(job.learner, job.training, target.parameters, run);
  report_phase(run.phase, {"profiling tasks"});
  target.profiles = learn_profiles(model, model.targets.size() - 1, job.table, run);
  if (target.spec.ensemble) add_ensemble(job, run, model);
}

/// With the encoding, and no target yet.
ModelData start_model(const TableData& table, const Settings& settings, const RunOptions& run) {
  Settings completed = settings.completed();
  if (completed.ways) throw Error("ways and shots apply to images, not to a table");
  const std::size_t tasks = table.peers.total(table.tasks.size());
  if (const std::optional<std::size_t> batch = batch_size(completed, tasks); batch && !settings.iterations) {
    const std::size_t one_pass = (tasks + *batch - 1) / *batch;
    completed.iterations = std::clamp(one_pass, *completed.iterations, TrainOptions::most_iterations);
  }
  if (completed.period && !table.columns.order) throw Error("period needs an order column");
  const EncodingKind kind = guards_values(completed) ? EncodingKind::guarded : EncodingKind::plain;
  return {.encoding = Encoding::fit(table, run.note, kind, begin_step(run, Step::fitting_columns)),
          .settings = completed};
}

/// Lets go of the table once the last target has its numbers.
Job prepare_next_target(std::optional<Table>& table, const RunOptions& run, ModelData& model) {
  TaskData data =
      model.encoding.apply_to_training(table->data(), model.targets.size(), begin_step(run, Step::encoding));
  TargetScreen screen;
  if (guards_values(model.settings) && data.classes == 0)
    screen = TargetScreen::fit(data, table->data(), run.note, begin_step(run, Step::screening));
  if (model.targets.size() + 1 == model.encoding.columns.targets.size()) table.reset();
  Job job = prepare_target(data, run, model);
  job.screen = screen;
  return job;
}

/// `take_table` gives the whole table, or this rank's share.
ModelData train_model(const std::function<Table(const Peers&)>& take_table, const Settings& settings,
                      const RunOptions& run) {
  const Peers peers(run.ranks);
  std::optional<Table> table;
  ModelData model;
  std::optional<Checkpoints> checkpoints;
  peers.together([&] {
    table = take_table(peers);
    model = start_model(table->data(), settings, run);
    begin_step(run, Step::checking);
    checkpoints.emplace([&] { return table_checksum(table->data()); }, model.settings, run, peers);
  });
  while (table) {
    std::optional<Job> job;
    std::optional<Trainer> trainer;
    peers.together([&] { trainer = make_trainer(job.emplace(prepare_next_target(table, run, model)), run); });
    model.targets.back().parameters = checkpoints->train(*trainer);
    trainer.reset();
    peers.together([&] { finish_target(*job, run, model); });
  }
  return model;
}

}  // namespace
}  // namespace detail

Model Model::train(Table table, const Settings& settings, const RunOptions& run) {
  return Model(
      detail::train_model([&](const detail::Peers& /*peers*/) { return std::move(table); }, settings, run));
}

Model Model::train_file(const std::filesystem::path& path, const Columns& columns, const Settings& settings,
                        const RunOptions& run, const ReadOptions& read) {
  ReadOptions own = read;
  own.note = run.note;
  own.phase = run.phase;
  const auto read_own = [&](const detail::Peers& peers) {
    return detail::read_share(path, columns, own, peers);
  };
  return Model(detail::train_model(read_own, settings, run));
}

}  // namespace tanml::meta
