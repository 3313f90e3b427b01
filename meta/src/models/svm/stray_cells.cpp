#include "models/svm/stray_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/inputs/input_columns.hpp"
#include "io/csv/date_text.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

/// The usual values of a column, and how far its tail may be expected to go.
struct ColumnTail {
  double median = 0;
  Range usual{};
  /// From the median.
  double longest = 0;

  static ColumnTail fit(Numbers values) {
    // As for the features of a table of tasks.
    constexpr double slack = 10;
    // On a log scale, the gap after a Pareto tail's last value is exponential, with the mean that Hill's
    // estimator gives. One real gap in 150 is 5 times that.
    constexpr double most_mean_gaps = 5;
    // No tail excuses a gap of orders of magnitude.
    constexpr double largest_gap = 100;
    std::erase_if(values, is_nan);
    ColumnTail tail{quantile_of(values, 0.5)};
    const auto distance = [&](double value) { return std::abs(value - tail.median); };
    std::ranges::sort(values, std::greater(), distance);
    // Among a handful of values, a range would take the farthest for its measure.
    if (values.size() > 2 && distance(values[2]) > 0 &&
        distance(values[0]) > largest_gap * distance(values[1]))
      values.erase(values.begin());
    tail.usual = Range::fit(values, slack, {});

    Numbers within;
    for (const double value : values) {
      if (distance(value) > 0 && !tail.stands_out(value)) within.push_back(distance(value));
    }
    if (within.empty()) return tail;
    const auto count = static_cast<std::size_t>(std::sqrt(within.size() - 1));
    Mean log_gap;
    for (std::size_t i = 0; i < count; ++i) log_gap.add(std::log(within[i] / within[count]));
    const double gap = std::min(std::exp(most_mean_gaps * log_gap.value()), largest_gap);
    tail.longest = gap * within.front();
    for (auto value = values.rbegin(); value != values.rend() && distance(*value) <= tail.longest; ++value)
      tail.longest = std::max(tail.longest, gap * distance(*value));
    return tail;
  }

  bool stands_out(double value) const { return usual.excess(value) > 0; }
  bool is_beyond(double value) const { return stands_out(value) && std::abs(value - median) > longest; }
};

std::string stray_cell_text(const TableData& table, const std::string& name, std::size_t row,
                            std::string_view others, const Range& range) {
  const auto text = [dated = table.columns.kinds.at(name) == ColumnKind::date](double value) {
    return dated ? date_text(value) : fmt::format("{:.7g}", value);
  };
  return fmt::format("{} in column {} is far outside {}, {} to {}", text(table.column(name).values[row]),
                     in_quotes(name), others, text(range.low), text(range.high));
}

/// In the table's units.
Range training_range(const SvmData& svm, const std::string& feature) {
  const std::size_t input = first_input(svm.encoding, feature);
  const double unit = unit_of(svm.encoding.columns, feature);
  const double centre = svm.centres.at(input);
  const double scale = svm.scales.at(input);
  // A constant input has a scale too, but the machine has only ever seen it at 0.
  bool varies = false;
  for (std::size_t row = 0; row < svm.machine.alpha.size() && !varies; ++row)
    varies = svm.machine.x(row, input) != 0;
  return {unit * (centre - (varies ? scale : 0)), unit * (centre + (varies ? scale : 0))};
}

}  // namespace

TableData without_mistyped_rows(TableData table, const NoteCallback& note) {
  const Rows known = table.rows_with_target();
  const std::string& target = table.columns.targets.front();
  std::map<std::string, ColumnTail> tails;
  for (const std::string& name : value_columns(table.columns)) {
    if (has_profile(table.columns, name))
      tails[name] = ColumnTail::fit(values_at(table.column(name).values, known));
  }

  RowNotes left_out;
  RowNotes kept;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    std::vector<std::string> strays;
    for (const auto& [name, tail] : tails) {
      if (tail.stands_out(table.column(name).values[row])) strays.push_back(name);
    }
    const bool has_target = table.has_target(row);
    // A slip is in one cell. A target that stands out with a feature bears it out.
    const bool borne_out = strays.size() > 1 && std::ranges::count(strays, target) > 0;
    for (const std::string& name : strays) {
      const ColumnTail& tail = tails.at(name);
      double& value = table.cells[table.place_of(name)].values[row];
      const bool mistyped = !borne_out && tail.is_beyond(value);
      if (has_target) {
        (mistyped ? left_out : kept)
            .add(table, row,
                 stray_cell_text(table, name, row, "the others", tail.usual) +
                     (mistyped ? ", and the row is left out" : ", but may be real and is kept"));
      }
      if (!mistyped) continue;
      value = tail.median;
      table.cells.back().values[row] = missing;
    }
  }
  left_out.send(table.source, note);
  kept.send(table.source, note);
  return table;
}

void note_far_cells(const SvmData& svm, const TableData& table, bool open, const NoteCallback& note) {
  // In lengths of training's range. Tables of tasks trust a feature as far.
  constexpr double trusted_excess = 1.5;
  // In deviations. The file has no range of the target, and at most 1 in 100 of training's lay beyond this.
  constexpr double target_deviations = 10;
  const Columns& columns = table.columns;
  RowNotes notes;
  const auto check = [&](const std::string& name, const Range& range, double most, std::string_view others) {
    const Numbers& values = table.column(name).values;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (table.is_open(row) != open || range.excess(values[row]) <= most) continue;
      notes.add(table, row,
                stray_cell_text(table, name, row, others, range) +
                    (open ? ", so its prediction is a guess" : ", and may sway the scores"));
    }
  };
  for (const std::string& name : columns.features) {
    if (has_profile(columns, name))
      check(name, training_range(svm, name), trusted_excess, "the values of training");
  }
  if (!svm.has_classes()) {
    const Range usual{svm.centres.back() - svm.unit(), svm.centres.back() + svm.unit()};
    check(columns.targets.front(), usual, (target_deviations - 1) / 2, "the usual values of training");
  }
  notes.send(table.source, note);
}

}  // namespace tanml::meta::detail
