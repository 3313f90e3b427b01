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

void append(Numbers& values, std::initializer_list<double> more) {
  for (const double value : more) values.push_back(value);
}

/// asinh x, to the float32 in which a descriptor is read, at a third of the library's cost.
double squashed(double x) {
  const double size = std::abs(x);
  return std::copysign(std::log(size > 1e8 ? 2 * size : size + std::sqrt(size * size + 1)), x);
}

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
  explicit OwnEffects(const View& view) : view_(view), inputs_(view.slopes.size()), fit_(inputs_ + 2) {}

  void start(const Series& series) {
    series_ = &series;
    known_.clear();
    fit_.clear();
    recent_.assign(inputs_ + 3, 0);
    means_.assign(inputs_ + 3, {});
    size_ = zeros_ = {};
  }

  void extend_to(std::size_t known) {
    while (known_.size() < known) add_row(known_.size());
    usual_change_ = view_.usual_change(known > 0 ? size_.value() : view_.restore(view_.level));
    // The shared effects and the shared curve may each be a third larger or smaller in this task.
    penalties_.assign(inputs_, prior_rows);
    penalties_.resize(inputs_ + 2, prior_rows * std::pow(usual_change_, 2));
    slopes_ = fit_.solve(penalties_);
  }

  /// What all tasks share of a known row, and its target on the view's scale.
  struct Parts {
    double shared;
    double curve;
    double target;
  };
  const Parts& parts(std::size_t row) const { return known_[row]; }

  double shared(std::size_t row) const { return dot(view_.slopes, series_->inputs(row)); }
  double own(std::size_t row, double shared) const {
    return dot(std::span(slopes_).first(inputs_), series_->inputs(row)) + slopes_[inputs_] * shared;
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
  double usual_change() const { return usual_change_; }

 private:
  void add_row(std::size_t row) {
    const Series& series = *series_;
    const auto [shared, curve, target] =
        known_.emplace_back(Parts{this->shared(row), series.ordered() ? view_.curve.at(series.time[row]) : 0,
                                  view_.apply(series.y[row])});
    const auto x = series.inputs(row).first(inputs_);
    columns_.assign(x.begin(), x.end());
    append(columns_, {shared, curve, target - shared - curve});
    const double weight = series.weights[row];
    // Each column is taken less its recent level, so that a drifting level is not put down to the inputs.
    const double rate =
        std::max(weight / (size_.weight + weight), series.ordered() ? 0.3 * std::min(weight, 1.0) : 0);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      means_[i].add(columns_[i], weight);
      columns_[i] -= recent_[i];
      recent_[i] += rate * columns_[i];
    }
    size_.add(series.y[row], weight);
    zeros_.add(series.y[row] == 0 ? 1 : 0);
    if (row > 0) fit_.add(std::span(columns_).first(inputs_ + 2), columns_.back(), weight * (1 - rate));
  }

  const View& view_;
  const Series* series_ = nullptr;
  std::size_t inputs_;
  std::vector<Parts> known_;
  /// Of one row: the inputs, the shared effects, the shared curve, and the target less those two.
  Numbers columns_;
  LeastSquares fit_;
  Numbers recent_;
  std::vector<Mean> means_;
  Mean size_;
  Mean zeros_;
  double usual_change_ = 1;
  Numbers penalties_;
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

  void read(const Frame& frame, const Series& series, const OwnEffects& effects, std::size_t known) {
    constexpr std::size_t least_rows = 40;
    constexpr std::size_t seasons = 8;
    constexpr std::size_t rows_without_order = 128;
    const std::size_t length =
        series.ordered() ? std::max(least_rows, seasons * frame.period) : rows_without_order;
    const std::size_t count = std::min(known, length);
    for (Numbers* field : {&times, &weights, &shared, &own, &curve, &rest}) field->resize(count);
    for (std::size_t i = 0, row = known - count; row < known; ++i, ++row) {
      const OwnEffects::Parts& parts = effects.parts(row);
      times[i] = series.ordered() ? series.steps[row] - series.steps[known - 1] : 0;
      weights[i] = series.weights[row];
      shared[i] = parts.shared;
      own[i] = effects.own(row, parts.shared);
      curve[i] = parts.curve;
      rest[i] = parts.target - shared[i] - own[i];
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

/// The same for rows that have no order: between any two of them. It sorts them.
double mean_difference(Numbers& values, double usual) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double total = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    total += (2 * static_cast<double>(i) + 1 - count) * (values[i] - values[0]);
  return count < 2 ? usual : (2 * total / count + prior_changes * usual) / (count - 1 + prior_changes);
}

/// Where a window's values have lately been, as departures from their level, and how fast they move.
struct Course {
  std::array<double, lags + 4> levels{};
  std::array<double, 4> slopes{};
  double change = 1;

  Course() = default;
  /// `mean` is over all known rows, and `usual` is the change that training expects.
  Course(const Window& window, const Numbers& values, double mean, double usual)
      : change(mean_change(values, 1, scale_rate, usual)) {
    if (values.empty()) return;
    const auto smoothed = [&](double rate) { return Smoothed(rate, window.times, window.weights, values); };
    const double level = smoothed(anchor_rate).level;
    auto* next = levels.data();
    *next++ = mean - level;
    for (const double rate : {0.25, 0.08}) *next++ = smoothed(rate).level - level;
    for (std::size_t lag = 1; lag <= lags; ++lag)
      *next++ = values[values.size() - std::min(lag, values.size())] - level;
    std::array<double, 9> latest{};
    const std::size_t count = std::min(values.size(), latest.size());
    std::ranges::copy(std::span(values).last(count), latest.begin());
    *next = quantile_in_place(std::span(latest).first(count), 0.5) - level;
    slopes = {smoothed(0.7).slope, smoothed(0.35).slope, smoothed(0.12).slope, smoothed(0.02).slope};
  }
};

}  // namespace

