#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "ensemble/ensemble.hpp"

namespace tanml::meta::detail {
namespace {

using Weights = PerMember<double>;

/// Splits whose support rows are in an order that does not depend on that of the file. Without times, any
/// last few rows are a fair sample.
class OrderedSplits {
 public:
  OrderedSplits(const TaskData& data, std::span<const Split> splits) : views_(views_of(splits)) {
    for (const Split& split : splits) rows_.insert(rows_.end(), split.support.begin(), split.support.end());
    std::span<std::uint32_t> rest(rows_);
    for (SplitView& view : views_) {
      const auto own = rest.first(view.support.size());
      put_in_order(data, own);
      view.support = own;
      rest = rest.subspan(own.size());
    }
  }

  std::span<const SplitView> views() const { return views_; }

 private:
  void put_in_order(const TaskData& data, std::span<std::uint32_t> rows) {
    const auto is_out_of_order = [&](std::size_t a, std::size_t b) { return !(data.time[a] < data.time[b]); };
    if (!data.time.empty() && std::ranges::adjacent_find(rows, is_out_of_order) == rows.end()) return;
    std::ranges::sort(rows, [&](std::size_t a, std::size_t b) {
      if (data.target[a] != data.target[b]) return data.target[a] < data.target[b];
      for (const TaskData::Input& input : data.inputs) {
        if (!input.per_task && input.values[a] != input.values[b]) return input.values[a] < input.values[b];
      }
      return data.weight(a) < data.weight(b);
    });
    keyed_.clear();
    for (const std::uint32_t row : rows) {
      const double turns = 0.2 + static_cast<double>(keyed_.size()) * std::numbers::phi;
      keyed_.emplace_back(data.time.empty() ? 0 : data.time[row], turns - std::floor(turns), row);
    }
    std::ranges::sort(keyed_);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = std::get<2>(keyed_[i]);
  }

