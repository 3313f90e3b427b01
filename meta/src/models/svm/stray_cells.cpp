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

/// How many times as far from the median as the next a real value may be. `distances` fall.
double widest_real_gap(const Numbers& distances) {
  // On a log scale, the gap after a Pareto tail's last value is exponential, with the mean that Hill's
  // estimator gives. One real gap in 150 is 5 times that.
  constexpr double most_mean_gaps = 5;
  // A design may add one dose of ten times the others, which is about 20 times as far from their median.
  constexpr double least_gap = 30;
  // No tail excuses a gap of orders of magnitude.
  constexpr double largest_gap = 100;
  if (distances.size() < 2) return largest_gap;
  const auto count = static_cast<std::size_t>(std::sqrt(distances.size() - 1));
  Mean log_gap;
  for (std::size_t i = 0; i < count; ++i) log_gap.add(std::log(distances[i] / distances[count]));
  return std::clamp(std::exp(most_mean_gaps * log_gap.value()), least_gap, largest_gap);
}

/// The usual values of a column, and how far its tail may be expected to go.
struct ColumnTail {
  double median = 0;
  Range usual{};
  /// From the median.
  double longest = 0;

  static ColumnTail fit(Numbers values, ColumnKind kind) {
    // As for the features of a table of tasks.
    constexpr double slack = 10;
    // Among so few distances, a range takes the farthest for its measure.
    constexpr std::ptrdiff_t handful = 5;
    constexpr double year = 365 * 86'400;
    std::erase_if(values, is_nan);
    ColumnTail tail{quantile_of(values, 0.5)};
    if (values.empty()) return tail;
    const auto distance = [&](double value) { return std::abs(value - tail.median); };
    std::ranges::sort(values, std::greater(), distance);

    // A column that is all but constant has no spread to measure by, so its size stands in. A date has none.
    const auto varied = std::ssize(values) - std::ranges::count(values, tail.median);
    const bool constant = varied <= handful && 2 * varied < std::ssize(values);
    const double size = kind == ColumnKind::date ? year : std::abs(tail.median);
    const double least_distance = constant ? size : 0;

    std::span<const double> rest = values;
    if (varied >= (constant ? 2 : 3) && distance(rest[0]) > slack * distance(rest[1]) &&
        distance(rest[0]) > least_distance)
      rest = rest.subspan(1);
    while (least_distance > 0 && distance(rest[0]) > slack * least_distance) rest = rest.subspan(1);
    tail.usual = Range::fit(rest, slack, {});

    Numbers within;
    for (const double value : values) {
      if (distance(value) > 0 && !tail.stands_out(value)) within.push_back(distance(value));
    }
    const double gap = widest_real_gap(within);
    // From the far end, so that the first value with company ends the search, however far out they lie.
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double limit = gap * std::max(distance(values[i]), least_distance);
      if (i > 0 && (!tail.stands_out(values[i - 1]) || distance(values[i - 1]) <= limit)) break;
      tail.longest = limit;
    }
    return tail;
  }

  bool stands_out(double value) const { return usual.excess(value) > 0; }
  bool is_beyond(double value) const { return stands_out(value) && std::abs(value - median) > longest; }
};

using ColumnTails = std::map<std::string, ColumnTail>;

/// Whether each row has a number that is beyond its column's tail, and that nothing bears out.
std::vector<bool> find_mistyped_rows(const TableData& table, const ColumnTails& tails) {
  const std::string& target = table.columns.targets.front();
  const Numbers& y = table.column(target).values;
  std::vector<bool> mistyped(table.row_count());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    std::size_t strays = 0;
    for (const auto& [name, tail] : tails) {
      const double value = table.column(name).values[row];
      if (tail.stands_out(value)) ++strays;
      if (tail.is_beyond(value)) mistyped[row] = true;
    }
    // A slip is in one cell. A target that stands out with a feature bears it out.
    if (strays > 1 && tails.contains(target) && tails.at(target).stands_out(y[row])) mistyped[row] = false;
  }

  // So do far rows that make up much of a minority class, as faults may. Cross-validation needs two rows of
  // each class, and a target of numbers counts as one class.
  constexpr std::ptrdiff_t rows_per_far_row = 5;
  constexpr std::ptrdiff_t least_rows = 2;
  const Rows known = table.rows_with_target();
  std::map<double, Rows> classes;
  for (const auto row : known) classes[tails.contains(target) ? 0 : y[row]].push_back(row);
  for (const auto& [label, rows] : classes) {
    const auto far = std::ranges::count_if(rows, [&](std::size_t row) -> bool { return mistyped[row]; });
    const bool shared =
        far > 1 && rows_per_far_row * far >= std::ssize(rows) && 2 * rows.size() < known.size();
    if (!shared && std::ssize(rows) - far >= least_rows) continue;
    for (const auto row : rows) mistyped[row] = false;
  }
  return mistyped;
}

std::string stray_cell_text(const TableData& table, const std::string& name, std::size_t row,
                            std::string_view others, const Range& range) {
  // Dates are to the millisecond, which hides the rounding of a range's ends.
  const auto text = [dated = table.columns.kinds.at(name) == ColumnKind::date](double value) {
    return dated ? date_text(std::round(value * 1e3) / 1e3) : fmt::format("{:.7g}", value);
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
  // The way to the machine's units and back rounds, and a range of no length would not forgive that.
  constexpr double rounding = 1e-14;
  const double radius = std::max(varies ? scale : 0, rounding * std::abs(centre));
  return {unit * (centre - radius), unit * (centre + radius)};
}

}  // namespace

TableData without_mistyped_rows(TableData table, const NoteCallback& note) {
  const Rows known = table.rows_with_target();
  ColumnTails tails;
  for (const std::string& name : value_columns(table.columns)) {
    if (has_profile(table.columns, name))
      tails[name] =
          ColumnTail::fit(values_at(table.column(name).values, known), table.columns.kinds.at(name));
  }
  const std::vector<bool> mistyped_rows = find_mistyped_rows(table, tails);

  RowNotes left_out;
  RowNotes kept;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const bool has_target = table.has_target(row);
    for (const auto& [name, tail] : tails) {
      double& value = table.cells[table.place_of(name)].values[row];
      if (!tail.stands_out(value)) continue;
      const bool mistyped = mistyped_rows[row] && tail.is_beyond(value);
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
