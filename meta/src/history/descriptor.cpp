#include "history/descriptor.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/statistics.hpp"
#include "history/season.hpp"

namespace tanml::meta::detail {
namespace {

/// The share that each row takes from those before it, in the level that anchors a forecast.
constexpr double anchor_rate = 0.8;
/// The same in the task's usual change, which needs many rows.
constexpr double scale_rate = 0.06;
/// What training says of a task's usual change counts as this many of its own.
constexpr double prior_changes = 4;
/// What training says of an effect counts as this many of the task's rows.
constexpr double prior_rows = 10;
/// The unit grows as this power of the steps ahead. The regression learns the rest of the widening.
constexpr double widening = 0.15;
constexpr std::size_t lags = 6;

/// Exponential smoothing of values by their place, and the weighted line through them.
struct Smoothed {
  double level = 0;
  double time = 0;
  double slope = 0;

  Smoothed(double rate, const Numbers& times, const Numbers& weights, const Numbers& values) {
    Mean v;
    Mean t;
    Mean tv;
    Mean tt;
    double share = 1;
    for (std::size_t i = values.size(); i-- > 0 && share > 1e-4; share *= 1 - rate) {
      const double weight = share * weights[i];
      v.add(values[i] - values.back(), weight);
      t.add(times[i], weight);
      tv.add(times[i] * (values[i] - values.back()), weight);
      tt.add(times[i] * times[i], weight);
    }
    level = values.empty() ? 0 : values.back() + v.value();
    time = t.value();
    // Rows that are far closer than a step say little of a slope.
    slope = (tv.value() - time * v.value()) / (tt.value() - time * time + 0.02);
  }
};

/// All of a task's known rows, summed up as they come: its means, and how its slopes differ from the shared
/// ones.
class OwnEffects {
 public:
  OwnEffects(const View& view, const Series& series)
      : view_(view),
        series_(series),
        inputs_(view.slopes.size()),
        fit_(inputs_ + 2),
        recent_(inputs_ + 3),
        means_(inputs_ + 3) {}

  void extend_to(std::size_t known) {
    for (; rows_ < known; ++rows_) {
      Numbers row = columns(rows_);
      const double weight = series_.weights[rows_];
      // Each column is taken less its recent level, so that a drifting level is not put down to the inputs.
      const double rate =
          std::max(weight / (size_.weight + weight), series_.ordered() ? 0.3 * std::min(weight, 1.0) : 0);
      for (std::size_t i = 0; i < row.size(); ++i) {
        means_[i].add(row[i], weight);
        row[i] -= recent_[i];
        recent_[i] += rate * row[i];
      }
      size_.add(series_.y[rows_], weight);
      zeros_.add(series_.y[rows_] == 0 ? 1 : 0);
      if (rows_ > 0) fit_.add(std::span(row).first(inputs_ + 2), row.back(), weight * (1 - rate));
    }
    // The shared effects and the shared curve may each be a third larger or smaller in this task.
    Numbers penalties(inputs_, prior_rows);
    penalties.resize(inputs_ + 2, prior_rows * std::pow(usual_change(), 2));
    slopes_ = fit_.solve(penalties);
  }

  double shared(std::size_t row) const { return dot(view_.slopes, series_.inputs(row)); }
  double curve(std::size_t row) const { return series_.ordered() ? view_.curve.at(series_.time[row]) : 0; }
  double own(std::size_t row) const {
    return dot(std::span(slopes_).first(inputs_), series_.inputs(row)) + slopes_[inputs_] * shared(row);
  }
  /// How much more than others the task follows the shared curve.
  double loading() const { return slopes_.back(); }

  double mean_input(std::size_t input) const { return means_[input].value(); }
  double recent_input(std::size_t input) const { return recent_[input]; }
  double mean_curve() const { return means_[inputs_ + 1].value(); }
  /// Without the shared and the task's own effects of the inputs.
  double mean_rest() const {
    double rest = means_.back().value() + mean_curve();
    for (std::size_t i = 0; i <= inputs_; ++i) rest -= slopes_[i] * means_[i].value();
    return rest;
  }
  double share_of_zeros() const { return zeros_.value(); }
  double usual_change() const {
    return view_.usual_change(rows_ > 0 ? size_.value() : view_.restore(view_.level));
  }

