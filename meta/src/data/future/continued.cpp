// A table with rows for the steps to come.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "data/future/feature_rules.hpp"
#include "data/future/pace.hpp"
#include "data/inputs/stray_times.hpp"
#include "io/csv/calendar.hpp"
#include "io/memory.hpp"
#include "io/text.hpp"
#include "table/phase.hpp"
#include "table/table_builder.hpp"

namespace tanml::meta {
namespace detail {
namespace {

void check_size(const TableData& table, std::size_t horizon) {
  const std::size_t rows = horizon * table.tasks.size();
  const std::string job = fmt::format("a horizon of {} for {}", horizon, counted(table.tasks.size(), "task"));
  if (rows + table.row_count() > max_rows)
    throw Error(fmt::format("{} makes more than {} rows", job, max_rows));
  // A row's text, its inputs, and what each predictor says of it.
  const std::size_t row_bytes = 600 + 50 * table.cells.size();
  check_memory(static_cast<double>(rows * row_bytes), job,
               "use a shorter --horizon, or fewer tasks at a time");
}

class Continuer {
 public:
  Continuer(const TableData& table, std::size_t horizon, const PhaseCallback& phase)
      : table_(table),
        horizon_(horizon),
        order_(table.place_of(*table.columns.order)),
        times_(table.cells[order_].local_times()),
        known_(plausible_rows(table)),
        rules_(table, known_),
        usual_(usual_pace()),
        builder_(table),
        assumed_(table.columns.features.size()) {
    for (std::size_t task = 0, rows = piece_rows; task < known_.size(); ++task) {
      if (rows >= piece_rows) {
        report_phase(phase, {"continuing", task, known_.size()});
        rows = 0;
      }
      add_task(table.tasks[task], known_[task]);
      rows += known_[task].size() + horizon;
    }
  }

  TableData finish(const NoteCallback& note) && {
    note(describe_paces());
    if (ends_.size() > 1) note("The tasks end at different times, and each goes on from its own end.");
    if (left_out_ > 0) {
      note(fmt::format("Left out {} without a target outside the horizon: predict those without --horizon.",
                       counted(left_out_, "row")));
    }
    for (std::size_t feature = 0; feature < assumed_.size(); ++feature) {
      if (!assumed_[feature] || rules_.describe(feature).empty()) continue;
      note(fmt::format("Assumed that {} {}.", in_quotes(table_.columns.features[feature]),
                       rules_.describe(feature)));
    }
    TableData result = std::move(builder_).finish();
    result.looks_ahead = true;
    return result;
  }

 private:
  /// With those of the open rows, since they show the step too.
  Times latest_times(const TaskRows& task) const {
    constexpr std::ptrdiff_t most = 1000;
    Times times;
    for (const std::size_t row : task.rows) times.push_back(times_[row]);
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    return {times.end() - std::min(std::ssize(times), most), times.end()};
  }

  Pace usual_pace() const {
    constexpr std::size_t most_tasks = 500;
    std::vector<Times> sample;
    for (std::size_t task = 0; task < table_.tasks.size() && sample.size() < most_tasks; ++task) {
      if (Times times = latest_times(table_.tasks[task]); times.size() > 1)
        sample.push_back(std::move(times));
    }
    if (sample.empty()) {
      throw Error(
          fmt::format("{}: no task has two times in column {}, so the step is not known: add a later row "
                      "with the target empty",
                      table_.source, in_quotes(*table_.columns.order)));
    }
    return Pace::fit(sample, table_.is_dated());
  }

  /// After the row `last`, or from it on if it is open.
  Times steps_after(const TaskRows& task, std::size_t last) {
    const Pace pace = usual_.for_task(latest_times(task), table_.is_dated());
    ++paces_[pace.describe()];
    Times steps;
    if (!table_.has_target(last)) steps.push_back(times_[last]);
    const double limit = table_.is_dated() ? start_of_month(12 * 10'000) : max_magnitude;
    for (double time = times_[last]; steps.size() < horizon_; time = steps.back()) {
      steps.push_back(pace.next(time));
      if (steps.back() > time && steps.back() < limit) continue;
      throw Error(fmt::format("{}: {} of task {} go past what column {} can hold: use a shorter --horizon",
                              table_.place(last), counted(horizon_, "more step"), in_quotes(task.name),
                              in_quotes(*table_.columns.order)));
    }
    return steps;
  }

  void add_task(const TaskRows& task, const Rows& known) {
    const Rows all = table_.in_time_order(task.rows);
    const std::size_t last = known.empty() ? all.front() : known.back();
    if (!known.empty() && ends_.size() < 2) ends_.insert(times_[last]);
    const Times steps = steps_after(task, last);

    // By time: the open rows that are given within the horizon, and nothing for a step that has none.
    std::multimap<double, std::optional<std::size_t>> later;
    for (const std::size_t row : all) {
      const bool ahead = (known.empty() || times_[row] > times_[last]) && times_[row] <= steps.back();
      if (table_.has_target(row)) {
        builder_.copy(task.name, row);
      } else if (ahead) {
        later.emplace(times_[row], row);
      } else {
        ++left_out_;
      }
    }
    for (const double step : steps) {
      if (!later.contains(step)) later.emplace(step, std::nullopt);
    }

    std::vector<RowValues> rows;
    RowValues blank = table_.values_of(last);
    std::ranges::fill(blank.values, missing);
    for (const auto& [time, given] : later) {
      blank.values[order_] = time - blank.zone;
      const RowValues& row = rows.emplace_back(given ? table_.values_of(*given) : blank);
      for (std::size_t feature = 0; feature < assumed_.size(); ++feature)
        assumed_[feature] = assumed_[feature] || std::isnan(row.values[feature]);
    }
    rules_.fill(known.empty() ? all : known, rows);
    auto row = rows.begin();
    for (const auto& [time, given] : later) builder_.add_open(task.name, *row++, given);
  }

  std::string describe_paces() const {
    constexpr std::size_t most_told = 4;
    std::multimap<std::size_t, std::string, std::greater<>> by_count;
    for (const auto& [name, count] : paces_) by_count.emplace(count, name);
    std::vector<std::string> parts;
    for (const auto& [count, name] : by_count)
      parts.push_back(fmt::format("{} by {}", counted(count, "task"), name));
    if (parts.size() > most_told) {
      parts.resize(most_told);
      parts.back() = "the others by steps of their own";
    }
    return fmt::format("Continued for {}: {}.", counted(horizon_, "step"), fmt::join(parts, "; "));
  }

  const TableData& table_;
  std::size_t horizon_;
  std::size_t order_;
  Times times_;
  std::vector<Rows> known_;
  FeatureRules rules_;
  Pace usual_;
  TableBuilder builder_;

  // For the notes.
  std::vector<bool> assumed_;
  std::map<std::string, std::size_t> paces_;
  std::set<double> ends_;
  std::size_t left_out_ = 0;
};

}  // namespace
}  // namespace detail

Table Table::continued(std::size_t horizon, const NoteCallback& note, const PhaseCallback& phase) const {
  detail::check_horizon(columns(), horizon);
  detail::check_size(*data_, horizon);
  return Table(detail::Continuer(*data_, horizon, phase).finish(note));
}

}  // namespace tanml::meta
