#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/batches.hpp"
#include "io/text.hpp"
#include "learner/episodes/parameters.hpp"
#include "learner/heads/prototypes.hpp"
#include "models/format/model_file.hpp"
#include "models/job_size.hpp"
#include "models/landmarks.hpp"
#include "models/recipe.hpp"
#include "models/tables/fit/calibration.hpp"
#include "models/tables/fit/later_rows.hpp"
#include "models/tables/fit/partition.hpp"
#include "models/tables/fit/rehearsal.hpp"
#include "training/checkpoints.hpp"

namespace tanml::meta {
namespace detail {
namespace {

constexpr std::size_t most_update_slots = 256;

std::size_t grown_prototypes(std::size_t old, const UpdateOptions& update) {
  constexpr std::size_t most_added = 4;
  return old > 1 ? std::max(old, std::min(old + most_added, update.most_prototypes)) : old;
}

Settings grown(Settings settings, const UpdateOptions& update) {
  if (settings.prototypes) settings.prototypes = grown_prototypes(*settings.prototypes, update);
  return settings;
}

/// The numbers of `old`, and then more of one value, in so many rows.
Tensor lengthened(const Tensor& old, std::size_t rows, double value) {
  Tensor result = Tensor::full({rows, old.shape().at(1)}, value);
  for (std::size_t i = 0; i < old.size(); ++i) result.values<double>()[i] = old[i];
  return result;
}

/// Where training starts, and what it may change.
void start_from(const Parameters& old, const ParameterSpecs& specs, const ModelSpec& model,
                std::size_t landmarks, double new_share, TrainOptions& options) {
  const bool has_prototypes = model.prototypes > 1;
  // Else there are no descriptors to keep valid, and nothing is added that could learn.
  const bool grows = landmarks > 0 || has_prototypes;
  for (const auto& [name, spec] : specs) {
    const Tensor& value = old.at(name);
    options.initial[name] = value;
    if (spec.on_update == OnUpdate::per_landmark) {
      options.initial[name] = lengthened(value, landmarks, 0);
      // Without prototypes, the old rows must make up for the new: the paper's θ is a plain sum over them.
      options.movable[name] = lengthened(Tensor::full(value.shape(), has_prototypes ? 0 : 1), landmarks, 1);
    } else if (spec.on_update != OnUpdate::per_prototype) {
      if (grows || spec.on_update == OnUpdate::hold) options.movable[name] = Tensor::full(value.shape(), 0);
      options.uncertain.erase(name);
    }
  }
  Random random(model.seed);
  if (has_prototypes) Prototypes::grow(model.prototypes, new_share, random, options.initial, options.movable);
}

/// For a short run on the worst fitted tasks alone, which places the new prototypes. Left at random, they
/// would lose every task to some old one that is nearer, and never learn.
TrainOptions placing_prototypes(std::size_t old_prototypes, const ParameterSpecs& specs, Batches worst,
                                TrainOptions options) {
  constexpr std::size_t most_iterations = 200;
  options.iterations = std::min(options.iterations, most_iterations);
  options.batches = std::move(worst);
  for (auto& [name, mask] : options.movable) {
    if (specs.at(name).on_update != OnUpdate::per_prototype) mask = Tensor::full(mask.shape(), 0);
  }
  Prototypes::mute(old_prototypes, options.initial);
  return options;
}

/// Names and profiles the first of the new tasks, while there is room.
void remember_tasks(const TaskData& data, std::span<const Split> tasks, const RunOptions& run,
                    ModelData& model) {
  TargetModel& target = model.targets.back();
  const std::size_t room = most_named_tasks - std::min(most_named_tasks, target.training_tasks.size());
  const std::span<const Split> named = tasks.first(std::min(tasks.size(), std::max(room, most_update_slots)));
  target.add_unnamed(data, tasks.subspan(named.size()));
  add_profiles(model, model.targets.size() - 1, select_whole_tasks(data, named),
               static_cast<double>(tasks.size()) / static_cast<double>(named.size()), run);
}

/// Adds the descriptors of those of the tasks that are unlike the landmarks so far.
LandmarkPlaces add_landmarks(Adapter adapter, std::span<const Task> tasks, std::size_t most,
                             const PhaseCallback& phase, Descriptors& landmarks) {
  const Descriptors candidates = describe_tasks(adapter, tasks, phase);
  // No update more than doubles them, which leaves room for later ones.
  const std::size_t room = std::min(most - std::min(most, landmarks.size()), landmarks.size());
  LandmarkPlaces places;
  for (const std::size_t task : choose_unlike(landmarks, candidates, room)) {
    places[task] = landmarks.size();
    landmarks.push_back(candidates[task]);
  }
  return places;
}

double count_old_tasks(const TargetModel& old) {
  return static_cast<double>(old.profiles.of_tasks.shape()[0] + old.unnamed_tasks.size());
}

/// Trains the last of the model's targets, which is still the old one, on tasks in random order.
void update_learner(const ModelData& old_model, const TaskData& data, std::span<const Split> tasks,
                    const UpdateOptions& update, const RunOptions& run, Checkpoints& checkpoints,
                    ModelData& model) {
  const std::size_t number = model.targets.size() - 1;
  const TargetModel& old = old_model.targets[number];
  const DataShape shape = old.shape(data.time_input);
  ModelSpec spec = old.spec;
  spec.iterations = update.iterations.value_or(spec.iterations);
  spec.prototypes = grown_prototypes(spec.prototypes, update);
  model.settings.prototypes = grown(old_model.settings, update).prototypes;
  const std::span<const Split> sample = tasks.first(std::min(tasks.size(), most_named_tasks));

  // It refuses parameters that are not the learner's, which the rest may then rely on.
  Adapter before(make_learner(old.spec, shape), old.parameters, run.device, spec.precision);
  const ParameterSpecs specs = start_learner(make_learner(spec, shape), 1, 0).specs;
  Descriptors landmarks = landmarks_of(old.parameters, specs);
  LandmarkPlaces added;
  if (!landmarks.empty()) {
    added = add_landmarks(std::move(before), old.scaling.tasks(data, sample), update.most_landmarks,
                          run.phase, landmarks);
    run.note(fmt::format("Added {}, which makes {}.", counted(added.size(), "landmark"), landmarks.size()));
    spec.constants["landmarks"] = to_text(std::max(spec.landmarks().value_or(0), landmarks.size()));
    model.settings.landmarks = std::max(model.settings.landmarks, spec.landmarks());
  }

  TrainOptions options = make_train_options(spec, shape, run);
  options.references = as_references(landmarks);
  start_from(old.parameters, specs, spec, landmarks.size(),
             static_cast<double>(tasks.size()) / count_old_tasks(old), options);
  const auto deal = [&](std::span<const Split> some, const LandmarkPlaces& places) {
    report_phase(run.phase, {"dealing batches"});
    // One rank needs no shards, whatever the precision.
    const BatchShare share(std::min(some.size(), most_update_slots), autodiff::Precision::float32, {});
    return deal_into_batches(TasksToDeal::of(data, some), places, old.scaling, share, spec.seed);
  };
  const auto train = [&](const TrainOptions& own) {
    report_phase(run.phase, {"compiling"});
    Trainer trainer = make_if_it_fits(size_of_job(data, spec, true), run.device, [&] {
      return Trainer(make_learner(spec, shape), std::vector<Task>(landmarks.size()), {}, own);
    });
    return checkpoints.train(trainer);
  };
  if (spec.prototypes > old.spec.prototypes) {
    Batches worst = deal(worst_fitted(old_model, number, data, sample, most_update_slots, run), {});
    const Parameters placed =
        train(placing_prototypes(old.spec.prototypes, specs, std::move(worst), options));
    for (const auto& [name, own] : specs) {
      if (own.on_update == OnUpdate::per_prototype) options.initial[name] = placed.at(name);
    }
  }
  options.batches = deal(tasks, added);
  add_rehearsal(old, data.time_input, *options.batches);

  TargetModel& target = model.targets.back();
  target.spec = spec;
  target.spec.iterations = old.spec.iterations;
  target.parameters = train(options);
}

/// The tasks that the learner can learn from, halved and in random order.
std::vector<Split> lessons_of(const TargetModel& old, const TaskData& data, const LaterRows& later,
                              const NoteCallback& note) {
  // A few rows from the end of a long task would teach the head that tasks are short.
  const std::size_t least_later_rows = old.ensemble ? 8 : 2;
  const bool any_known = std::ranges::count(later.known, true) > 0;
  const auto teaches = [&](const Split& task) {
    return !later.known[task.task] || task.support.size() + task.query.size() >= least_later_rows;
  };
  const auto has_two_rows = [](const Split& task) { return task.support.size() >= 2; };
  if (any_known && std::ranges::none_of(data.all_tasks(), has_two_rows)) return {};
  // What is said of known tasks' rows has been said.
  std::vector<Split> tasks = partition_tasks(data, old.spec, 0, any_known ? RunOptions().note : note).halves;
  std::erase_if(tasks, std::not_fn(teaches));
  shuffle(tasks, old.spec.seed);
  return tasks;
}

void recalibrate(const TaskData& data, std::span<const Split> new_tasks, const LaterRows& later,
                 const TargetScreen& screen, const TargetModel& old, const RunOptions& run,
                 ModelData& model) {
  const std::size_t number = model.targets.size() - 1;
  report_phase(run.phase, {"blending"});
  const double old_tasks = count_old_tasks(old);
  const auto fresh = static_cast<double>(new_tasks.size());
  // Later rows count for as many tasks as would have had them.
  const double count =
      fresh +
      (old.record ? old_tasks * static_cast<double>(later.rows) / static_cast<double>(old.record->rows) : 0);
  // Tasks to come are likely to be like the newest, so those count for half at least, unless they are few.
  const double share = std::max(count / (count + old_tasks), 0.5 * fresh / (fresh + 5));
  const TaskData whole =
      select_whole_tasks(data, new_tasks.first(std::min(new_tasks.size(), most_named_tasks)));
  Ensemble& ensemble = model.targets[number].ensemble.value();
  EnsembleInput of_new = ensemble_input(model, number, whole, run.device);
  EnsembleInput of_known = ensemble_input(model, number, later.continued, run.device);
  of_new.phase = of_known.phase = run.phase;
  ensemble.recalibrate({of_new, whole.all_tasks(), of_known, later.splits, screen, share, old.spec.seed});
  run.note(fmt::format("Recalibrated {}: {}.", in_quotes(data.target_column), ensemble.summary()));
}

void update_target(const ModelData& old_model, TaskData data, const TargetScreen& screen,
                   const UpdateOptions& update, const RunOptions& run, Checkpoints& checkpoints,
                   ModelData& model) {
  const std::size_t number = model.targets.size();
  const TargetModel& old = old_model.targets[number];
  TargetModel& target = model.targets.emplace_back(old);
  report_pass(run.phase);
  const LaterRows later = keep_later_rows(model.encoding.columns, old, data, run.note);
  const std::vector<Split> tasks = lessons_of(old, data, later, run.note);
  if (tasks.empty() && later.rows == 0) {
    run.note(fmt::format("There is nothing new to learn of {}.", in_quotes(data.target_column)));
    return;
  }
  if (!tasks.empty()) update_learner(old_model, data, tasks, update, run, checkpoints, model);
  target.scaling.never_negative &=
      !has_negative_target(data, tasks) && !has_negative_target(later.continued, later.splits);

  std::vector<Split> new_tasks = tasks;
  std::erase_if(new_tasks, [&](const Split& task) { return later.known[task.task]; });
  if (!new_tasks.empty()) remember_tasks(data, new_tasks, run, model);
  if (target.record) target.record->add(data);
  // With no record of what was seen, known tasks can only be taken whole.
  const bool apart = old.record && old.record->covered;
  if (target.ensemble) recalibrate(data, apart ? new_tasks : tasks, later, screen, old, run, model);
  if (!tasks.empty())
    warn_of_misfit(model, number, data, std::span(tasks).first(std::min(tasks.size(), most_named_tasks)),
                   run);
}

}  // namespace
}  // namespace detail

Model Model::updated(const Table& table, const UpdateOptions& options, const RunOptions& run) const {
  using namespace detail;
  ModelData model{.encoding = data_->encoding, .settings = data_->settings};
  const Settings settings = grown(data_->settings, options);
  if (options.iterations == 0U) throw Error("iterations is 0, but must be at least 1");
  if (run.ranks.count > 1) throw Error("an update runs on one rank");
  check_limits(settings);

  report_pass(run.phase);
  if (model.encoding.profile && table.columns() == columns()) model.encoding.profile->include(table.data());
  model.encoding.note_novelties(table.data(), run.note);
  const auto checksum = [&] {
    return table_checksum(table.data()) + checksum_of(to_safetensors(*data_)) +
           fmt::format(" {} {}", options.most_landmarks, options.iterations.value_or(0));
  };
  Checkpoints checkpoints(checksum, settings, run, {});
  while (model.targets.size() < data_->targets.size()) {
    TaskData numbers = model.encoding.apply(table.data(), model.targets.size(), run.phase);
    const bool screened = data_->targets[model.targets.size()].ensemble && numbers.classes == 0;
    const TargetScreen screen =
        screened ? TargetScreen::fit(numbers, table.data(), run.note, run.phase) : TargetScreen{};
    update_target(*data_, std::move(numbers), screen, options, run, checkpoints, model);
  }
  return Model(std::move(model));
}

}  // namespace tanml::meta