 private:
  /// The inputs, the shared effects, the shared curve, and the target less those two.
  Numbers columns(std::size_t row) const {
    const auto x = series_.inputs(row).first(inputs_);
    Numbers all(x.begin(), x.end());
    all.insert(all.end(), {shared(row), curve(row), view_.apply(series_.y[row]) - shared(row) - curve(row)});
    return all;
  }

  const View& view_;
  const Series& series_;
  std::size_t inputs_;
  std::size_t rows_ = 0;
  LeastSquares fit_;
  Numbers recent_;
  std::vector<Mean> means_;
  Mean size_;
  Mean zeros_;
  Numbers slopes_;
};

/// The latest known rows, taken apart.
struct Window {
  Numbers times;
  Numbers weights;
  Numbers shared;
  Numbers own;
  Numbers curve;
  Numbers rest;

  Window(const Frame& frame, const View& view, const Series& series, const OwnEffects& effects,
         std::size_t known) {
    constexpr std::size_t least_rows = 40;
    constexpr std::size_t seasons = 8;
    constexpr std::size_t rows_without_order = 128;
    const std::size_t length =
        series.ordered() ? std::max(least_rows, seasons * frame.period) : rows_without_order;
    for (std::size_t row = known - std::min(known, length); row < known; ++row) {
      times.push_back(series.ordered() ? series.steps[row] - series.steps[known - 1] : 0);
      weights.push_back(series.weights[row]);
      shared.push_back(effects.shared(row));
      own.push_back(effects.own(row));
      curve.push_back(effects.curve(row));
      rest.push_back(view.apply(series.y[row]) - shared.back() - own.back());
    }
  }
};

/// The mean absolute change across so many rows, shrunk towards `usual`. The latest rows count most.
double mean_change(const Numbers& values, std::size_t lag, double rate, double usual) {
  Mean change;
  double weight = 1;
  for (std::size_t i = values.size(); i-- > lag; weight *= 1 - rate)
    change.add(std::abs(values[i] - values[i - lag]) - usual, weight);
  return usual + change.value(prior_changes);
}

/// The same for rows that have no order: between any two of them.
double mean_difference(Numbers values, double usual) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double total = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    total += (2 * static_cast<double>(i) + 1 - count) * (values[i] - values[0]);
  return count < 2 ? usual : (2 * total / count + prior_changes * usual) / (count - 1 + prior_changes);
}

/// Of a typical task.
double usual_change(const View& view) { return view.usual_change(view.restore(view.level)); }

/// Where a window's values have lately been, as departures from their level, and how fast they move.
struct Course {
  Numbers levels;
  Numbers slopes;
  double change = 1;

