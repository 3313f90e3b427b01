#include "data/inputs/repairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>

#include "data/inputs/stray_times.hpp"
#include "io/csv/date_text.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

/// In lengths of training's range. A value further out is taken to be that far out.
constexpr double most_excess = 1.5;
/// One that is further still, in a task whose others are not, is taken to be mistyped.
constexpr double mistyped_excess = 5;

FeatureProfile profile_feature(const Numbers& column, std::span<const Rows> tasks, bool ordered,
                               const Peers& peers, const PhaseCallback& phase) {
  report_pass(phase);
  constexpr double slack = 10;
  Numbers values;
  Mean blanks;
  for (const Rows& rows : tasks) {
    for (const std::size_t row : rows) {
      blanks.add(std::isnan(column[row]) ? 1 : 0);
      if (!std::isnan(column[row])) values.push_back(column[row]);
    }
  }
  FeatureProfile profile{.range = Range::fit(values, slack, peers)};
  report_pass(phase);
  const auto usable = [&](double value) { return !std::isnan(value) && profile.range.excess(value) == 0; };
  std::erase_if(values, std::not_fn(usable));
  Mean mean;
  Mean squares;
  peers.in_turn(
      [&] {
        for (const double value : values) mean.add(value - profile.range.low);
      },
      mean);
  profile.mean = profile.range.low + mean.value();
  peers.in_turn(
      [&] {
        for (const double value : values) squares.add(std::pow(value - profile.mean, 2));
      },
      squares);
  profile.deviation = std::sqrt(squares.value());

  std::array<Mean, 3> errors{};  // In the order of Fill.
  const auto add_errors = [&](const Rows& rows) {
    Mean own;
    double last = 0;
    for (const std::size_t row : rows) {
      if (!usable(column[row])) continue;
      const std::array guesses{profile.mean, own.value(), last};
      for (std::size_t i = 0; i < errors.size() && own.weight > 0; ++i)
        errors[i].add(std::pow(column[row] - guesses[i], 2));
      own.add(last = column[row]);
    }
  };
  peers.in_turn([&] { std::ranges::for_each(tasks, add_errors); }, errors);
  const auto best =
      std::ranges::min_element(errors.begin(), errors.end() - (ordered ? 0 : 1), {}, &Mean::total) -
      errors.begin();
  profile.fill = static_cast<Fill>(best);
  constexpr double common = 0.05;
  profile.fill_error = peers.total(blanks).value() < common ? std::sqrt(errors[best].value()) : 0;
  return profile;
}

/// A task's plausible values of a feature, in the rows that have a target.
struct KnownValues {
  Mean all;
  /// Empty without an order.
  std::map<double, Mean> by_time;

  Repair filled(const FeatureProfile& profile, std::uint32_t row, double time) const {
    if (all.weight == 0) return {row, profile.mean, profile.deviation};
    const auto next = by_time.upper_bound(time);
    if (profile.fill != Fill::last_value || next == by_time.begin())
      return {row, profile.fill == Fill::training_mean ? profile.mean : all.value(), profile.fill_error};
    const auto& [last_time, last] = *std::prev(next);
    const double span = by_time.rbegin()->first - by_time.begin()->first;
    const double steps = span > 0 ? (time - last_time) / span * static_cast<double>(by_time.size() - 1) : 1;
    return {row, last.value(),
            std::min(profile.deviation, profile.fill_error * std::sqrt(std::max(steps, 1.0)))};
  }
};

class Repairer {
 public:
  explicit Repairer(const TableData& table) : table_(table) {
    repairs_.left_out.resize(table.row_count());
    for (const TaskRows& task : table.tasks) tasks_.push_back(table.in_time_order(task.rows));
  }

  void check_times(const std::string& name, double usual_span) {
    const Numbers& time = table_.column(name).values;
    RowNotes strays;
    RowNotes distant;
    for (const Rows& rows : tasks_) {
      Numbers known;
      for (const std::size_t row : rows) {
        if (table_.has_target(row)) known.push_back(time[row]);
      }
      const PlausibleTimes plausible(known, usual_span);
      for (const std::size_t row : rows) {
        if (plausible.contains(time[row])) continue;
        const std::string start = cell(name, row) + " is far from the rest of its task";
        if (table_.has_target(row)) {
          leave_out(row, start, strays);
        } else {
          distant.add(table_, row, start + ", so its prediction is a guess");
        }
      }
    }
    repairs_.notes.insert(repairs_.notes.end(), {strays, distant});
  }

