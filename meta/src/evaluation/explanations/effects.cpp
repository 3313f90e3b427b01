#include "evaluation/explanations/effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/inputs/input_columns.hpp"
#include "evaluation/explanations/curves.hpp"
#include "evaluation/explanations/grid.hpp"
#include "io/csv/date_text.hpp"
#include "io/text.hpp"
#include "learner/parts.hpp"
#include "table/table_builder.hpp"

namespace tanml::meta::detail {
namespace {

/// A task of the sample.
struct Subject {
  const TaskRows* task;
  /// In time order. Of a long task, the latest.
  Rows known;
  /// The first row that has a target.
  std::uint32_t start;
};

/// Rows to predict. Those of one case differ only in the value that is tried.
class Trial {
 public:
  explicit Trial(const TableData& table) : table_(table), builder_(table) {}

  void know(const std::string& task, std::span<const std::uint32_t> rows) {
    // A row that lacks another target is open, and so gets a prediction that is of no interest.
    for (const std::size_t row : rows) {
      builder_.copy(task, row);
      if (table_.is_open(row)) asked_.emplace_back();
    }
  }
  /// A row that only says when a task starts.
  void anchor(const std::string& task, RowValues row) {
    builder_.add_open(task, std::move(row));
    asked_.emplace_back();
  }
  void ask(const std::string& task, RowValues row, std::size_t in_case, std::size_t value) {
    builder_.add_open(task, std::move(row));
    asked_.emplace_back(Place{in_case, value});
  }

  /// Fills in the means and the importance. `shares` has the weight of each value.
  void measure(const Model& model, std::size_t target, const Numbers& shares, const RunOptions& run,
               Effect& effect) && {
    const Tensor means = model.predict(Table(std::move(builder_).finish()), run)[target].values.mean;
    const std::size_t outputs = means.shape()[1];
    Mean variance;
    for (std::size_t output = 0; output < outputs; ++output) {
      std::map<std::size_t, std::map<std::size_t, Mean>> cases;
      for (std::size_t row = 0; row < asked_.size(); ++row) {
        if (const auto& place = asked_[row])
          cases[place->in_case][place->value].add(means[row * outputs + output]);
      }
      // A case may lack some values, so each counts by its departure from its own mean.
      Mean level;
      std::vector<Mean> departures(shares.size());
      for (const auto& [number, values] : cases) {
        Mean own;
        for (const auto& [value, mean] : values) own.add(mean.value(), shares[value]);
        level.add(own.value());
        for (const auto& [value, mean] : values) {
          departures[value].add(mean.value() - own.value());
          variance.add(std::pow(mean.value() - own.value(), 2), shares[value]);
        }
      }
      Numbers& curve = effect.means.emplace_back();
      for (const Mean& departure : departures) curve.push_back(level.value() + departure.value());
    }
    effect.importance = std::sqrt(variance.value());
  }

 private:
  struct Place {
    std::size_t in_case;
    std::size_t value;
  };

  const TableData& table_;
  TableBuilder builder_;
  std::vector<std::optional<Place>> asked_;
};

/// Where in its season a time lies: a number to sort by, and its name.
std::pair<double, std::string> season_place(double time, const Cadence& cadence, bool dated) {
  constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                              "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  const auto period = static_cast<double>(cadence.period);
  const double days = dated ? period * cadence.step / seconds_per_day : 0;
  if (days > 0.3 && days < 1.1) {
    const double hour = std::floor(clock_of(time) / 3600);
    return {hour, fmt::format("{:02.0f}:00", hour)};
  }
  if (days > 4.5 && days < 7.5) return {weekday_of(time), weekday_names.at(weekday_of(time))};
  if (days > 330 && days < 400) return {month_of(time) % 12, months.at(month_of(time) % 12)};
  const double steps = std::round(time / cadence.step);
  const double place = steps - period * std::floor(steps / period);
  return {place, fmt::format("{:g}", dated ? place : place * cadence.step)};
}

class EffectFinder {
 public:
  EffectFinder(const Model& model, std::size_t target, const TableData& table, const Cadence& cadence,
               const RunOptions& run)
      : model_(model), target_(target), table_(table), columns_(table.columns), cadence_(cadence), run_(run) {
    // So that the time that it takes grows slowly with the features.
    const std::size_t wanted = std::clamp<std::size_t>(3000 / columns_.features.size(), 20, 200);
    const std::size_t most_known = std::max<std::size_t>(512, 4 * cadence.period);
    std::vector<const TaskRows*> tasks;
    for (const TaskRows& task : table.tasks) {
      if (std::ranges::any_of(task.rows, [&](std::size_t row) { return table.has_target(row); }))
        tasks.push_back(&task);
    }
    for (const std::size_t place : evenly_spaced(std::min(wanted, tasks.size()), tasks.size())) {
      const Rows rows = table.known_rows(*tasks[place]);
      // The first stays, since times may be counted from it.
      Rows known = rows;
      if (rows.size() > most_known)
        known.erase(known.begin() + 1, known.end() - static_cast<std::ptrdiff_t>(most_known));
      subjects_.push_back({tasks[place], std::move(known), rows.front()});
    }
  }