  Course() = default;
  /// `mean` is over all known rows, and `usual` is the change that training expects.
  Course(const Window& window, const Numbers& values, double mean, double usual)
      : change(mean_change(values, 1, scale_rate, usual)) {
    const auto smoothed = [&](double rate) { return Smoothed(rate, window.times, window.weights, values); };
    const double level = smoothed(anchor_rate).level;
    const auto add = [&](double other) { levels.push_back(values.empty() ? 0 : other - level); };
    add(mean);
    for (const double rate : {0.25, 0.08}) add(smoothed(rate).level);
    for (std::size_t lag = 1; lag <= lags; ++lag)
      add(values.empty() ? 0 : values[values.size() - std::min(lag, values.size())]);
    add(quantile_of({values.end() - std::min<std::ptrdiff_t>(std::ssize(values), 9), values.end()}, 0.5));
    for (const double rate : {0.7, 0.35, 0.12, 0.02}) slopes.push_back(smoothed(rate).slope);
  }
};

/// What is common to a cut's examples.
class Summary {
 public:
  Summary(const Frame& frame, const View& view, const Series& series, const OwnEffects& effects,
          const Cut& cut)
      : frame_(frame),
        view_(view),
        series_(series),
        effects_(effects),
        cut_(cut),
        window_(frame, view, series, effects, cut.known),
        season_(frame.period, window_.times, window_.rest) {
    Numbers& rest = window_.rest;
    Numbers seasonal;
    for (std::size_t i = 0; i < rest.size(); ++i)
      rest[i] -= seasonal.emplace_back(season_.usual(window_.times[i]));
    const double usual = effects.usual_change();
    const bool ordered = series.ordered();
    scale_ = ordered ? mean_change(rest, 1, scale_rate, usual) : mean_difference(rest, usual);
    if (cut.known == 0) scale_ = std::hypot(scale_, view.level_deviation);
    const auto anchored = [&](const Numbers& values) { return smoothed(ordered ? anchor_rate : 0, values); };
    level_ = cut.known == 0 ? view.level : ordered ? anchored(rest).level : effects.mean_rest();
    level_time_ = anchored(rest).time;
    shared_ = anchored(window_.shared).level;
    own_ = anchored(window_.own).level;
    curve_ = anchored(window_.curve).level;
    seasonal_ = anchored(seasonal).level;

    const double mean = cut.known == 0 ? view.level : effects.mean_rest();
    const auto count = static_cast<double>(cut.known);
    const double to_typical = view.level + effects.mean_curve() - mean;
    // A task that is unlike all others is not drawn towards them.
    const double pull =
        to_typical / (1 + std::pow(to_typical / (4 * (view.level_deviation + usual_change(view))), 4));
    levels_ = {pull / (1 + count), pull / (8 + count)};
    facts_ = {std::log1p(count),
              std::min(count, 2.0),
              std::log(scale_ / usual),
              std::log(usual / view.noise),
              std::asinh(to_typical / usual_change(view)),
              std::asinh(level_ / scale_),
              effects.share_of_zeros()};
    if (!ordered) return;
    Numbers apart = rest;
    for (std::size_t i = 0; i < apart.size(); ++i) apart[i] -= window_.curve[i];
    whole_ = Course(window_, rest, mean, usual);
    apart_ = view.curve.knots.empty()
                 ? whole_
                 : Course(window_, apart, mean - effects.mean_curve(), usual * view.unexplained);
    // Over a few rows noise changes no more than over one, a random walk twice as much, and a trend four
    // times.
    facts_.insert(facts_.end(), {std::log(mean_change(rest, 4, 0.03, scale_) / scale_),
                                 std::log(mean_change(rest, 1, 0.3, scale_) / scale_), effects.loading()});
    if (frame.period == 1) return;
    facts_.push_back(season_.strength());
    // The levels above carry any part of the pooled season that the task's own pattern missed.
    Numbers missed;
    for (std::size_t i = 0; i < seasonal.size(); ++i)
      missed.push_back(pooled(cut.known - seasonal.size() + i) - seasonal[i]);
    for (const double rate : {anchor_rate, 0.25}) missed_season_.push_back(smoothed(rate, missed).level);
  }

  Example example(std::size_t row) const {
    const double shared = effects_.shared(row);
    const double own = effects_.own(row);
    Example example{.anchor = level_ + shared + own, .unit = scale_, .terms = levels_, .descriptor = facts_};
    example.terms.insert(example.terms.end(), {shared - shared_, own - own_});
    if (series_.ordered()) add_time(row, example);
    for (const double term : example.terms) example.descriptor.push_back(std::asinh(term / example.unit));
    example.terms.insert(example.terms.end(),
                         {example.unit, effects_.usual_change() * example.unit / scale_});
    add_inputs(row, example.descriptor);
    return example;
  }

 private:
  Smoothed smoothed(double rate, const Numbers& values) const {
    return {rate, window_.times, window_.weights, values};
  }

  double pooled(std::size_t row) const {
    return view_.season_at(series_.steps[row]) * effects_.usual_change();
  }

  /// From 0 to 1: how far the shared curve is known at a time.
  double sight_at(double time) const {
    const Curve& curve = view_.curve;
    if (curve.knots.empty()) return 0;
    if (cut_.known == 0) return 1;
    // Just past its end the curve is taken to stay where it is, which a season does not.
    const double slack = frame_.period > 1 ? 0 : 0.05 * (curve.knots.back() - curve.knots.front());
    if (cut_.blind || time > curve.knots.back() + slack) return 0;
    // Where most of the tasks that made the curve have ended, it speaks only for the odd ones that remain.
    const double staying =
        curve.presence_at(time) / std::max(1.0, curve.presence_at(series_.time[cut_.known - 1]));
    return std::clamp((staying - 0.2) / 0.4, 0.0, 1.0);
  }

