#include "data/encoding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "io/memory.hpp"
#include "io/text.hpp"
#include "table/columns.hpp"

namespace tanml::meta::detail {
namespace {

using Inputs = std::vector<std::vector<double>>;
using Texts = std::vector<std::string>;

bool is_nan(double value) { return std::isnan(value); }

bool among(const Texts& texts, const std::string& text) {
  return std::find(texts.begin(), texts.end(), text) != texts.end();
}

/// The features' places in order of name, so that the order of a file's columns does not change a model.
std::vector<std::size_t> features_by_name(const Columns& columns) {
  std::vector<std::pair<std::string, std::size_t>> keyed;
  for (const std::string& name : columns.features) keyed.emplace_back(folded(name), keyed.size());
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::size_t> places(keyed.size());
  std::transform(keyed.begin(), keyed.end(), places.begin(), [](const auto& entry) { return entry.second; });
  return places;
}

std::size_t count_inputs(const Encoding& encoding, const std::string& feature) {
  return (encoding.categories.contains(feature) ? encoding.categories.at(feature).size() : 1) +
         (among(encoding.incomplete, feature) ? 1 : 0);
}

std::size_t count_inputs(const Encoding& encoding) {
  const Harmonics& harmonics = encoding.harmonics;
  std::size_t count = 2 * std::reduce(harmonics.begin(), harmonics.end());
  for (const std::string& name : encoding.columns.features) count += count_inputs(encoding, name);
  return count;
}

/// Each row's place among the known categories, or NaN.
std::vector<double> renumbered(const Column& column, const Texts& known) {
  std::vector<double> places;
  for (const std::string& text : column.categories) {
    const auto found = std::lower_bound(known.begin(), known.end(), text);
    places.push_back(found != known.end() && *found == text ? static_cast<double>(found - known.begin())
                                                            : missing);
  }
  std::vector<double> values = column.values;
  for (double& value : values) {
    if (!is_nan(value)) value = places[static_cast<std::size_t>(value)];
  }
  return values;
}

Texts new_categories(const Column& column, const Texts& known) {
  Texts unknown;
  std::set_difference(column.categories.begin(), column.categories.end(), known.begin(), known.end(),
                      std::back_inserter(unknown));
  return unknown;
}

template <class Function>
std::vector<double> mapped(std::vector<double> values, const Function& function) {
  std::transform(values.begin(), values.end(), values.begin(), function);
  return values;
}

/// Rows with a target come first, so that a prediction does not depend on which others are asked for.
std::vector<double> since_task_start(const TableData& table, std::vector<double> time) {
  const auto rank = [&](std::size_t row) {
    const auto has_value = [row](const Column& target) { return !is_nan(target.values[row]); };
    return std::pair(std::none_of(table.targets().begin(), table.targets().end(), has_value), time[row]);
  };
  for (const TaskRows& task : table.tasks) {
    const auto earlier = [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); };
    const double start = time[*std::min_element(task.rows.begin(), task.rows.end(), earlier)];
    for (const std::size_t row : task.rows) time[row] -= start;
  }
  return time;
}

void add_feature_inputs(const Encoding& encoding, const TableData& table, std::size_t feature,
                        Inputs& inputs) {
  const Columns& columns = encoding.columns;
  const std::string& name = columns.features[feature];
  const Column& column = table.features()[feature];
  const ColumnKind kind = columns.kinds.at(name);
  if (kind == ColumnKind::category) {
    const Texts& known = encoding.categories.at(name);
    const std::vector<double> places = renumbered(column, known);
    for (std::size_t i = 0; i < known.size(); ++i) {
      const auto one_hot = [i](double place) {
        return is_nan(place) ? missing : place == static_cast<double>(i);
      };
      inputs.push_back(mapped(places, one_hot));
    }
  } else {
    const bool relative = name == columns.order && columns.time_origin == TimeOrigin::task;
    const double unit = kind == ColumnKind::date ? seconds_per_day : 1;
    inputs.push_back(mapped(relative ? since_task_start(table, column.values) : column.values,
                            [unit](double value) { return value / unit; }));
  }
  if (among(encoding.incomplete, name)) inputs.push_back(mapped(column.values, is_nan));
}

/// With NaN for what is not known.
Inputs unfilled_inputs(const Encoding& encoding, const TableData& table) {
  // As columns, as a task's points and on the device.
  constexpr double copies = 3;
  const std::size_t count = count_inputs(encoding);
  check_memory(copies * sizeof(double) * static_cast<double>(count * table.row_count()),
               fmt::format("{} of {}", counted(table.row_count(), "row"), counted(count, "input")),
               "use fewer rows, or name fewer --features: each category is an input");
  Inputs inputs;
  for (const std::size_t feature : features_by_name(encoding.columns)) {
    add_feature_inputs(encoding, table, feature, inputs);
  }
  if (encoding.columns.order)
    add_cycle_inputs(table.column(*encoding.columns.order).values, encoding.harmonics, inputs);
  return inputs;
}

double mean_of_known(const std::vector<double>& values) {
  double mean = 0;
  double count = 0;
  for (const double value : values) {
    if (!is_nan(value)) mean += (value - mean) / ++count;
  }
  return mean;
}

/// From a column in the table's order. `rows` has each task's in turn.
TaskData::Input to_input(const std::vector<double>& column, const Rows& rows, const Rows& offsets) {
  Rows firsts;
  for (std::size_t task = 0; task + 1 < offsets.size(); ++task) {
    const std::uint32_t first = firsts.emplace_back(rows[offsets[task]]);
    for (std::size_t i = offsets[task]; i < offsets[task + 1]; ++i) {
      if (column[rows[i]] != column[first]) return {.values = values_at(column, rows)};
    }
  }
  return {.values = values_at(column, firsts), .per_task = true};
}

std::string describe_dates(const Encoding& encoding) {
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    if (encoding.harmonics[i] > 0) names.emplace_back(cycles[i].name);
  }
  return fmt::format(
      "Time in {} is counted {}. Cycles: {}.", in_quotes(*encoding.columns.order),
      encoding.columns.time_origin == TimeOrigin::task ? "from each task's start" : "by the calendar",
      names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace

Encoding Encoding::fit(const TableData& table, const NoteCallback& note) {
  Encoding encoding{.columns = table.columns};
  const Columns& columns = table.columns;
  const Texts names = value_columns(columns);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& [values, texts] = table.cells[i];
    const bool feature = i < columns.features.size();
    const auto refuse = [&](std::string_view cause) {
      throw Error(fmt::format("{}: column {} {}", table.source, in_quotes(names[i]), cause));
    };
    if (std::all_of(values.begin(), values.end(), is_nan)) refuse("has no values to learn from");
    if (!feature && columns.kinds.at(names[i]) == ColumnKind::date)
      refuse("has dates, which cannot be a target");
    if (!feature && texts.size() == 1)
      refuse(fmt::format("has only the one class {}", in_quotes(texts.front())));
    if (!texts.empty()) encoding.categories[names[i]] = texts;
    if (feature && std::any_of(values.begin(), values.end(), is_nan)) encoding.incomplete.push_back(names[i]);
  }
  if (columns.order && columns.kinds.at(*columns.order) == ColumnKind::date) {
    encoding.harmonics = choose_harmonics(table.column(*columns.order).values, table.tasks);
    note(describe_dates(encoding));
  }
  for (const std::vector<double>& input : unfilled_inputs(encoding, table))
    encoding.fills.push_back(mean_of_known(input));
  return encoding;
}

void Encoding::check() const {
  for (const auto& [name, kind] : columns.kinds) {
    const Texts texts = categories.contains(name) ? categories.at(name) : Texts{};
    const bool sorted = std::adjacent_find(texts.begin(), texts.end(), std::greater_equal()) == texts.end();
    if (sorted && texts.empty() == (kind != ColumnKind::category)) continue;
    throw Error(fmt::format("the categories of column {} are absent or out of order", in_quotes(name)));
  }
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    if (harmonics[i] <= (columns.order ? cycles[i].most_harmonics : 0)) continue;
    throw Error(
        fmt::format("the {} cycle cannot have {}", cycles[i].name, counted(harmonics[i], "harmonic")));
  }
  if (fills.size() != count_inputs(*this)) {
    throw Error(fmt::format("the columns make {}, but {} have fills", counted(count_inputs(*this), "input"),
                            fills.size()));
  }
}

