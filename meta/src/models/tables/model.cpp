#include "tanml/meta/model.hpp"

#include <fmt/format.h>

#include <unordered_set>
#include <utility>

#include "io/sealed_file.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta {
namespace {

const detail::TargetModel& target_of(const detail::ModelData& model, std::size_t target) {
  if (target < model.targets.size()) return model.targets[target];
  throw Error(fmt::format("there is no target {} in a model of {}", target, model.targets.size()));
}

/// 52 bits, which a double holds exactly.
double hash_of_name(std::string_view name) {
  detail::Checksum checksum;
  checksum.add(name);
  return static_cast<double>(checksum.value() >> 12);
}

}  // namespace

void detail::TargetModel::add_unnamed(const TaskData& data, std::span<const Split> tasks) {
  for (const Split& split : tasks) unnamed_tasks.push_back(hash_of_name(data.names[split.task]));
}

std::vector<bool> detail::TargetModel::has_seen(const TaskData& data, std::span<const Split> tasks) const {
  std::unordered_set<double> hashes(unnamed_tasks.begin(), unnamed_tasks.end());
  for (const auto* names : {&training_tasks, &validation_tasks}) {
    for (const std::string& name : *names) hashes.insert(hash_of_name(name));
  }
  std::vector<bool> seen;
  for (const Split& split : tasks) seen.push_back(hashes.contains(hash_of_name(data.names[split.task])));
  return seen;
}

Model::Model(detail::ModelData data) : data_(std::make_shared<const detail::ModelData>(std::move(data))) {}

std::vector<Explanation> Model::explain(const Table& table, std::size_t neighbours,
                                        const RunOptions& run) const {
  data_->encoding.note_novelties(table.data(), run.note);
  std::vector<Explanation> explanations;
  for (std::size_t target = 0; target < data_->targets.size(); ++target) {
    const detail::TaskData numbers = data_->encoding.apply(table.data(), target);
    explanations.push_back(
        {numbers.target_column, detail::explain_tasks(*data_, target, numbers, neighbours, run)});
  }
  return explanations;
}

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

}  // namespace tanml::meta