/// What is common to a cut's examples.
class Describer::Summary {
 public:
  Summary(const Frame& frame, const View& view)
      : frame_(frame),
        view_(view),
        typical_change_(view.usual_change(view.restore(view.level))),
        effects_(view),
        season_(frame.period, {}, {}) {}

  void start(const Series& series) {
    series_ = &series;
    effects_.start(series);
  }

  void cut_at(std::size_t known, bool blind) {
    known_ = known;
    blind_ = blind;
    effects_.extend_to(known);
    window_.read(frame_, *series_, effects_, known);
    Numbers& rest = window_.rest;
    if (frame_.period > 1) take_out_season();
    const double usual = effects_.usual_change();
    const bool ordered = series_->ordered();
    scale_ = ordered ? mean_change(rest, 1, scale_rate, usual) : mean_difference(scratch_ = rest, usual);
    if (known == 0) scale_ = std::hypot(scale_, view_.level_deviation);
    const auto anchored = [&](const Numbers& values) { return smoothed(ordered ? anchor_rate : 0, values); };
    const double mean = known == 0 ? view_.level : effects_.mean_rest();
    level_ = mean;
    shared_ = anchored(window_.shared).level;
    own_ = anchored(window_.own).level;
    if (ordered) {
      const Smoothed latest = anchored(rest);
      if (known > 0) level_ = latest.level;
      level_time_ = latest.time;
      curve_ = anchored(window_.curve).level;
    }

    const auto count = static_cast<double>(known);
    const double to_typical = view_.level + effects_.mean_curve() - mean;
    // A task that is unlike all others is not drawn towards them.
    const double square = std::pow(to_typical / (4 * (view_.level_deviation + typical_change_)), 2);
    const double pull = to_typical / (1 + square * square);
    levels_ = {pull / (1 + count), pull / (8 + count)};
    facts_ = {std::log1p(count),
              std::min(count, 2.0),
              std::log(scale_ / usual),
              std::log(usual / view_.noise),
              squashed(to_typical / typical_change_),
              squashed(level_ / scale_),
              effects_.share_of_zeros()};
    if (!ordered) return;
    whole_ = apart_ = Course(window_, rest, mean, usual);
    if (!view_.curve.knots.empty()) {
      scratch_ = rest;
      for (std::size_t i = 0; i < rest.size(); ++i) scratch_[i] -= window_.curve[i];
      apart_ = Course(window_, scratch_, mean - effects_.mean_curve(), usual * view_.unexplained);
    }
    // Over a few rows noise changes no more than over one, a random walk twice as much, and a trend four
    // times.
    append(facts_, {std::log(mean_change(rest, 4, 0.03, scale_) / scale_),
                    std::log(mean_change(rest, 1, 0.3, scale_) / scale_), effects_.loading()});
    if (frame_.period > 1) facts_.push_back(season_.strength());
  }

  const Example& example(std::size_t row) {
    const double shared = effects_.shared(row);
    const double own = effects_.own(row, shared);
    Example& example = example_;
    example.anchor = level_ + shared + own;
    example.unit = scale_;
    example.terms = {levels_[0], levels_[1], shared - shared_, own - own_};
    example.descriptor = facts_;
    if (series_->ordered()) add_time(row, example);
    for (const double term : example.terms) example.descriptor.push_back(squashed(term / example.unit));
    append(example.terms, {example.unit, effects_.usual_change() * example.unit / scale_});
    add_inputs(row, example.descriptor);
    return example;
  }

