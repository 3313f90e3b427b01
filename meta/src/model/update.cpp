#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/parts.hpp"
#include "episode/parameters.hpp"
#include "files/text.hpp"
#include "head/prototypes.hpp"
#include "model/batches.hpp"
#include "model/checkpoints.hpp"
#include "model/job_size.hpp"
#include "model/landmarks.hpp"
#include "model/learner.hpp"
#include "model/model_file.hpp"
#include "model/partition.hpp"
#include "model/rehearsal.hpp"
#include "model/task_names.hpp"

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

/// Where training starts, and what it may change.
void start_from(const TargetModel& old, const Settings& settings, std::size_t landmarks, double new_share,
                TrainOptions& options) {
  // With no descriptors to keep valid and no prototypes to add, everything may learn.
  const bool grows = landmarks > 0 || settings.prototypes > 1U;
  for (const auto& [name, value] : old.parameters) {
    if (group_of(name) == reference_group) continue;
    options.initial[name] = value;
    if (grows) options.movable[name] = Tensor::full(value.shape(), 0);
    if (group_of(name) != "psi") continue;
    options.initial[name] = lengthened(value, landmarks, 0);
    // The paper's θ is a plain sum over the landmarks, so the old ψ must make up for the new.
    const double old_ones_move = settings.recipe == Recipe::paper ? 1 : 0;
    options.movable[name] = lengthened(Tensor::full(value.shape(), old_ones_move), landmarks, 1);
  }
  if (settings.prototypes > 1U) {
    Random random(*settings.seed);
    Prototypes::grow(*settings.prototypes, new_share, random, options.initial, options.movable);
  }
  if (grows)
    std::erase_if(options.uncertain,
                  [](const auto& group) { return group != "psi" && group != "prototypes"; });
}

/// Names and profiles the new tasks, while there is room.
void remember_tasks(const NumericTable& table, std::span<const Split> tasks, const autodiff::Device& device,
                    ModelData& model) {
  TargetModel& target = model.targets.back();
  const std::size_t room = most_named_tasks - std::min(most_named_tasks, target.training_tasks.size());
  const std::span<const Split> named = tasks.first(std::min(tasks.size(), std::max(room, most_slots)));
  for (const Split& split : tasks.subspan(named.size()))
    target.unnamed_tasks.push_back(hash_of_name(split.task));
  add_profiles(model, model.targets.size() - 1, select_tasks(table, {{named.begin(), named.end()}, {}}),
               device);
}

void update_target(const ModelData& old_model, const NumericTable& table, const UpdateOptions& budget,
                   const RunOptions& run, Checkpoints& checkpoints, ModelData& model) {
  const TargetModel& old = old_model.targets[model.targets.size()];
  Settings settings = model.settings;
  settings.validation = 0;
  const std::vector<Split> tasks = partition_tasks(table, settings, run).training;

  Adapter adapter(make_learner(old_model.settings, table, old.scaling), old.parameters, run.device,
                  *settings.precision);
  Descriptors landmarks = landmarks_of(old.parameters);
  if (!landmarks.empty()) {
    const std::span<const Split> sample = std::span(tasks).first(std::min(tasks.size(), most_named_tasks));
    const Descriptors candidates = describe_tasks(adapter, standardised_tasks(table, sample, old.scaling));
    // No update more than doubles them, which leaves room for later ones.
    const std::size_t room = budget.landmarks - std::min(budget.landmarks, landmarks.size());
    const std::vector<std::size_t> chosen =
        choose_unlike(landmarks, candidates, std::min(room, landmarks.size()));
    for (const std::size_t i : chosen) landmarks.push_back(candidates[i]);
    run.note(fmt::format("Added {}, which makes {}.", counted(chosen.size(), "landmark"), landmarks.size()));
    model.settings.landmarks = settings.landmarks = std::max(*settings.landmarks, landmarks.size());
  }

  TrainOptions options = make_table_train_options(settings, table, run);
  options.references = as_references(landmarks);
  options.batches = deal_into_batches(table, tasks, old.scaling, {std::min(tasks.size(), most_slots), {}, {}},
                                      *settings.seed);
  add_rehearsal(old, table.time_input, *options.batches);
  const auto old_tasks = static_cast<double>(old.profiles.of_tasks.shape()[0] + old.unnamed_tasks.size());
  start_from(old, settings, landmarks.size(), static_cast<double>(tasks.size()) / old_tasks, options);
  Trainer trainer = make_if_it_fits(size_of_job(table, settings, true), [&] {
    return Trainer(make_learner(settings, table, old.scaling), std::vector<Task>(landmarks.size()), {},
                   options);
  });

  TargetModel& target = model.targets.emplace_back(old);
  target.parameters = checkpoints.train(trainer);
  for (const std::size_t row : all_rows(tasks)) target.scaling.never_negative &= table.target[row] >= 0;
  remember_tasks(table, tasks, run.device, model);
}

}  // namespace
}  // namespace detail

Model Model::updated(const Table& table, const UpdateOptions& options, const RunOptions& run) const {
  using namespace detail;
  ModelData model{.encoding = data_->encoding, .settings = data_->settings};
  Settings& settings = model.settings;
  if (options.iterations) settings.iterations = options.iterations;
  if (settings.prototypes > 1U)
    settings.prototypes =
        std::max(*settings.prototypes, std::min(*settings.prototypes + new_prototypes, options.prototypes));
  settings = settings.completed();

  model.encoding.note_novelties(table.data(), run.note);
  const auto checksum = [&] {
    return table_checksum(table.data()) + checksum_of(to_safetensors(*data_)) +
           std::to_string(options.landmarks);
  };
  Checkpoints checkpoints(checksum, settings, run);
  while (model.targets.size() < data_->targets.size())
    update_target(*data_, model.encoding.apply(table.data(), model.targets.size()), options, run, checkpoints,
                  model);
  return Model(std::move(model));
}

}  // namespace tanml::meta