Texts Encoding::input_names() const {
  Texts names;
  for (const std::size_t feature : features_by_name(columns)) {
    const std::string& name = columns.features[feature];
    if (categories.contains(name)) {
      for (const std::string& text : categories.at(name)) names.push_back(fmt::format("{}={}", name, text));
    } else {
      names.push_back(name);
    }
    if (among(incomplete, name)) names.push_back(name + " missing");
  }
  return names;
}

Texts Encoding::classes(std::size_t target) const {
  const auto found = categories.find(columns.targets.at(target));
  return found == categories.end() ? Texts{} : found->second;
}

std::optional<std::size_t> Encoding::time_input() const {
  std::size_t before = 0;
  for (const std::size_t feature : features_by_name(columns)) {
    if (columns.features[feature] == columns.order) return before;
    before += count_inputs(*this, columns.features[feature]);
  }
  return std::nullopt;
}

TaskData Encoding::apply(const TableData& table, std::size_t target) const {
  if (table.columns != columns) {
    throw Error(fmt::format("{} was not made with the model's columns: use Model::columns()", table.source));
  }
  const Column& column = table.targets()[target];
  const Texts known = classes(target);
  if (const Texts unknown = new_categories(column, known); !unknown.empty()) {
    throw Error(fmt::format("{}: column {} has {}, but the model's classes are {}", table.source,
                            in_quotes(columns.targets[target]), listed(unknown), listed(known)));
  }
  TaskData data{.source = table.source,
                .task_column = columns.task,
                .target_column = columns.targets[target],
                .classes = known.size(),
                .time_input = time_input(),
                .weekly = harmonics[weekly_cycle] > 0};
  Rows rows;
  for (const TaskRows& task : table.tasks) {
    rows.insert(rows.end(), task.rows.begin(), task.rows.end());
    data.names.push_back(task.name);
    data.offsets.push_back(static_cast<std::uint32_t>(rows.size()));
  }
  for (std::vector<double>& input : unfilled_inputs(*this, table)) {
    std::replace_if(input.begin(), input.end(), is_nan, fills[data.inputs.size()]);
    data.inputs.push_back(to_input(std::exchange(input, {}), rows, data.offsets));
  }
  data.target = known.empty() ? values_at(column.values, rows) : values_at(renumbered(column, known), rows);
  if (columns.order) data.time = values_at(table.column(*columns.order).values, rows);
  return data;
}

void Encoding::note_novelties(const TableData& table, const NoteCallback& note) const {
  if (table.columns != columns) return;
  for (std::size_t i = 0; i < columns.features.size(); ++i) {
    const std::string& name = columns.features[i];
    const Column& column = table.features()[i];
    const Texts unknown = categories.contains(name) ? new_categories(column, categories.at(name)) : Texts{};
    if (!unknown.empty()) {
      note(fmt::format("Column {} has {}, which training did not: an average category stands in.",
                       in_quotes(name), listed(unknown)));
    }
    if (!among(incomplete, name) && std::any_of(column.values.begin(), column.values.end(), is_nan)) {
      note(fmt::format("Column {} has missing values, which training did not: its mean stands in.",
                       in_quotes(name)));
    }
  }
}

}  // namespace tanml::meta::detail