 private:
  void take_out_season() {
    Numbers& rest = window_.rest;
    season_ = Season(frame_.period, window_.times, rest);
    Numbers& seasonal = scratch_;
    seasonal.resize(rest.size());
    for (std::size_t i = 0; i < rest.size(); ++i) rest[i] -= seasonal[i] = season_.usual(window_.times[i]);
    seasonal_ = smoothed(anchor_rate, seasonal).level;
    // The levels carry any part of the pooled season that the task's own pattern missed.
    for (std::size_t i = 0; i < rest.size(); ++i)
      seasonal[i] = pooled(known_ - rest.size() + i) - seasonal[i];
    missed_season_ = {smoothed(anchor_rate, seasonal).level, smoothed(0.25, seasonal).level};
  }

  Smoothed smoothed(double rate, const Numbers& values) const {
    return {rate, window_.times, window_.weights, values};
  }

  double pooled(std::size_t row) const {
    return view_.season_at(series_->steps[row]) * effects_.usual_change();
  }

  /// From 0 to 1: how far the shared curve is known at a time.
  double sight_at(double time) const {
    const Curve& curve = view_.curve;
    if (curve.knots.empty()) return 0;
    if (known_ == 0) return 1;
    // Just past its end the curve is taken to stay where it is, which a season does not.
    const double slack = frame_.period > 1 ? 0 : 0.05 * (curve.knots.back() - curve.knots.front());
    if (blind_ || time > curve.knots.back() + slack) return 0;
    // Where most of the tasks that made the curve have ended, it speaks only for the odd ones that remain.
    const double staying =
        curve.presence_at(time) / std::max(1.0, curve.presence_at(series_->time[known_ - 1]));
    return std::clamp((staying - 0.2) / 0.4, 0.0, 1.0);
  }

  void add_time(std::size_t row, Example& example) const {
    Numbers& terms = example.terms;
    const double time = series_->time[row];
    const double ahead = known_ == 0 ? 1 : series_->steps[row] - series_->steps[known_ - 1];
    constexpr double most_spans = 3;
    const double lead = std::min(ahead, 1 + most_spans * frame_.span) - level_time_;
    const double sight = sight_at(time);
    // The more the curve explains, the more a task is followed as a departure from it.
    const double carried = known_ == 0 ? 0 : sight * (1 - view_.unexplained);
    const auto slope = [&](std::size_t i) { return std::lerp(whole_.slopes[i], apart_.slopes[i], carried); };
    example.unit *=
        std::pow(1 + std::abs(ahead), widening) * std::pow(apart_.change / whole_.change, carried);
    for (std::size_t i = 0; i < whole_.levels.size(); ++i)
      terms.push_back(std::lerp(whole_.levels[i], apart_.levels[i], carried));
    for (std::size_t i = 0; i < whole_.slopes.size(); ++i) terms.push_back(slope(i) * lead);
    // A damped trend.
    terms.push_back(slope(1) * 6 * std::tanh(lead / 6));

    const double rise = view_.curve.at(time) - curve_;
    example.anchor += (known_ == 0 ? 1 : carried) * rise;
    const double left = sight - carried;
    const double seen_rise = known_ == 0 ? 0 : rise;
    append(terms, {left * seen_rise, sight * effects_.loading() * seen_rise,
                   left * (curve_ - effects_.mean_curve())});
    for (const std::size_t i : {0U, 1U, 3U})
      terms.push_back(left * (whole_.slopes[i] - apart_.slopes[i]) * lead);
    append(example.descriptor, {sight, std::log1p(std::abs(ahead)), 1 / (1 + std::abs(ahead)), sight * time,
                                sight * (known_ == 0 ? time : series_->time[known_ - 1])});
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
    const auto x = series_->inputs(row);
    descriptor.insert(descriptor.end(), x.begin(), x.end());
    for (std::size_t input = 0; input < frame_.varying; ++input) {
      descriptor.push_back(known_ == 0 ? 0
                                       : x[input] - (series_->ordered() ? effects_.recent_input(input)
                                                                        : effects_.mean_input(input)));
    }
  }

  const Frame& frame_;
  const View& view_;
  /// The usual change of a typical task.
  double typical_change_;
  const Series* series_ = nullptr;
  std::size_t known_ = 0;
  bool blind_ = false;
  OwnEffects effects_;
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
  std::array<double, 2> missed_season_{};
  std::array<double, 2> levels_{};
  /// With the shared curve, and without it.
  Course whole_;
  Course apart_;
  Numbers facts_;
  Numbers scratch_;
  Example example_;
};

Describer::Describer(const Frame& frame, const View& view)
    : summary_(std::make_unique<Summary>(frame, view)) {}
Describer::~Describer() = default;

void Describer::start(const Series& series) { summary_->start(series); }
void Describer::cut_at(std::size_t known, bool blind) { summary_->cut_at(known, blind); }
const Example& Describer::example(std::size_t row) { return summary_->example(row); }

}  // namespace tanml::meta::detail