  void add_time(std::size_t row, Example& example) const {
    Numbers& terms = example.terms;
    const double time = series_.time[row];
    const double ahead = cut_.known == 0 ? 1 : series_.steps[row] - series_.steps[cut_.known - 1];
    constexpr double most_spans = 3;
    const double lead = std::min(ahead, 1 + most_spans * frame_.span) - level_time_;
    const double sight = sight_at(time);
    // The more the curve explains, the more a task is followed as a departure from it.
    const double carried = cut_.known == 0 ? 0 : sight * (1 - view_.unexplained);
    const auto slope = [&](std::size_t i) { return std::lerp(whole_.slopes[i], apart_.slopes[i], carried); };
    example.unit *=
        std::pow(1 + std::abs(ahead), widening) * std::pow(apart_.change / whole_.change, carried);
    for (std::size_t i = 0; i < whole_.levels.size(); ++i)
      terms.push_back(std::lerp(whole_.levels[i], apart_.levels[i], carried));
    for (std::size_t i = 0; i < whole_.slopes.size(); ++i) terms.push_back(slope(i) * lead);
    // A damped trend.
    terms.push_back(slope(1) * 6 * std::tanh(lead / 6));

    const double rise = view_.curve.at(time) - curve_;
    example.anchor += (cut_.known == 0 ? 1 : carried) * rise;
    const double left = sight - carried;
    const double seen_rise = cut_.known == 0 ? 0 : rise;
    terms.insert(terms.end(), {left * seen_rise, sight * effects_.loading() * seen_rise,
                               left * (curve_ - effects_.mean_curve())});
    for (const std::size_t i : {0U, 1U, 3U})
      terms.push_back(left * (whole_.slopes[i] - apart_.slopes[i]) * lead);
    example.descriptor.insert(example.descriptor.end(),
                              {sight, std::log1p(std::abs(ahead)), 1 / (1 + std::abs(ahead)), sight * time,
                               sight * (cut_.known == 0 ? time : series_.time[cut_.known - 1])});
    if (frame_.period == 1) return;
    const double seasonal = season_.usual(ahead);
    example.anchor += seasonal;
    terms.push_back(seasonal - seasonal_);
    for (const double other : season_.others(ahead)) terms.push_back(other - seasonal);
    // Within sight of the shared curve, that has the pooled season already.
    for (const double term :
         {pooled(row) - seasonal, missed_season_[0], missed_season_[1], seasonal - seasonal_})
      terms.push_back((1 - sight) * term);
  }

  void add_inputs(std::size_t row, Numbers& descriptor) const {
    const auto x = series_.inputs(row);
    descriptor.insert(descriptor.end(), x.begin(), x.end());
    for (std::size_t input = 0; input < frame_.varying; ++input) {
      descriptor.push_back(cut_.known == 0 ? 0
                                           : x[input] - (series_.ordered() ? effects_.recent_input(input)
                                                                           : effects_.mean_input(input)));
    }
  }

  const Frame& frame_;
  const View& view_;
  const Series& series_;
  const OwnEffects& effects_;
  const Cut& cut_;
  Window window_;
  Season season_;
  double scale_ = 1;
  double level_ = 0;
  double level_time_ = 0;
  /// The parts of that level.
  double shared_ = 0;
  double own_ = 0;
  double curve_ = 0;
  double seasonal_ = 0;
  Numbers missed_season_;
  Numbers levels_;
  /// With the shared curve, and without it.
  Course whole_;
  Course apart_;
  Numbers facts_;
};

}  // namespace

std::vector<Example> describe(const Frame& frame, const View& view, const Series& series,
                              std::span<const Cut> cuts) {
  OwnEffects effects(view, series);
  std::vector<Example> examples;
  for (const Cut& cut : cuts) {
    effects.extend_to(cut.known);
    const Summary summary(frame, view, series, effects, cut);
    for (const std::size_t row : cut.asked) examples.push_back(summary.example(row));
  }
  return examples;
}

}  // namespace tanml::meta::detail