  std::vector<SplitView> views_;
  Rows rows_;
  std::vector<std::tuple<double, double, std::uint32_t>> keyed_;
};

/// Its latest few rows from those before, and its last from all the others.
void add_backtests(const TaskData& data, const SplitView& split, std::vector<SplitView>& splits) {
  constexpr std::size_t most_rows = 8;
  const RowSpan rows = split.support;
  if (rows.size() < 2) return;
  const auto add_last = [&](std::size_t count) {
    splits.push_back({split.task, rows.first(rows.size() - count), rows.last(count)});
  };
  const std::size_t latest = std::clamp<std::size_t>(rows.size() / 4, 1, most_rows);
  add_last(latest);
  if (!data.time.empty() && latest > 1) add_last(1);
}

/// The learner is a network of absolute times and values, which cannot be trusted far from those of training.
double trust_within(const Range& range, double value) {
  constexpr double half_trust = 0.3;
  const double square = std::pow(std::min(range.excess(value) / half_trust, 1e6), 2);
  return 1 / (1 + square * square);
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
void avoid_logarithm(const Range& range, const Numbers& known, Weights& weights) {
  if (weights.size() < 4 || known.empty() || range.low <= 0) return;
  const auto [least, most] = std::ranges::minmax(known);
  if (least < std::min(range.low / 10, most / 50)) weights[1] += std::exchange(weights[2], 0);
}

bool is_past_training(const Ensemble& ensemble, const TaskData& data, const SplitView& split,
                      std::size_t row) {
  return data.time_input && data.inputs[*data.time_input].at(split.task, row) > ensemble.times.high;
}

/// The members' weights for a row, from those for its task.
Weights row_weights(const Ensemble& ensemble, const TaskData& data, const SplitView& split, std::size_t row,
                    Weights weights) {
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
double distance_widening(const Frame& frame, const TaskData& data, const SplitView& split, std::size_t row) {
  constexpr double most = 10;
  if (frame.span == 0 || split.support.empty()) return 1;
  return std::clamp((data.time[row] - data.time[split.support.back()]) / frame.step / frame.span, 1.0, most);
}

/// How far a task's last row lies from its prediction, if the row before was grossly missed too: a new level,
/// which a smooth history would take long to follow. The checks are those of add_backtests.
double unfollowed_shift(std::span<const Check> latest, const Weights& weights) {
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

/// How a task's own known rows change the blend.
struct OwnBlend {
  Domain domain;
  Weights weights;
  double widening = 1;
  double shift = 0;
};

/// From their values alone. It reorders them.
OwnBlend own_blend(const Ensemble& ensemble, const TaskData& data, Numbers& known) {
  OwnBlend own{ensemble.domain.for_task(known),
               Weights((known.empty() ? ensemble.first_blend : ensemble.blend).weights)};
  const Range& range = ensemble.screen.range;
  const double trust =
      known.empty() || data.classes > 0 ? 1 : trust_at_size(range, quantile_in_place(known, 0.5));
  scale_learner(own.weights, trust);
  avoid_logarithm(range, known, own.weights);
  // No task of such a size was there to calibrate on.
  own.widening = std::lerp(1.5, 1.0, trust);
  return own;
}

/// The support rows are in order.
std::vector<OwnBlend> own_blends(const Ensemble& ensemble, const EnsembleInput& input,
                                 std::span<const SplitView> splits) {
  const TaskData& data = input.data;
  std::vector<OwnBlend> blends;
  std::vector<bool> naive;
  std::vector<SplitView> backtests;
  std::vector<std::size_t> ends{0};
  Numbers known;
  for (const SplitView& split : splits) {
    copy_values_at(data.target, split.support, known);
    const Domain& domain = blends.emplace_back(own_blend(ensemble, data, known)).domain;
    // Nothing was learned of tasks that are mostly 0 if training had hardly any.
    naive.push_back(domain.zeros < 0.02 && is_mostly_zero(known));
    if (!domain.is_sparse()) add_backtests(data, split, backtests);
    ends.push_back(backtests.size());
  }
  std::vector<Check> checks = consult(input, ensemble.history, backtests);
  std::span<Check> rest(checks);
  for (std::size_t i = 0; i < splits.size(); ++i) {
    std::size_t count = 0;
    for (std::size_t test = ends[i]; test < ends[i + 1]; ++test) {
      // The errors of one forecast go together, so each of its rows is less than a witness.
      const std::size_t rows = backtests[test].query.size();
      for (Check& check : rest.subspan(count, rows))
        check.weight = std::min(check.weight, 1.0) / std::sqrt(static_cast<double>(rows));
      count += rows;
    }
    Weights& weights = blends[i].weights;
    if (count > 0) reweigh(weights, rest.first(count));
    if (!data.time.empty() && data.classes == 0)
      blends[i].shift = unfollowed_shift(rest.first(count), weights);
    if (naive[i]) {
      weights = Weights(weights.size());
      weights[weights.size() - 1] = 1;
    }
    rest = rest.subspan(count);
  }
  return blends;
}

/// The support rows are in order. A member is not asked about a task in which it has no weight.
std::vector<RowForecast> blended(const Ensemble& ensemble, const EnsembleInput& input,
                                 std::span<const SplitView> splits) {
  const TaskData& data = input.data;
  const std::vector<OwnBlend> blends = own_blends(ensemble, input, splits);
  std::vector<Weights> weights;
  std::vector<MemberSet> wanted(splits.size());
  for (std::size_t i = 0; i < splits.size(); ++i) {
    for (const std::size_t row : splits[i].query) {
      const Weights& own =
          weights.emplace_back(row_weights(ensemble, data, splits[i], row, blends[i].weights));
      for (std::size_t member = 0; member < own.size(); ++member) {
        if (own[member] != 0) wanted[i].set(member);
      }
    }
  }
  const std::vector<Check> checks = consult(input, ensemble.history, splits, wanted);
  std::vector<RowForecast> forecasts;
  forecasts.reserve(checks.size());
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const SplitView& split = splits[i];
    const bool adapted = !split.support.empty();
    const double shift = blends[i].shift;
    const Blend* last = nullptr;
    double tilted = 1;
    for (const std::size_t row : split.query) {
      const Blend& blend = !adapted                                       ? ensemble.first_blend
                           : is_past_training(ensemble, data, split, row) ? ensemble.forecast_blend
                                                                          : ensemble.blend;
      if (std::exchange(last, &blend) != &blend) tilted = blend.tilt.factor(split.support.size());
      Spread spread = blend.apply(checks[forecasts.size()].members, weights[forecasts.size()], tilted);
      const double factor = blends[i].widening * distance_widening(ensemble.history.frame, data, split, row);
      spread.below *= factor;
      spread.above *= factor;
      if (shift != 0 && data.time[row] > data.time[split.support.back()]) {
        spread = {spread.mean + shift, spread.median + shift, std::hypot(spread.below, shift),
                  std::hypot(spread.above, shift)};
      }
      forecasts.push_back({spread, blends[i].domain, adapted});
    }
  }
  return forecasts;
}

/// Widens each row's distribution by how far its prediction moves with an input that is not known.
void allow_for_doubts(const Ensemble& ensemble, const EnsembleInput& input, std::span<const SplitView> splits,
                      std::size_t doubted, std::vector<RowForecast>& forecasts) {
  const std::vector<TaskData::Doubt>& doubts = input.data.doubts.at(doubted);
  std::vector<Split> affected;
  std::vector<std::pair<std::size_t, double>> places;
  std::size_t place = 0;
  for (const SplitView& split : splits) {
    Split own{split.task, {split.support.begin(), split.support.end()}};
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
  const std::vector<RowForecast> others = blended(
      ensemble, {moved, input.scaling, input.learner, input.learner_rows, input.device}, views_of(affected));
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
  const OrderedSplits ordered(input.data, splits);
  std::vector<RowForecast> forecasts = blended(*this, input, ordered.views());
  for (const auto& [doubted, rows] : input.data.doubts)
    allow_for_doubts(*this, input, ordered.views(), doubted, forecasts);
  return forecasts;
}

}  // namespace tanml::meta::detail
