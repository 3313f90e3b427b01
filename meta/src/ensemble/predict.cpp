#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "ensemble/ensemble.hpp"

namespace tanml::meta::detail {
namespace {

/// The order does not depend on that of the file. Without times, any last few rows are a fair sample.
void put_in_order(const TaskData& data, Split& split) {
  Rows& rows = split.support;
  std::ranges::sort(rows, [&](std::size_t a, std::size_t b) {
    if (data.target[a] != data.target[b]) return data.target[a] < data.target[b];
    for (const TaskData::Input& input : data.inputs) {
      if (!input.per_task && input.values[a] != input.values[b]) return input.values[a] < input.values[b];
    }
    return data.weight(a) < data.weight(b);
  });
  std::vector<std::tuple<double, double, std::uint32_t>> keyed;
  for (const std::uint32_t row : rows) {
    const double scattered = std::fmod(0.2 + static_cast<double>(keyed.size()) * std::numbers::phi, 1);
    keyed.emplace_back(data.time.empty() ? 0 : data.time[row], scattered, row);
  }
  std::ranges::sort(keyed);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = std::get<2>(keyed[i]);
}

/// Its latest few rows from those before, and its last from all the others.
void add_backtests(const TaskData& data, const Split& split, std::vector<Split>& splits) {
  constexpr std::ptrdiff_t most_rows = 8;
  const Rows& rows = split.support;
  if (rows.size() < 2) return;
  const auto first = rows.end() - std::clamp<std::ptrdiff_t>(std::ssize(rows) / 4, 1, most_rows);
  splits.push_back({split.task, {rows.begin(), first}, {first, rows.end()}});
  if (!data.time.empty() && first + 1 < rows.end())
    splits.push_back({split.task, {rows.begin(), rows.end() - 1}, {rows.back()}});
}

/// The learner is a network of absolute times and values, which cannot be trusted far from those of training.
double trust_within(const Range& range, double value) {
  constexpr double half_trust = 0.3;
  return 1 / (1 + std::pow(std::min(range.excess(value) / half_trust, 1e6), 4));
}

/// For a task of this size. Where all values are positive, a far smaller one is as strange as a far larger
/// one.
double trust_at_size(const Range& range, double size) {
  const double trust = trust_within(range, size);
  if (range.low <= 0 || size <= 0) return trust;
  return std::min(trust, trust_within({std::log(range.low), std::log(range.high)}, std::log(size)));
}

/// Where training had nothing near 0, the logarithm of such a value dwarfs all else that a task shows. The
/// plain reading then takes over from the logarithmic one.
void avoid_logarithm(const Range& range, const Numbers& known, Numbers& weights) {
  if (weights.size() < 4 || known.empty() || range.low <= 0) return;
  const auto [least, most] = std::ranges::minmax(known);
  if (least < std::min(range.low / 10, most / 50)) weights[1] += std::exchange(weights[2], 0);
}

bool is_past_training(const Ensemble& ensemble, const TaskData& data, const Split& split, std::size_t row) {
  return data.time_input && data.inputs[*data.time_input].at(split.task, row) > ensemble.times.high;
}

/// The members' weights for a row, from those for its task.
Numbers row_weights(const Ensemble& ensemble, const TaskData& data, const Split& split, std::size_t row,
                    Numbers weights) {
  if (!data.time_input) return weights;
  // Among known rows the learner interpolates, and the others see only what came before.
  if (!split.support.empty() && data.time[row] < data.time[split.support.back()] && weights[0] > 0) {
    const double kept = data.time[row] < data.time[split.support[0]] ? 0 : 0.5;
    for (double& weight : weights) weight *= kept;
    weights[0] += 1 - kept;
  }
  const bool misled = ensemble.misleads_learner(data) && is_past_training(ensemble, data, split, row);
  scale_learner(weights,
                misled ? 0 : trust_within(ensemble.times, data.inputs[*data.time_input].at(split.task, row)));
  return weights;
}

/// Training saw no row further ahead than a task is long. Past that, an error in the trend grows with the
/// distance.
double distance_widening(const Frame& frame, const TaskData& data, const Split& split, std::size_t row) {
  constexpr double most = 10;
  if (frame.span == 0 || split.support.empty()) return 1;
  return std::clamp((data.time[row] - data.time[split.support.back()]) / frame.step / frame.span, 1.0, most);
}

/// How far a task's last row lies from its prediction, if the row before was grossly missed too: a new level,
/// which a smooth history would take long to follow. The checks are those of add_backtests.
double unfollowed_shift(std::span<const Check> latest, const Numbers& weights) {
  if (latest.size() < 3) return 0;
  const auto miss_beyond = [&](double widths, const Check& check) {
    const Spread spread = mix(check.members, weights);
    const double miss = check.y - spread.median;
    return std::abs(miss) > widths * (miss < 0 ? spread.below : spread.above) ? miss : 0;
  };
  // The last row's interval has already been widened by the row before.
  const double last = miss_beyond(1.5, latest.back());
  return last != 0 && miss_beyond(3, latest[latest.size() - 3]) / last > 0.5 ? last : 0;
}

/// The support rows are in order.
std::vector<RowForecast> blended(const Ensemble& ensemble, const EnsembleInput& input,
                                 std::span<const Split> splits) {
  const TaskData& data = input.data;
  std::vector<Split> all;
  std::vector<std::size_t> ends;
  for (const Split& split : splits) {
    all.push_back(split);
    add_backtests(data, split, all);
    ends.push_back(all.size());
  }
  std::vector<Check> checks = consult(input, ensemble.history, all);
  std::vector<RowForecast> forecasts;
  std::span<Check> rest(checks);
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const Split& split = splits[i];
    const std::span<const Check> asked = rest.first(split.query.size());
    std::size_t count = asked.size();
    for (std::size_t test = (i == 0 ? 0 : ends[i - 1]) + 1; test < ends[i]; ++test) {
      // The errors of one forecast go together, so each of its rows is less than a witness.
      const std::size_t rows = all[test].query.size();
      for (Check& check : rest.subspan(count, rows))
        check.weight = std::min(check.weight, 1.0) / std::sqrt(static_cast<double>(rows));
      count += rows;
    }
    const Blend& blend = split.support.empty() ? ensemble.first_blend : ensemble.blend;
    const Numbers known = values_at(data.target, split.support);
    const Domain domain = ensemble.domain.for_task(known);
    Numbers weights = blend.weights;
    const double trust =
        known.empty() || data.classes > 0 ? 1 : trust_at_size(ensemble.screen.range, quantile_of(known, 0.5));
    scale_learner(weights, trust);
    avoid_logarithm(ensemble.screen.range, known, weights);
    const std::span<const Check> latest = rest.first(count).subspan(asked.size());
    if (!latest.empty() && !domain.is_sparse()) reweigh(weights, latest);
    const bool may_shift = !data.time.empty() && data.classes == 0 && !domain.is_sparse();
    const double shift = may_shift ? unfollowed_shift(latest, weights) : 0;
    // Nothing was learned of tasks that are mostly 0 if training had hardly any.
    if (domain.zeros < 0.02 && is_mostly_zero(known)) {
      std::ranges::fill(weights, 0);
      weights.back() = 1;
    }
    // No task of such a size was there to calibrate on.
    const double widening = std::lerp(1.5, 1.0, trust);
    for (std::size_t row = 0; row < asked.size(); ++row) {
      const bool ahead = !known.empty() && is_past_training(ensemble, data, split, split.query[row]);
      Spread spread = (ahead ? ensemble.forecast_blend : blend)
                          .apply(asked[row], row_weights(ensemble, data, split, split.query[row], weights));
      const double factor =
          widening * distance_widening(ensemble.history.frame, data, split, split.query[row]);
      spread.below *= factor;
      spread.above *= factor;
      if (shift != 0 && data.time[split.query[row]] > data.time[split.support.back()]) {
        spread = {spread.mean + shift, spread.median + shift, std::hypot(spread.below, shift),
                  std::hypot(spread.above, shift)};
      }
      forecasts.push_back({spread, domain, !known.empty()});
    }
    rest = rest.subspan(count);
  }
  return forecasts;
}

/// Widens each row's distribution by how far its prediction moves with an input that is not known.
void allow_for_doubts(const Ensemble& ensemble, const EnsembleInput& input, std::span<const Split> splits,
                      std::size_t doubted, std::vector<RowForecast>& forecasts) {
  const std::vector<TaskData::Doubt>& doubts = input.data.doubts.at(doubted);
  std::vector<Split> affected;
  std::vector<std::pair<std::size_t, double>> places;
  std::size_t place = 0;
  for (const Split& split : splits) {
    Split own{split.task, split.support};
    for (const std::uint32_t row : split.query) {
      const auto doubt = std::ranges::lower_bound(doubts, row, {}, &TaskData::Doubt::row);
      if (doubt != doubts.end() && doubt->row == row) {
        own.query.push_back(row);
        places.emplace_back(place, doubt->deviation);
      }
      ++place;
    }
    if (!own.query.empty()) affected.push_back(std::move(own));
  }
  if (affected.empty()) return;

  // The input moves towards those of training, where the slope can be trusted, and by no more than their
  // spread.
  const Scaling::Reader reader = input.scaling.reader(input.data, doubted);
  TaskData moved = input.data.select(affected);
  Numbers values;
  auto doubt = places.begin();
  for (const Split& split : affected) {
    for (const std::size_t row : split.support) values.push_back(reader.input->at(split.task, row));
    for (const std::size_t row : split.query) {
      const double step = std::min((doubt++)->second, reader.deviation);
      values.push_back(reader.input->at(split.task, row) - std::copysign(step, reader(split.task, row)));
    }
  }
  moved.inputs[doubted] = {std::move(values)};
  for (std::size_t task = 0; task < affected.size(); ++task) {
    affected[task].task = task;
    std::iota(affected[task].support.begin(), affected[task].support.end(), moved.offsets[task]);
    std::iota(affected[task].query.begin(), affected[task].query.end(),
              moved.offsets[task] + affected[task].support.size());
  }
  const std::vector<RowForecast> others =
      blended(ensemble, {moved, input.scaling, input.learner, input.device}, affected);
  for (std::size_t i = 0; i < others.size(); ++i) {
    Spread& spread = forecasts[places[i].first].spread;
    const double width = normal_95th * (others[i].spread.mean - spread.mean) *
                         std::max(1.0, places[i].second / reader.deviation);
    spread.below = std::hypot(spread.below, width);
    spread.above = std::hypot(spread.above, width);
  }
}

}  // namespace

std::vector<RowForecast> Ensemble::predict(const EnsembleInput& input, std::span<const Split> splits) const {
  std::vector<Split> ordered(splits.begin(), splits.end());
  for (Split& split : ordered) put_in_order(input.data, split);
  std::vector<RowForecast> forecasts = blended(*this, input, ordered);
  for (const auto& [doubted, rows] : input.data.doubts)
    allow_for_doubts(*this, input, ordered, doubted, forecasts);
  return forecasts;
}

}  // namespace tanml::meta::detail
