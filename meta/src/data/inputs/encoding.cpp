#include "data/inputs/encoding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "data/inputs/input_columns.hpp"
#include "data/inputs/level_effects.hpp"
#include "data/inputs/month_days.hpp"
#include "io/text.hpp"
#include "table/columns.hpp"

namespace tanml::meta::detail {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t max_one_hot = 1000;
/// With more categories, most have too few rows for a weight of their own.
constexpr std::size_t usual_one_hot = 100;

Texts new_categories(const Column& column, const Texts& known) {
  Texts unknown;
  const std::vector<double> places = places_among(column.categories, known);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (is_nan(places[i])) unknown.push_back(column.categories[i]);
  }
  return unknown;
}

Repairs repairs_of(const Encoding& encoding, const TableData& table) {
  return encoding.profile ? encoding.profile->repair(table) : Repairs{};
}

/// For each row of the table, with 0 where it is left out. Empty if all count alike.
std::vector<double> row_weights(const TableData& table, const Repairs& repairs) {
  const std::optional<std::string>& name = table.columns.weight;
  if (!name && std::ranges::count(repairs.left_out, true) == 0) return {};
  std::vector<double> weights = name ? table.column(*name).values : std::vector(table.row_count(), 1.0);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] < 0 || (is_nan(weights[row]) && table.has_target(row))) {
      throw Error(fmt::format("{}: the weight in column {} is {}, but must be 0 or more", table.place(row),
                              in_quotes(*name), weights[row] < 0 ? fmt::to_string(weights[row]) : "missing"));
    }
    if (repairs.left_out[row] || is_nan(weights[row])) weights[row] = 0;
  }
  return weights;
}

/// The weight is an input too, so one that was worked out from the target would give the answer away.
void check_weights_hide(const TableData& table, const Column& target) {
  constexpr std::size_t least_rows = 20;
  // More would show nothing new, and every rank has to hold them.
  constexpr std::size_t most_rows = 200'000;
  const std::string& name = *table.columns.weight;
  const Numbers& weights = table.column(name).values;
  const auto counts = [&](std::size_t row) { return !is_nan(target.values[row]) && weights[row] > 0; };
  std::size_t counted_rows = 0;
  for (std::size_t row = 0; row < weights.size(); ++row) counted_rows += counts(row) ? 1 : 0;
  const std::size_t stride = 1 + table.peers.total(counted_rows) / most_rows;
  std::vector<std::array<double, 2>> sample;
  for (std::size_t row = 0, seen = 0; row < weights.size(); ++row) {
    if (counts(row) && seen++ % stride == 0) sample.push_back({target.values[row], weights[row]});
  }
  sample = table.peers.joined(std::move(sample));
  const std::size_t rows = sample.size();
  std::map<double, double> by_target;
  for (const auto& [value, weight] : sample) {
    if (by_target.try_emplace(value, weight).first->second != weight) return;
  }
  Numbers sorted;
  for (const auto& [value, weight] : by_target) sorted.push_back(weight);
  const bool rises = std::ranges::is_sorted(sorted);
  const bool falls = std::ranges::is_sorted(sorted, std::greater());
  // Where no target recurs, any column is a function of it.
  const bool follows = rises != falls || (!rises && 5 * sorted.size() < rows);
  if (rows < least_rows || !follows) return;
  throw Error(
      fmt::format("{}: the weight in column {} follows from the target, and would give it away: use a weight "
                  "that is known before the target is",
                  table.source, in_quotes(name)));
}

/// Of the rows that the model will learn from, if the encoding has a profile.
double mean_of_known(const Encoding& encoding, const TableData& table, const std::vector<double>& weights,
                     const std::vector<double>& values) {
  double mean = 0;
  double count = 0;
  const auto add_task = [&](const TaskRows& task) {
    for (const std::size_t row : task.rows) {
      const double weight = encoding.profile && !table.has_target(row) ? 0
                            : weights.empty()                          ? 1
                                                                       : weights[row];
      if (weight > 0 && !is_nan(values[row])) mean += (values[row] - mean) * weight / (count += weight);
    }
  };
  table.peers.in_turn([&] { std::ranges::for_each(table.tasks, add_task); }, mean, count);
  return mean;
}

/// The table's rows, task by task.
Rows rows_by_task(const TableData& table) {
  Rows rows;
  for (const TaskRows& task : table.tasks) rows.insert(rows.end(), task.rows.begin(), task.rows.end());
  return rows;
}

void add_doubts(const Encoding& encoding, const Repairs& repairs, const Rows& rows, TaskData& data) {
  for (const auto& [name, cells] : repairs.cells) {
    std::vector<double> deviations(rows.size());
    for (const Repair& repair : cells)
      deviations[repair.row] = repair.doubt / unit_of(encoding.columns, name);
    const std::size_t input = first_input(encoding, name);
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      if (deviations[rows[row]] > 0) data.doubts[input].push_back({row, deviations[rows[row]]});
    }
  }
}

