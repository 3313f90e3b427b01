#include "tanml/meta/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/csv/date_text.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta {
namespace {

const detail::TargetModel& target_of(const detail::ModelData& model, std::size_t target) {
  if (target < model.targets.size()) return model.targets[target];
  throw Error(fmt::format("there is no target {} in a model of {}", target, model.targets.size()));
}

}  // namespace

void detail::TargetModel::add_unnamed(const TaskData& data, std::span<const Split> tasks) {
  for (const Split& split : tasks) unnamed_tasks.push_back(hash_of_name(data.names[split.task]));
}

std::vector<bool> detail::SeenNames::among(const TaskData& data, std::span<const Split> tasks) {
  if (hashes_.empty() && !tasks.empty()) {
    hashes_ = learned_.unnamed_tasks;
    for (const auto* names : {&learned_.training_tasks, &learned_.validation_tasks}) {
      for (const std::string& name : *names) hashes_.push_back(hash_of_name(name));
    }
    std::ranges::sort(hashes_);
  }
  std::vector<bool> seen;
  for (const Split& split : tasks)
    seen.push_back(std::ranges::binary_search(hashes_, hash_of_name(data.names[split.task])));
  return seen;
}

Model::Model(detail::ModelData data) : data_(std::make_shared<const detail::ModelData>(std::move(data))) {}

const Columns& Model::columns() const { return data_->encoding.columns; }
const Settings& Model::settings() const { return data_->settings; }

std::vector<std::string> Model::categories(const std::string& column) const {
  const auto found = data_->encoding.categories.find(column);
  return found == data_->encoding.categories.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Model::likelihood(std::size_t target) const {
  const auto& ensemble = target_of(*data_, target).ensemble;
  return ensemble ? std::optional(detail::to_text(ensemble->distribution.family)) : std::nullopt;
}

const Parameters& Model::parameters(std::size_t target) const { return target_of(*data_, target).parameters; }

const std::vector<std::string>& Model::training_tasks(std::size_t target) const {
  return target_of(*data_, target).training_tasks;
}

std::size_t Model::training_task_count(std::size_t target) const {
  return training_tasks(target).size() + target_of(*data_, target).unnamed_tasks.size();
}

const std::vector<std::string>& Model::validation_tasks(std::size_t target) const {
  return target_of(*data_, target).validation_tasks;
}

std::optional<TrainingSummary> Model::summary(std::size_t target) const {
  const detail::TargetModel& learned = target_of(*data_, target);
  if (!learned.record) return std::nullopt;
  const bool dated = columns().order && columns().kinds.at(*columns().order) == ColumnKind::date;
  const auto text = [&](double time) { return dated ? detail::date_text(time) : fmt::format("{}", time); };
  TrainingSummary summary{learned.record->rows, learned.record->batch, learned.spec.algorithm,
                          learned.spec.landmarks()};
  // Without its regression and its final step, nothing is left of TANML.
  if (summary.algorithm == "tanml" && !summary.landmarks && !learned.spec.final_step)
    summary.algorithm = "none";
  if (summary.landmarks) {
    const std::size_t tasks = training_task_count(target);
    summary.landmarks = summary.landmarks == 0U ? tasks : std::min(*summary.landmarks, tasks);
  }
  if (const auto& covered = learned.record->covered)
    summary.covered = {text(covered->low), text(covered->high)};
  if (learned.ensemble && learned.ensemble->history.frame.period > 1) {
    const detail::Frame& frame = learned.ensemble->history.frame;
    summary.period = static_cast<double>(frame.period) * (dated ? 1 : frame.step);
  }
  if (settings().has(Part::warp) && !learned.spec.warp) summary.without.push_back(Part::warp);
  if (settings().has(Part::history) && (!learned.ensemble || learned.ensemble->history.readings.empty()))
    summary.without.push_back(Part::history);
  return summary;
}

}  // namespace tanml::meta
