#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/batches.hpp"
#include "io/text.hpp"
#include "learner/episodes/parameters.hpp"
#include "learner/heads/prototypes.hpp"
#include "learner/parts.hpp"
#include "models/format/model_file.hpp"
#include "models/job_size.hpp"
#include "models/landmarks.hpp"
#include "models/learner.hpp"
#include "models/tables/fit/misfits.hpp"
#include "models/tables/fit/partition.hpp"
#include "models/tables/fit/rehearsal.hpp"
#include "models/tables/fit/table_checksum.hpp"
#include "models/tables/task_names.hpp"
#include "training/checkpoints.hpp"

namespace tanml::meta {
namespace detail {
namespace {

constexpr std::size_t most_slots = 256;
constexpr std::size_t new_prototypes = 4;

/// The descriptors of the tasks that have a ψ.
Descriptors landmarks_of(const Parameters& parameters) {
  const Descriptors all = rows_of_references(parameters);
  if (all.empty()) return {};
  Descriptors landmarks;
  for (const std::size_t task : evenly_spaced(parameters.at(numbered("psi", 0)).shape().front(), all.size()))
    landmarks.push_back(all[task]);
  return landmarks;
}

/// The numbers of `old`, and then more of one value, in so many rows.
Tensor lengthened(const Tensor& old, std::size_t rows, double value) {
  Tensor result = Tensor::full({rows, old.shape().at(1)}, value);
  for (std::size_t i = 0; i < old.size(); ++i) result.values<double>()[i] = old[i];
  return result;
}

/// Rehearsed tasks have no noise and only the curves that the model knows, so they would mislead the default
/// recipe's covariance and features.
bool learns_in_place(const std::string& name, const Settings& settings) {
  if (settings.recipe == Recipe::paper) return true;
  for (const std::size_t layer : *settings.frozen) {
    if (name == numbered("theta0", layer)) return false;
  }
  const std::string_view group = group_of(name);
  return group != "head" && group != "effects" && group != "relevance";
}

/// Where training starts, and what it may change.
void start_from(const TargetModel& old, const Settings& settings, std::size_t landmarks, double new_share,
                TrainOptions& options) {
  const bool has_prototypes = settings.prototypes > 1U;
  // Else there are no descriptors to keep valid, and nothing is added that could learn.
  const bool grows = landmarks > 0 || has_prototypes;
  for (const auto& [name, value] : old.parameters) {
    if (group_of(name) == reference_group) continue;
    options.initial[name] = value;
    if (grows || !learns_in_place(name, settings)) options.movable[name] = Tensor::full(value.shape(), 0);
    if (group_of(name) != "psi") continue;
    options.initial[name] = lengthened(value, landmarks, 0);
    // The paper's θ is a plain sum over the landmarks, so the old ψ must make up for the new.
    const bool old_ones_move = settings.recipe == Recipe::paper || !has_prototypes;
    options.movable[name] = lengthened(Tensor::full(value.shape(), old_ones_move ? 1 : 0), landmarks, 1);
  }
  if (has_prototypes) {
    Random random(*settings.seed);
    Prototypes::grow(*settings.prototypes, new_share, random, options.initial, options.movable);
  }
  std::erase_if(options.uncertain, [](const auto& group) { return group != "psi" && group != "prototypes"; });
}

/// For a short run on the worst fitted tasks alone, which places the new prototypes. Left at random, they
/// would lose every task to some old one that is nearer, and never learn.
TrainOptions placing_prototypes(std::size_t old_prototypes, Batches worst, TrainOptions options) {
  constexpr std::size_t most_iterations = 200;
  options.iterations = std::min(options.iterations, most_iterations);
  options.batches = std::move(worst);
  for (auto& [name, mask] : options.movable) {
    if (group_of(name) != "prototypes") mask = Tensor::full(mask.shape(), 0);
  }
  Prototypes::mute(old_prototypes, options.initial);
  return options;
}

void warn_of_known_names(const TargetModel& old, std::span<const Split> tasks, const NoteCallback& note) {
  const SeenTasks seen(old);
  const auto known = std::count_if(tasks.begin(), tasks.end(),
                                   [&](const Split& split) { return seen.contains(split.task); });
  if (known == 0) return;
  note(fmt::format(
      "Warning: the model knows the names of {} of the {}. If they are the same tasks, they now count twice.",
      known, counted(tasks.size(), "task")));
}

/// Names and profiles the first of the new tasks, while there is room.
void remember_tasks(const NumericTable& table, std::span<const Split> tasks, const autodiff::Device& device,
                    ModelData& model) {
  TargetModel& target = model.targets.back();
  const std::size_t room = most_named_tasks - std::min(most_named_tasks, target.training_tasks.size());
  const std::span<const Split> named = tasks.first(std::min(tasks.size(), std::max(room, most_slots)));
  for (const Split& split : tasks.subspan(named.size()))
    target.unnamed_tasks.push_back(hash_of_name(split.task));
  add_profiles(model, model.targets.size() - 1, select_tasks(table, {{named.begin(), named.end()}, {}}),
               static_cast<double>(tasks.size()) / static_cast<double>(named.size()), device);
}

/// Adds the descriptors of those of the tasks that are unlike the landmarks so far.
LandmarkPlaces add_landmarks(Adapter adapter, std::span<const Task> tasks, std::size_t most,
                             Descriptors& landmarks) {
  const Descriptors candidates = describe_tasks(adapter, tasks);
  // No update more than doubles them, which leaves room for later ones.
  const std::size_t room = std::min(most - std::min(most, landmarks.size()), landmarks.size());
  LandmarkPlaces places;
  for (const std::size_t task : choose_unlike(landmarks, candidates, room)) {
    places[task] = landmarks.size();
    landmarks.push_back(candidates[task]);
  }
  return places;
}

void update_target(const ModelData& old_model, const NumericTable& table, const UpdateOptions& update,
                   const RunOptions& run, Checkpoints& checkpoints, ModelData& model) {
  const std::size_t number = model.targets.size();
  const TargetModel& old = old_model.targets[number];
  Settings settings = model.settings;
  settings.validation = 0;
  settings.iterations = update.iterations.value_or(*settings.iterations);
  std::vector<Split> tasks = partition_tasks(table, settings, run).training;
  shuffle(tasks, *settings.seed);
  warn_of_known_names(old, tasks, run.note);
  const std::span<const Split> sample = std::span(tasks).first(std::min(tasks.size(), most_named_tasks));

  Descriptors landmarks = landmarks_of(old.parameters);
  LandmarkPlaces added;
  if (!landmarks.empty()) {
    added = add_landmarks({make_learner(old_model.settings, table, old.scaling), old.parameters, run.device,
                           *settings.precision},
                          standardised_tasks(table, sample, old.scaling), update.most_landmarks, landmarks);
    run.note(fmt::format("Added {}, which makes {}.", counted(added.size(), "landmark"), landmarks.size()));
    model.settings.landmarks = settings.landmarks = std::max(*settings.landmarks, landmarks.size());
  }

  TrainOptions options = make_table_train_options(settings, table, run);
  options.references = as_references(landmarks);
  const auto old_tasks = static_cast<double>(old.profiles.of_tasks.shape()[0] + old.unnamed_tasks.size());
  start_from(old, settings, landmarks.size(), static_cast<double>(tasks.size()) / old_tasks, options);
  const auto deal = [&](std::span<const Split> some, const LandmarkPlaces& places) {
    return deal_into_batches(table, some, places, old.scaling, {std::min(some.size(), most_slots), {}, {}},
                             *settings.seed);
  };
  const auto train = [&](const TrainOptions& own) {
    Trainer trainer = make_if_it_fits(size_of_job(table, settings, true), [&] {
      return Trainer(make_learner(settings, table, old.scaling), std::vector<Task>(landmarks.size()), {},
                     own);
    });
    return checkpoints.train(trainer);
  };
  if (const auto& old_prototypes = old_model.settings.prototypes; settings.prototypes > old_prototypes) {
    Batches worst = deal(worst_fitted(old_model, number, table, sample, most_slots, run.device), {});
    for (auto& [name, value] : train(placing_prototypes(*old_prototypes, std::move(worst), options))) {
      if (group_of(name) == "prototypes") options.initial[name] = std::move(value);
    }
  }
  options.batches = deal(tasks, added);
  add_rehearsal(old, table.time_input, *options.batches);

  TargetModel& target = model.targets.emplace_back(old);
  target.parameters = train(options);
  for (const std::size_t row : all_rows(tasks)) target.scaling.never_negative &= table.target[row] >= 0;
  remember_tasks(table, tasks, run.device, model);
  warn_of_misfit(model, number, table, sample, run);
}

}  // namespace
}  // namespace detail

Model Model::updated(const Table& table, const UpdateOptions& options, const RunOptions& run) const {
  using namespace detail;
  ModelData model{.encoding = data_->encoding, .settings = data_->settings};
  Settings& settings = model.settings;
  if (options.iterations == 0U) throw Error("iterations is 0, but must be at least 1");
  if (run.ranks.count > 1) throw Error("an update runs on one rank");
  if (settings.prototypes > 1U)
    settings.prototypes = std::max(*settings.prototypes,
                                   std::min(*settings.prototypes + new_prototypes, options.most_prototypes));
  settings = settings.completed();

  model.encoding.note_novelties(table.data(), run.note);
  const auto checksum = [&] {
    return table_checksum(table.data()) + checksum_of(to_safetensors(*data_)) +
           fmt::format(" {} {}", options.most_landmarks, options.iterations.value_or(0));
  };
  Checkpoints checkpoints(checksum, settings, run);
  while (model.targets.size() < data_->targets.size())
    update_target(*data_, model.encoding.apply(table.data(), model.targets.size()), options, run, checkpoints,
                  model);
  return Model(std::move(model));
}

}  // namespace tanml::meta