void add_effects(const TableData& table, const PhaseCallback& phase, Encoding& encoding) {
  // One effect cannot speak for several classes, so those keep an input for each category while they can.
  const auto has_many_classes = [](const Column& target) { return target.categories.size() > 2; };
  const std::size_t most =
      std::ranges::any_of(table.targets(), has_many_classes) ? max_one_hot : usual_one_hot;
  for (const std::string& name : table.columns.features) {
    const Column& column = table.column(name);
    if (column.categories.size() <= most) continue;
    std::vector<double> effects;
    for (const Column& target : table.targets()) {
      report_pass(phase);
      const Numbers own = LevelEffects::fit(column, target.values, table).of_levels;
      effects.insert(effects.end(), own.begin(), own.end());
    }
    encoding.effects[name] = Tensor({table.targets().size(), column.categories.size()}, std::move(effects));
  }
}

void add_calendar(const TableData& table, Encoding& encoding) {
  const std::vector<double> times = clock_times(encoding, table);
  encoding.harmonics = choose_harmonics(times, table);
  if (!encoding.profile) return;
  for (const Column& target : table.targets()) {
    for (const int day : choose_month_days(times, target.values, table)) {
      if (std::ranges::count(encoding.month_days, day) == 0) encoding.month_days.push_back(day);
    }
  }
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
      "Time in {} is counted {}. Cycles: {}.{}", in_quotes(*encoding.columns.order),
      encoding.columns.time_origin == TimeOrigin::task ? "from each task's start" : "by the calendar",
      names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")),
      encoding.month_days.empty() ? ""
                                  : fmt::format(" Days of the month that stand out, with -1 as the last: {}.",
                                                fmt::join(encoding.month_days, ", ")));
}

const char* describe_stand_in(const Encoding& encoding, const std::string& feature) {
  constexpr std::array stand_ins{"its mean", "the task's own mean", "the task's last value"};
  if (encoding.categories.contains(feature)) return "an average category";
  const bool profiled = encoding.profile && encoding.profile->features.contains(feature);
  return stand_ins.at(
      static_cast<std::size_t>(profiled ? encoding.profile->features.at(feature).fill : Fill::training_mean));
}

bool is_blank_ahead(const TableData& table, const Column& column) {
  return table.looks_ahead && std::ranges::any_of(table.open_rows, [&](const OpenRow& open) {
           return is_nan(column.values[open.row]) && !table.has_target(open.row);
         });
}

}  // namespace

Encoding Encoding::fit(const TableData& table, const NoteCallback& note, EncodingKind kind,
                       const PhaseCallback& phase) {
  Encoding encoding{.columns = table.columns};
  const Columns& columns = table.columns;
  const bool guarded = kind == EncodingKind::guarded;
  if (columns.weight && !guarded) throw Error("only the default recipe takes a weight column");
  const Texts names = value_columns(columns);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& [values, texts, zones] = table.cells[i];
    const bool feature = i < columns.features.size();
    const auto refuse = [&](std::string_view cause) {
      throw Error(fmt::format("{}: column {} {}", table.source, in_quotes(names[i]), cause));
    };
    if (!table.peers.any(!std::all_of(values.begin(), values.end(), is_nan)))
      refuse("has no values to learn from");
    if (!feature && columns.kinds.at(names[i]) == ColumnKind::date)
      refuse("has dates, which cannot be a target");
    if (!feature && texts.size() == 1)
      refuse(fmt::format("has only the one class {}", in_quotes(texts.front())));
    if (!guarded && texts.size() > max_one_hot) {
      refuse(
          fmt::format("has {} categories, but the limit is {} outside the default recipe; to leave it out, "
                      "name the others with --features",
                      texts.size(), max_one_hot));
    }
    if (!feature && columns.weight) check_weights_hide(table, table.cells[i]);
    if (!texts.empty()) encoding.categories[names[i]] = texts;
    bool incomplete = false;
    for (std::size_t row = 0; feature && !incomplete && row < values.size(); ++row)
      incomplete = is_nan(values[row]) && (!guarded || table.has_target(row));
    if (table.peers.any(incomplete)) encoding.incomplete.push_back(names[i]);
  }
  if (guarded) {
    encoding.profile = TableProfile::fit(table, phase);
    add_effects(table, phase, encoding);
  }
  if (table.is_dated()) {
    report_pass(phase);
    add_calendar(table, encoding);
    note(describe_dates(encoding));
  }
  report_pass(phase);
  const Repairs repairs = repairs_of(encoding, table);
  report_pass(phase);
  for (const RowNotes& notes : table.peers.total(repairs.notes)) notes.send(table.source, note);
  const std::vector<double> weights = row_weights(table, repairs);
  for (const std::vector<double>& input : unfilled_inputs(encoding, table, repairs, 0)) {
    report_pass(phase);
    encoding.fills.push_back(mean_of_known(encoding, table, weights, input));
  }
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
  for (const auto& [name, values] : effects) {
    if (!categories.contains(name) ||
        values.shape() != autodiff::Shape{columns.targets.size(), categories.at(name).size()})
      throw Error(fmt::format("the effects of column {} do not fit its categories", in_quotes(name)));
  }
  if (!profile && (columns.weight || !effects.empty() || !month_days.empty()))
    throw Error("weights, effects and days of the month need the profiles of the features");
  if (std::ranges::any_of(month_days, [&](int day) { return !columns.order || day < -31 || day > 31; }))
    throw Error("a day of the month is impossible");
  if (fills.size() != count_inputs(*this)) {
    throw Error(fmt::format("the columns make {}, but {} have fills", counted(count_inputs(*this), "input"),
                            fills.size()));
  }
}

