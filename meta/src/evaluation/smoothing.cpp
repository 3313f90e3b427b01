#include "evaluation/smoothing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/minimise.hpp"

namespace tanml::meta::detail {
namespace {

enum class SeasonForm { none, additive, multiplicative };

/// Holt and Winters's recursion, in its error-correction form. A multiplicative season has relative errors.
class Smoother {
 public:
  Smoother(std::span<const double> times, std::span<const double> values, std::size_t period, SeasonForm form,
           bool trended)
      : times_(times),
        values_(values),
        relative_(form == SeasonForm::multiplicative),
        seasonal_(form != SeasonForm::none),
        trended_(trended),
        start_{.season = Numbers(seasonal_ ? period : 1, relative_ ? 1 : 0)} {
    if (seasonal_) start_season();
    start_level();
  }

  /// Returns the AICc, less a constant, which is infinite if the values are too few for this form.
  double fit() {
    const auto count = static_cast<double>(values_.size());
    Numbers start{0.3};
    if (trended_) start.insert(start.end(), {0.2, 0.7});
    if (seasonal_) start.push_back(0.15);
    const auto freedom = static_cast<double>(start.size() + start_.season.size() + (trended_ ? 2 : 1));
    if (count <= freedom + 1) {
      run(start);
      return std::numeric_limits<double>::infinity();
    }
    const Search search{.first_step = 0.15, .last_step = 0.01, .most_evaluations = 60};
    const auto [deviance, best] =
        minimise([this](const Numbers& rates) { return run(rates); }, start, search);
    run(best);
    deviation_ *= std::sqrt(count / (count - freedom + 1));
    return deviance + 2 * freedom * count / (count - freedom - 1);
  }

  Spread forecast(double time) const {
    const double ahead = std::max(time - times_.back(), 0.0);
    const double mean = with_season(end_.level + damped(ahead) * end_.trend, end_.season[slot(time)]);
    // The errors of the steps between add up, each through the level and the trend, taken here at the middle
    // one.
    const double carried = alpha_ * (1 + beta_ * damped(ahead / 2));
    const double margin = normal_95th * deviation_ * (relative_ ? std::abs(mean) : 1) *
                          std::sqrt(1 + std::max(ahead - 1, 0.0) * carried * carried);
    return {mean, mean, margin, margin};
  }

 private:
  struct State {
    double level = 0;
    double trend = 0;
    Numbers season;
  };

  std::size_t slot(double time) const {
    const auto period = static_cast<double>(start_.season.size());
    return seasonal_
               ? static_cast<std::size_t>(std::fmod(std::max(std::round(time - times_[0]), 0.0), period))
               : 0;
  }
  double with_season(double value, double season) const {
    return relative_ ? value * season : value + season;
  }
  double without(double value, double season) const { return relative_ ? value / season : value - season; }
  /// φ + φ² + ..., for so many steps.
  double damped(double steps) const {
    return !trended_ ? 0 : steps == 1 ? phi_ : phi_ * (1 - std::pow(phi_, steps)) / (1 - phi_);
  }

  /// The mean departure from a moving average of one season.
  void start_season() {
    const double half = static_cast<double>(start_.season.size()) / 2;
    std::vector<Mean> departures(start_.season.size());
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (times_[i] - half < times_.front() - 0.6 || times_[i] + half > times_.back() + 0.6) continue;
      Mean around;
      for (auto time = std::ranges::lower_bound(times_, times_[i] - half - 0.25);
           time != times_.end() && *time <= times_[i] + half + 0.25; ++time)
        around.add(values_[time - times_.begin()], std::abs(*time - times_[i]) > half - 0.25 ? 0.5 : 1);
      departures[slot(times_[i])].add(without(values_[i], around.value()));
    }
    for (std::size_t i = 0; i < departures.size(); ++i) {
      if (departures[i].weight > 0) start_.season[i] = departures[i].value();
    }
  }

  /// From a line through the first few values.
  void start_level() {
    const std::size_t count = std::min<std::size_t>(values_.size(), trended_ ? 10 : 4);
    LeastSquares line(2);
    for (std::size_t i = 0; i < count; ++i)
      line.add(std::array{1.0, trended_ ? times_[i] - times_[0] : 0},
               without(values_[i], start_.season[slot(times_[i])]));
    const Numbers coefficients = line.solve(std::array{1e-12, 1e-9});
    start_.level = coefficients[0];
    start_.trend = coefficients[1];
  }

  /// The rates lie from 0 to 1. Returns −2 times the log-likelihood, less a constant.
  double run(const Numbers& rates) {
    alpha_ = rates[0];
    beta_ = trended_ ? rates[1] : 0;
    phi_ = trended_ ? std::lerp(0.8, 0.98, rates[2]) : 0;
    const double gamma = seasonal_ ? rates.back() * (1 - alpha_) : 0;
    end_ = start_;
    double squares = 1e-300;
    double logarithms = 0;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const double gap = i == 0 ? 0 : times_[i] - times_[i - 1];
      double& season = end_.season[slot(times_[i])];
      double base = end_.level + damped(gap) * end_.trend;
      if (relative_) base = std::max(base, 1e-3 * values_[i]);
      const double predicted = with_season(base, season);
      const double error = values_[i] - predicted;
      const double change = relative_ ? error / season : error;
      squares += relative_ ? std::pow(error / predicted, 2) : error * error;
      if (relative_) logarithms += std::log(predicted);
      end_.level = base + alpha_ * change;
      if (trended_)
        end_.trend = end_.trend * (gap == 1 ? phi_ : std::pow(phi_, gap)) +
                     alpha_ * beta_ * change / std::max(gap, 1.0);
      season += gamma * (relative_ ? error / base : error);
    }
    const auto count = static_cast<double>(values_.size());
    deviation_ = std::sqrt(squares / count);
    return count * std::log(squares) + 2 * logarithms;
  }

  std::span<const double> times_;
  std::span<const double> values_;
  bool relative_;
  bool seasonal_;
  bool trended_;
  State start_;

  // Of the last run.
  State end_;
  double alpha_ = 0;
  double beta_ = 0;
  double phi_ = 0;
  double deviation_ = 0;
};

}  // namespace

std::vector<Spread> smoothed_forecasts(std::span<const double> times, std::span<const double> values,
                                       std::size_t period, std::span<const double> asked) {
  const std::size_t count = std::min(values.size(), std::max<std::size_t>(400, 4 * period));
  times = times.last(count);
  values = values.last(count);
  std::vector forms{SeasonForm::none};
  if (period > 1 && times.back() - times.front() + 1.5 > 2 * static_cast<double>(period)) {
    forms.push_back(SeasonForm::additive);
    if (std::ranges::min(values) > 0) forms.push_back(SeasonForm::multiplicative);
  }
  std::optional<Smoother> best;
  double least = 0;
  for (const SeasonForm form : forms) {
    for (const bool trended : {false, true}) {
      Smoother smoother(times, values, period, form, trended);
      const double criterion = smoother.fit();
      if (best && !(criterion < least)) continue;
      least = criterion;
      best = std::move(smoother);
    }
  }
  std::vector<Spread> forecasts;
  for (const double time : asked) forecasts.push_back(best->forecast(time));
  return forecasts;
}

}  // namespace tanml::meta::detail
