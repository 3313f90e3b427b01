#include "data/inputs/input_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "data/inputs/month_days.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"
#include "table/columns.hpp"
#include "table/reading/cell_kinds.hpp"

namespace tanml::meta::detail {
namespace {

using Inputs = std::vector<std::vector<double>>;
using Texts = std::vector<std::string>;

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

bool is_one_hot(const Encoding& encoding, const std::string& feature) {
  return encoding.categories.contains(feature) && !encoding.effects.contains(feature);
}

std::size_t width_of(const Encoding& encoding, const std::string& feature) {
  return (is_one_hot(encoding, feature) ? encoding.categories.at(feature).size() : 1) +
         (among(encoding.incomplete, feature) ? 1 : 0);
}

template <class Function>
std::vector<double> mapped(std::vector<double> values, const Function& function) {
  std::transform(values.begin(), values.end(), values.begin(), function);
  return values;
}

/// Rows with a target come first, so that a prediction does not depend on which others are asked for.
std::vector<double> since_task_start(const TableData& table, const Repairs& repairs,
                                     std::vector<double> time) {
  const auto rank = [&](std::size_t row) {
    return std::tuple(!table.has_target(row), !repairs.left_out.empty() && repairs.left_out[row], time[row]);
  };
  for (const TaskRows& task : table.tasks) {
    const auto earlier = [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); };
    const double start = time[*std::min_element(task.rows.begin(), task.rows.end(), earlier)];
    for (const std::size_t row : task.rows) time[row] -= start;
  }
  return time;
}

void add_feature_inputs(const Encoding& encoding, const TableData& table, const Repairs& repairs,
                        std::size_t feature, std::size_t target, Inputs& inputs) {
  const Columns& columns = encoding.columns;
  const std::string& name = columns.features[feature];
  const Column& column = table.features()[feature];
  std::vector<double> values = name == columns.order ? clock_times(encoding, table) : column.values;
  if (repairs.cells.contains(name)) {
    for (const Repair& repair : repairs.cells.at(name)) values[repair.row] = repair.value;
  }
  if (encoding.categories.contains(name))
    values = renumbered(std::move(values), column.categories, encoding.categories.at(name));

  if (is_one_hot(encoding, name)) {
    for (std::size_t i = 0; i < encoding.categories.at(name).size(); ++i) {
      const auto one_hot = [i](double place) {
        return is_nan(place) ? missing : place == static_cast<double>(i);
      };
      inputs.push_back(mapped(values, one_hot));
    }
  } else if (encoding.effects.contains(name)) {
    const Tensor& effects = encoding.effects.at(name);
    inputs.push_back(mapped(std::move(values), [&](double place) {
      return is_nan(place) ? 0 : effects[target * effects.shape()[1] + static_cast<std::size_t>(place)];
    }));
  } else if (name == columns.weight) {
    // The noise of a row may then follow a power of its weight.
    inputs.push_back(
        mapped(std::move(values), [](double value) { return value > 0 ? std::log(value) : missing; }));
  } else {
    if (name == columns.order && columns.time_origin == TimeOrigin::task)
      values = since_task_start(table, repairs, std::move(values));
    inputs.push_back(
        mapped(std::move(values), [unit = unit_of(columns, name)](double value) { return value / unit; }));
  }
  if (!among(encoding.incomplete, name)) return;
  std::vector<double>& blanks = inputs.emplace_back(mapped(column.values, is_nan));
  for (std::size_t row = 0; table.looks_ahead && row < blanks.size(); ++row) {
    if (blanks[row] > 0 && !table.has_target(row)) blanks[row] = missing;
  }
}

}  // namespace

std::size_t count_inputs(const Encoding& encoding) {
  const Harmonics& harmonics = encoding.harmonics;
  std::size_t count = 2 * std::reduce(harmonics.begin(), harmonics.end()) + encoding.month_days.size();
  for (const std::string& name : encoding.columns.features) count += width_of(encoding, name);
  return count;
}

std::size_t first_input(const Encoding& encoding, const std::string& name) {
  std::size_t before = 0;
  for (const std::size_t feature : features_by_name(encoding.columns)) {
    if (encoding.columns.features[feature] == name) break;
    before += width_of(encoding, encoding.columns.features[feature]);
  }
  return before;
}

double unit_of(const Columns& columns, const std::string& feature) {
  return columns.kinds.at(feature) == ColumnKind::date ? seconds_per_day : 1;
}

std::vector<double> places_among(const Texts& own, const Texts& known) {
  std::vector<double> places;
  // Each program spells truth values in its own way.
  const auto key_of = [](const std::string& text) {
    const std::string lower = lower_case(text);
    return lower == "true" ? "1" : lower == "false" ? "0" : category_key(text);
  };
  std::map<std::string, std::size_t> by_key;
  for (const std::string& text : own) {
    const auto found = std::ranges::lower_bound(known, text);
    if (found != known.end() && *found == text) {
      places.push_back(static_cast<double>(found - known.begin()));
      continue;
    }
    if (by_key.empty()) {
      for (std::size_t i = 0; i < known.size(); ++i) by_key.emplace(key_of(known[i]), i);
    }
    const auto alike = by_key.find(key_of(text));
    places.push_back(alike == by_key.end() ? missing : static_cast<double>(alike->second));
  }
  return places;
}

std::vector<double> renumbered(std::vector<double> values, const Texts& own, const Texts& known) {
  const std::vector<double> places = places_among(own, known);
  for (double& value : values) {
    if (!is_nan(value)) value = places[static_cast<std::size_t>(value)];
  }
  return values;
}

std::vector<double> clock_times(const Encoding& encoding, const TableData& table) {
  const Column& order = table.column(*encoding.columns.order);
  return encoding.profile ? order.local_times() : order.values;
}

Inputs unfilled_inputs(const Encoding& encoding, const TableData& table, const Repairs& repairs,
                       std::size_t target) {
  // As columns, as a task's points and on the device.
  constexpr double copies = 3;
  const std::size_t count = count_inputs(encoding);
  check_memory(copies * sizeof(double) * static_cast<double>(count * table.row_count()),
               fmt::format("{} of {}", counted(table.row_count(), "row"), counted(count, "input")),
               "use fewer rows, or name fewer --features: each category is an input");
  Inputs inputs;
  for (const std::size_t feature : features_by_name(encoding.columns)) {
    add_feature_inputs(encoding, table, repairs, feature, target, inputs);
  }
  if (!encoding.columns.order) return inputs;
  const std::vector<double> times = clock_times(encoding, table);
  add_cycle_inputs(times, encoding.harmonics, inputs);
  for (const int day : encoding.month_days)
    inputs.push_back(mapped(times, [day](double time) { return is_month_day(time, day); }));
  return inputs;
}

Texts Encoding::input_names() const {
  Texts names;
  for (const std::size_t feature : features_by_name(columns)) {
    const std::string& name = columns.features[feature];
    if (is_one_hot(*this, name)) {
      for (const std::string& text : categories.at(name)) names.push_back(fmt::format("{}={}", name, text));
    } else {
      names.push_back(name);
    }
    if (among(incomplete, name)) names.push_back(name + " missing");
  }
  return names;
}

}  // namespace tanml::meta::detail