Texts Encoding::classes(std::size_t target) const {
  const auto found = categories.find(columns.targets.at(target));
  return found == categories.end() ? Texts{} : found->second;
}

std::optional<std::size_t> Encoding::time_input() const {
  return columns.order ? std::optional(first_input(*this, *columns.order)) : std::nullopt;
}

void Encoding::check_columns(const TableData& table) const {
  if (table.columns != columns) {
    throw Error(fmt::format("{} was not made with the model's columns: use Model::columns()", table.source));
  }
}

TaskData Encoding::apply(const TableData& table, std::size_t target, const PhaseCallback& phase) const {
  check_columns(table);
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
                .weekly = harmonics[weekly_cycle] > 0,
                .dated = table.is_dated(),
                .peers = table.peers};
  for (const TaskRows& task : table.tasks) {
    data.names.push_back(task.name);
    data.offsets.push_back(data.offsets.back() + static_cast<std::uint32_t>(task.rows.size()));
  }
  const Rows rows = rows_by_task(table);
  report_pass(phase);
  const Repairs repairs = repairs_of(*this, table);
  report_pass(phase);
  for (std::vector<double>& input : unfilled_inputs(*this, table, repairs, target)) {
    report_pass(phase);
    std::replace_if(input.begin(), input.end(), is_nan, fills[data.inputs.size()]);
    data.inputs.push_back(to_input(std::exchange(input, {}), rows, data.offsets));
  }
  data.target = values_at(column.values, rows);
  if (!known.empty()) data.target = renumbered(std::move(data.target), column.categories, known);
  if (columns.order) data.time = values_at(clock_times(*this, table), rows);
  if (const std::vector<double> weights = row_weights(table, repairs); !weights.empty())
    data.weights = values_at(weights, rows);
  add_doubts(*this, repairs, rows, data);
  return data;
}

TaskData Encoding::apply_to_training(const TableData& table, std::size_t target,
                                     const PhaseCallback& phase) const {
  TaskData data = apply(table, target, phase);
  for (const auto& [name, of_levels] : effects) {
    report_pass(phase);
    const LevelEffects own = LevelEffects::fit(table.column(name), table.targets()[target].values, table);
    data.inputs[first_input(*this, name)] = to_input(own.of_rows, rows_by_task(table), data.offsets);
  }
  return data;
}

void Encoding::note_novelties(const TableData& table, const NoteCallback& note) const {
  note_novelties(novelties(table), table, note);
}

Novelties Encoding::novelties(const TableData& part) const {
  check_columns(part);
  Novelties found{repairs_of(*this, part).notes};
  for (const Column& column : part.features()) {
    found.blank.push_back(std::ranges::any_of(column.values, is_nan) ? 1 : 0);
    found.blank_ahead.push_back(is_blank_ahead(part, column) ? 1 : 0);
  }
  return found;
}

void Encoding::note_novelties(const Novelties& found, const TableData& outline,
                              const NoteCallback& note) const {
  for (const RowNotes& notes : found.repairs) notes.send(outline.source, note);
  for (std::size_t i = 0; i < columns.features.size(); ++i) {
    const std::string& name = columns.features[i];
    const Column& column = outline.features()[i];
    const Texts unknown = categories.contains(name) ? new_categories(column, categories.at(name)) : Texts{};
    if (!unknown.empty()) {
      note(fmt::format("Column {} has {}, which training did not: an average category stands in.",
                       in_quotes(name), listed(unknown)));
    }
    if (name == columns.weight) continue;
    if (found.blank_ahead[i] > 0) {
      note(fmt::format(
          "Assumed for {}, which is not known ahead: {}. To plan it, add rows with the target empty.",
          in_quotes(name), describe_stand_in(*this, name)));
    } else if (std::ranges::count(incomplete, name) == 0 && found.blank[i] > 0) {
      note(fmt::format("Column {} has missing values, which training did not: {} stands in.", in_quotes(name),
                       describe_stand_in(*this, name)));
    }
  }
}

}  // namespace tanml::meta::detail