  std::optional<Effect> of_feature(std::size_t feature) const {
    const std::string& name = columns_.features[feature];
    const Column& column = table_.cells[feature];
    const bool is_order = name == columns_.order;
    const bool from_start = is_order && columns_.time_origin == TimeOrigin::task;
    Numbers cells;
    bool varies = false;
    for (const Subject& subject : subjects_) {
      std::optional<double> first;
      for (const std::size_t row : subject.task->rows) {
        const double cell = column.values[row];
        if (!table_.has_target(row) || is_nan(cell)) continue;
        cells.push_back(cell - (from_start ? column.values[subject.start] : 0));
        varies |= first && cell != *first;
        first = cell;
      }
    }
    const Grid grid =
        column.categories.empty() ? Grid::of_numbers(std::move(cells)) : Grid::of_categories(cells);
    if (grid.values.size() < 2 || name == columns_.weight) return {};

    // A task's own rows would tell its level and its time, whatever these features said.
    Effect effect{.feature = name,
                  .label = axis_label(columns_, name),
                  .without_rows = is_order || !varies,
                  .dated = shows_dates(columns_, name)};
    for (const double value : grid.values) {
      if (column.categories.empty()) effect.x.push_back(from_start ? value / unit_of(columns_, name) : value);
      effect.values.push_back(effect.x.empty() ? column.categories[static_cast<std::size_t>(value)]
                              : effect.dated   ? date_text(value)
                                               : fmt::format("{:.6g}", effect.x.back()));
    }
    Trial trial(table_);
    for (std::size_t subject = 0; subject < subjects_.size(); ++subject) {
      if (is_order) {
        try_times(subject, feature, grid, trial);
      } else {
        try_values(subject, feature, grid, effect.without_rows, trial);
      }
    }
    std::move(trial).measure(model_, target_, grid.shares, run_, effect);
    return effect;
  }

  /// Each task's last season is predicted from its earlier rows, with the features of its first day.
  std::optional<Effect> of_season() const {
    if (cadence_.period < 2) return {};
    const std::size_t order = table_.place_of(*columns_.order);
    const Numbers times = clock_times(model_.data().encoding, table_);
    const auto place_of = [&](std::size_t row) {
      return season_place(times[row], cadence_, table_.is_dated());
    };
    const auto last_season = [&](const Subject& subject) {
      return std::span(subject.known).last(std::min(cadence_.period, subject.known.size()));
    };
    std::map<double, std::string> places;
    for (const Subject& subject : subjects_) {
      for (const std::size_t row : last_season(subject)) places.insert(place_of(row));
    }
    Trial trial(table_);
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      const Subject& subject = subjects_[i];
      const auto hidden = last_season(subject);
      trial.know(subject.task->name, std::span(subject.known).first(subject.known.size() - hidden.size()));
      for (const std::size_t row : hidden) {
        RowValues values = table_.values_of(row);
        const double time = values.values[order];
        values.values = table_.values_of(hidden.front()).values;
        values.values[order] = time;
        trial.ask(subject.task->name, std::move(values), i,
                  std::distance(places.begin(), places.find(place_of(row).first)));
      }
    }
    Effect effect{.feature = *columns_.order, .label = *columns_.order + ": season"};
    for (const auto& [place, text] : places) effect.values.push_back(text);
    std::move(trial).measure(model_, target_, Numbers(places.size(), 1), run_, effect);
    return effect;
  }

