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

void warn_of_known_names(const TargetModel& old, const TaskData& data, std::span<const Split> tasks,
                         const NoteCallback& note) {
  const auto known = std::ranges::count(old.has_seen(data, tasks), true);
  if (known == 0) return;
  note(fmt::format(
      "Warning: the model knows the names of {} of the {}. If they are the same tasks, they now count twice.",
      known, counted(tasks.size(), "task")));
}

/// Names and profiles the first of the new tasks, while there is room.
void remember_tasks(const TaskData& data, std::span<const Split> tasks, const autodiff::Device& device,
                    ModelData& model) {
  TargetModel& target = model.targets.back();
  const std::size_t room = most_named_tasks - std::min(most_named_tasks, target.training_tasks.size());
  const std::span<const Split> named = tasks.first(std::min(tasks.size(), std::max(room, most_update_slots)));
  target.add_unnamed(data, tasks.subspan(named.size()));
  add_profiles(model, model.targets.size() - 1, select_whole_tasks(data, named),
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

void update_target(const ModelData& old_model, const TaskData& data, const TargetScreen& screen,
                   const UpdateOptions& update, const RunOptions& run, Checkpoints& checkpoints,
                   ModelData& model) {
  const std::size_t number = model.targets.size();
  const TargetModel& old = old_model.targets[number];
  const DataShape shape = old.shape(data.time_input);
  ModelSpec spec = old.spec;
  spec.iterations = update.iterations.value_or(spec.iterations);
  spec.prototypes = grown_prototypes(spec.prototypes, update);
  std::vector<Split> tasks = partition_tasks(data, spec, 0, run.note).training;
  shuffle(tasks, spec.seed);
  warn_of_known_names(old, data, tasks, run.note);
  const std::span<const Split> sample = std::span(tasks).first(std::min(tasks.size(), most_named_tasks));

  // It refuses parameters that are not the learner's, which the rest may then rely on.
  Adapter before(make_learner(old.spec, shape), old.parameters, run.device, spec.precision);
  const ParameterSpecs specs = start_learner(make_learner(spec, shape), 1, 0).specs;
  Descriptors landmarks = landmarks_of(old.parameters, specs);
  LandmarkPlaces added;
  if (!landmarks.empty()) {
    added =
        add_landmarks(std::move(before), old.scaling.tasks(data, sample), update.most_landmarks, landmarks);
    run.note(fmt::format("Added {}, which makes {}.", counted(added.size(), "landmark"), landmarks.size()));
    spec.constants["landmarks"] = to_text(std::max(spec.landmarks().value_or(0), landmarks.size()));
    model.settings.landmarks = std::max(model.settings.landmarks, spec.landmarks());
  }

  TrainOptions options = make_train_options(spec, shape, run);
  options.references = as_references(landmarks);
  const auto old_tasks = static_cast<double>(old.profiles.of_tasks.shape()[0] + old.unnamed_tasks.size());
  start_from(old.parameters, specs, spec, landmarks.size(), static_cast<double>(tasks.size()) / old_tasks,
             options);
  const auto deal = [&](std::span<const Split> some, const LandmarkPlaces& places) {
    // One rank needs no shards, whatever the precision.
    const BatchShare share(std::min(some.size(), most_update_slots), autodiff::Precision::float32, {});
    return deal_into_batches(data, some, places, old.scaling, share, spec.seed);
  };
  const auto train = [&](const TrainOptions& own) {
    Trainer trainer = make_if_it_fits(size_of_job(data, spec, true), [&] {
      return Trainer(make_learner(spec, shape), std::vector<Task>(landmarks.size()), {}, own);
    });
    return checkpoints.train(trainer);
  };
  if (spec.prototypes > old.spec.prototypes) {
    Batches worst = deal(worst_fitted(old_model, number, data, sample, most_update_slots, run.device), {});
    const Parameters placed =
        train(placing_prototypes(old.spec.prototypes, specs, std::move(worst), options));
    for (const auto& [name, own] : specs) {
      if (own.on_update == OnUpdate::per_prototype) options.initial[name] = placed.at(name);
    }
  }
  options.batches = deal(tasks, added);
  add_rehearsal(old, data.time_input, *options.batches);

  TargetModel& target = model.targets.emplace_back(old);
  target.spec = spec;
  target.spec.iterations = old.spec.iterations;
  target.parameters = train(options);
  target.scaling.never_negative &= !has_negative_target(data, tasks);
  remember_tasks(data, tasks, run.device, model);
  if (target.ensemble) {
    // Tasks to come are likely to be like the newest, so those count for half at least, unless they are few.
    const auto count = static_cast<double>(tasks.size());
    const double share = std::max(count / (count + old_tasks), 0.5 * count / (count + 5));
    const TaskData whole = select_whole_tasks(data, sample);
    target.ensemble->recalibrate(ensemble_input(model, number, whole, run.device), whole.all_tasks(), screen,
                                 share, spec.seed);
    run.note(fmt::format("Recalibrated {}: {}.", in_quotes(data.target_column), target.ensemble->summary()));
  }
  warn_of_misfit(model, number, data, sample, run);
}

}  // namespace
}  // namespace detail

Model Model::updated(const Table& table, const UpdateOptions& options, const RunOptions& run) const {
  using namespace detail;
  ModelData model{.encoding = data_->encoding, .settings = data_->settings};
  Settings& settings = model.settings;
  if (options.iterations == 0U) throw Error("iterations is 0, but must be at least 1");
  if (run.ranks.count > 1) throw Error("an update runs on one rank");
  if (settings.prototypes) settings.prototypes = grown_prototypes(*settings.prototypes, options);
  check_limits(settings);

  if (model.encoding.profile && table.columns() == columns()) model.encoding.profile->include(table.data());
  model.encoding.note_novelties(table.data(), run.note);
  const auto checksum = [&] {
    return table_checksum(table.data()) + checksum_of(to_safetensors(*data_)) +
           fmt::format(" {} {}", options.most_landmarks, options.iterations.value_or(0));
  };
  Checkpoints checkpoints(checksum, settings, run);
  while (model.targets.size() < data_->targets.size()) {
    TaskData numbers = model.encoding.apply(table.data(), model.targets.size());
    const bool screened = data_->targets[model.targets.size()].ensemble && numbers.classes == 0;
    const TargetScreen screen =
        screened ? TargetScreen::fit(numbers, table.data(), run.note) : TargetScreen{};
    update_target(*data_, numbers, screen, options, run, checkpoints, model);
  }
  return Model(std::move(model));
}

}  // namespace tanml::meta
