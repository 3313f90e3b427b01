#include "results/models.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text_table.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps {
namespace {

std::string describe_kind(const meta::Model& model, const std::string& column) {
  const meta::ColumnKind kind = model.columns().kinds.at(column);
  if (kind == meta::ColumnKind::category) {
    constexpr std::size_t most_listed = 1000;
    const std::vector<std::string> texts = model.categories(column);
    return "one of " + (texts.size() > most_listed ? meta::counted(texts.size(), "text")
                                                   : fmt::to_string(fmt::join(texts, ", ")));
  }
  return kind == meta::ColumnKind::date ? "dates" : "numbers";
}

std::string describe_columns(const meta::Model& model) {
  const meta::Columns& columns = model.columns();
  std::vector<TextRow> rows{{"task", columns.task}};
  for (const std::string& name : columns.targets)
    rows.push_back({"target", name, describe_kind(model, name)});
  for (const std::string& name : columns.features) {
    TextRow& row = rows.emplace_back(TextRow{"feature", name, describe_kind(model, name)});
    if (name == columns.weight) row.front() = "weight";
    if (name != columns.order) continue;
    row.front() = "order";
    if (columns.time_origin == meta::TimeOrigin::task) row.back() += ", counted from each task's start";
  }
  return text_table(rows, 3);
}

/// What the settings left to training.
void add_choices(const meta::TrainingSummary& summary, bool ordered, std::vector<TextRow>& rows) {
  if (ordered)
    rows.push_back({"season (--period)", summary.period ? fmt::format("{:g}", *summary.period) : "none"});
  if (summary.landmarks) rows.push_back({"landmarks used", fmt::to_string(*summary.landmarks)});
  rows.push_back({"tasks in a batch", fmt::to_string(summary.batch)});
  for (const auto& [name, parts] : meta::Settings{.without = summary.without}.entries()) {
    if (!summary.without.empty()) rows.push_back({"also trained without", parts});
  }
}

std::string describe_target(const meta::Model& model, std::size_t target) {
  std::vector<TextRow> rows{{"Learned for", model.columns().targets[target]},
                            {"training tasks", fmt::to_string(model.training_task_count(target))},
                            {"validation tasks", fmt::to_string(model.validation_tasks(target).size())}};
  if (const auto summary = model.summary(target)) {
    rows.push_back({"rows", fmt::to_string(summary->rows)});
    if (summary->covered)
      rows.push_back({"period covered", summary->covered->first + " to " + summary->covered->second});
  }
  if (const auto likelihood = model.likelihood(target)) rows.push_back({"likelihood", *likelihood});
  if (const auto summary = model.summary(target))
    add_choices(*summary, model.columns().order.has_value(), rows);
  for (const auto& [name, tensor] : model.parameters(target))
    rows.push_back({name, autodiff::to_string(tensor.shape())});
  return text_table(rows, 2);
}

std::string describe_settings(const SettingEntries& entries) {
  std::vector<TextRow> rows;
  for (const auto& [name, value] : entries) rows.push_back({name, value});
  return "Settings\n" + text_table(rows, 2);
}

}  // namespace

SettingEntries settings_used(const meta::Model& model) {
  SettingEntries entries = model.settings().entries();
  const std::optional<meta::TrainingSummary> summary = model.summary();
  for (auto& [name, value] : entries) {
    if (summary && name == "algorithm") value = summary->algorithm;
  }
  return entries;
}

std::string describe_model(const meta::ImageModel& model) {
  const char* classes = model.is_calibrated() ? "training and held-out classes" : "training classes";
  std::vector<TextRow> rows{{"channels", fmt::to_string(model.channels())},
                            {classes, fmt::to_string(model.training_classes().size())}};
  for (const auto& [name, tensor] : model.parameters())
    rows.push_back({name, autodiff::to_string(tensor.shape())});
  return fmt::format("{}\nLearned for images\n{}", describe_settings(model.settings().entries()),
                     text_table(rows, 2));
}

std::string describe_model(const meta::Model& model) {
  std::string text =
      fmt::format("Columns\n{}\n{}", describe_columns(model), describe_settings(settings_used(model)));
  for (std::size_t target = 0; target < model.columns().targets.size(); ++target)
    text += '\n' + describe_target(model, target);
  return text;
}

}  // namespace tanml::apps