 private:
  void try_values(std::size_t number, std::size_t feature, const Grid& grid, bool without_rows,
                  Trial& trial) const {
    constexpr std::size_t most_hidden = 4;
    const Subject& subject = subjects_[number];
    Rows known = subject.known;
    if (!columns_.order) known = values_at(known, shuffled_places(known.size()));
    // Tasks that end together would all be asked for the same days of the week.
    known.resize(known.size() -
                 number % std::max<std::size_t>(1, std::min(cadence_.period, known.size() / 2)));
    const std::size_t hidden = std::min(most_hidden, (known.size() + 1) / 2);
    if (!without_rows) trial.know(subject.task->name, std::span(known).first(known.size() - hidden));
    for (std::size_t value = 0; value < grid.values.size(); ++value) {
      const std::string task = without_rows ? fmt::format("{} {}", number, value) : subject.task->name;
      const auto changed = [&](std::size_t row) {
        RowValues values = table_.values_of(row);
        values.values[feature] = grid.values[value];
        return values;
      };
      if (without_rows) trial.anchor(task, changed(subject.start));
      for (std::size_t i = 0; i < hidden; ++i)
        trial.ask(task, changed(known[known.size() - 1 - i]), number * most_hidden + i, value);
    }
  }

  /// Each time stands for the season around it, so that what is left is the trend.
  void try_times(std::size_t number, std::size_t order, const Grid& grid, Trial& trial) const {
    constexpr std::size_t most_steps = 24;
    const Subject& subject = subjects_[number];
    const double start = table_.cells[order].values[subject.start];
    const double origin = columns_.time_origin == TimeOrigin::task ? start : 0;
    const double season = static_cast<double>(cadence_.period - 1) * cadence_.step;
    RowValues values = table_.values_of(subject.known[subject.known.size() / 2]);
    values.values[order] = start;
    trial.anchor(subject.task->name, values);
    for (std::size_t value = 0; value < grid.values.size(); ++value) {
      const double centred =
          grid.values[value] - std::floor(static_cast<double>(cadence_.period) / 2) * cadence_.step;
      const double first = std::max(grid.values.front(), std::min(centred, grid.values.back() - season));
      for (const std::size_t step : evenly_spaced(std::min(most_steps, cadence_.period), cadence_.period)) {
        values.values[order] = origin + first + static_cast<double>(step) * cadence_.step;
        trial.ask(subject.task->name, values, number, value);
      }
    }
  }

  static Rows shuffled_places(std::size_t count) {
    const std::vector<std::size_t> places = Random(0).permutation(count);
    return {places.begin(), places.end()};
  }

  const Model& model_;
  std::size_t target_;
  const TableData& table_;
  const Columns& columns_;
  Cadence cadence_;
  const RunOptions& run_;
  std::vector<Subject> subjects_;
};

}  // namespace

void check_effects(const Columns& columns) {
  constexpr std::size_t most_features = 200;
  if (columns.features.size() > most_features)
    throw Error(fmt::format("the model has {} features, but the limit for effects is {}",
                            columns.features.size(), most_features));
}

std::vector<Effect> effects_of(const Model& model, std::size_t target, const TableData& table,
                               const Cadence& cadence, const RunOptions& run) {
  RunOptions quiet{.device = run.device};
  const EffectFinder finder(model, target, table, cadence, quiet);
  const std::size_t features = table.columns.features.size();
  std::vector<Effect> effects;
  for (std::size_t i = 0; i <= features; ++i) {
    report_progress(run.progress, i, features + 1);
    const Phase step{"finding effects", i, features + 1};
    report_phase(run.phase, step);
    quiet.phase = within_step(run.phase, step);
    if (std::optional<Effect> effect = i < features ? finder.of_feature(i) : finder.of_season())
      effects.push_back(std::move(*effect));
  }
  std::ranges::stable_sort(effects, std::greater(), &Effect::importance);
  return effects;
}

}  // namespace tanml::meta::detail