  void check_numbers(const std::string& name, const FeatureProfile& profile) {
    const Numbers& column = table_.column(name).values;
    const auto is_plain = [&](std::size_t row) {
      return !std::isnan(column[row]) && profile.range.excess(column[row]) <= most_excess;
    };
    const Numbers* times = table_.columns.order ? &table_.column(*table_.columns.order).values : nullptr;
    RowNotes notes;
    for (const Rows& rows : tasks_) {
      if (std::ranges::all_of(rows, is_plain)) continue;
      KnownValues own;
      Mean plain;
      for (const std::size_t row : rows) {
        if (!table_.has_target(row) || std::isnan(column[row])) continue;
        plain.add(is_plain(row) ? 1 : 0);
        if (!is_plain(row)) continue;
        own.all.add(column[row]);
        if (times) own.by_time[(*times)[row]].add(column[row]);
      }
      for (const std::uint32_t row : rows) {
        if (is_plain(row)) continue;
        const bool blank = std::isnan(column[row]);
        const bool mistyped = !blank && plain.value() >= 0.5 && profile.deviation > 0 &&
                              profile.range.excess(column[row]) > mistyped_excess;
        if (mistyped && table_.has_target(row)) leave_out(row, far_outside(name, profile, row), notes);
        Repair repair = blank || mistyped ? own.filled(profile, row, times ? (*times)[row] : 0)
                                          : capped(profile, row, column[row]);
        // It may be true after all.
        if (mistyped) repair.doubt = capped(profile, row, column[row]).doubt;
        repairs_.cells[name].push_back(repair);
        if (!blank && !repairs_.left_out[row]) {
          notes.add(table_, row,
                    fmt::format("{}, and is taken as {}", far_outside(name, profile, row),
                                text_of(name, repair.value)));
        }
      }
    }
    repairs_.notes.push_back(notes);
  }

  /// A category that all of a task's known rows have is that of its other rows too.
  void check_categories(const std::string& name) {
    const Numbers& column = table_.column(name).values;
    const auto is_blank = [&](std::size_t row) { return std::isnan(column[row]); };
    for (const Rows& rows : tasks_) {
      if (std::ranges::none_of(rows, is_blank)) continue;
      Numbers known;
      for (const std::size_t row : rows) {
        if (table_.has_target(row) && !is_blank(row)) known.push_back(column[row]);
      }
      if (known.empty() || std::ranges::count(known, known[0]) < std::ssize(known)) continue;
      for (const std::uint32_t row : rows) {
        if (!table_.has_target(row) && is_blank(row)) repairs_.cells[name].push_back({row, known[0]});
      }
    }
  }

  Repairs finish() && { return std::move(repairs_); }

 private:
  static Repair capped(const FeatureProfile& profile, std::uint32_t row, double value) {
    const auto [low, high] = profile.range;
    const double taken =
        std::clamp(value, low - most_excess * (high - low), high + most_excess * (high - low));
    return {row, taken, std::min(std::abs(value - taken) + high - low, mistyped_excess * (high - low))};
  }

  void leave_out(std::size_t row, const std::string& cause, RowNotes& notes) {
    repairs_.left_out[row] = true;
    notes.add(table_, row, cause + ", and the row is left out");
  }

  std::string text_of(const std::string& name, double value) const {
    return table_.columns.kinds.at(name) == ColumnKind::date ? date_text(value)
                                                             : fmt::format("{:.7g}", value);
  }

  std::string cell(const std::string& name, std::size_t row) const {
    return fmt::format("{} in column {}", text_of(name, table_.column(name).values[row]), in_quotes(name));
  }

  std::string far_outside(const std::string& name, const FeatureProfile& profile, std::size_t row) const {
    return fmt::format("{} is far outside the values of training, {} to {}", cell(name, row),
                       text_of(name, profile.range.low), text_of(name, profile.range.high));
  }

  const TableData& table_;
  std::vector<Rows> tasks_;
  Repairs repairs_;
};

}  // namespace

bool has_profile(const Columns& columns, const std::string& feature) {
  return feature != columns.order && feature != columns.weight &&
         columns.kinds.at(feature) != ColumnKind::category;
}

TableProfile TableProfile::fit(const TableData& table, const PhaseCallback& phase) {
  const Columns& columns = table.columns;
  const std::vector<Rows> tasks = table.known_rows();
  TableProfile profile;
  for (const std::string& name : columns.features) {
    if (has_profile(columns, name))
      profile.features[name] =
          profile_feature(table.column(name).values, tasks, columns.order.has_value(), table.peers, phase);
  }
  if (columns.order) profile.span = median_span(table.column(*columns.order).values, tasks, table.peers);
  return profile;
}

void TableProfile::include(const TableData& table) {
  // A small table cannot tell its own mistyped values.
  const Repairs repairs = repair(table);
  std::vector<Rows> tasks = table.known_rows();
  for (Rows& rows : tasks) std::erase_if(rows, [&](std::size_t row) { return repairs.left_out[row]; });
  for (auto& [name, profile] : features) {
    const Numbers& column = table.column(name).values;
    const auto has_value = [&](const Rows& rows) {
      return std::ranges::any_of(rows, [&](std::size_t row) { return !std::isnan(column[row]); });
    };
    if (std::ranges::any_of(tasks, has_value))
      profile.range.include(profile_feature(column, tasks, false, {}, {}).range);
  }
}

Repairs TableProfile::repair(const TableData& table) const {
  const Columns& columns = table.columns;
  Repairer repairer(table);
  if (columns.order) repairer.check_times(*columns.order, span);
  for (const auto& [name, profile] : features) repairer.check_numbers(name, profile);
  for (const std::string& name : columns.features) {
    if (columns.kinds.at(name) == ColumnKind::category) repairer.check_categories(name);
  }
  return std::move(repairer).finish();
}

}  // namespace tanml::meta::detail
