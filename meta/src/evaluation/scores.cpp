#include "evaluation/scores.hpp"

#include <algorithm>
#include <cmath>

namespace tanml::meta::detail {
namespace {

using Chances = std::vector<std::pair<double, bool>>;

std::optional<double> quotient(double numerator, double denominator) {
  const double value = numerator / denominator;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> if_any(const Mean& mean) { return quotient(mean.total, mean.weight); }

/// The chance that a row of the class has a higher probability than one of another, with ties as halves.
std::optional<double> area_under_curve(Chances chances) {
  std::ranges::sort(chances);
  double positives = 0;
  double negatives = 0;
  double pairs = 0;
  for (auto first = chances.begin(); first != chances.end();) {
    const auto end = std::upper_bound(first, chances.end(), std::pair(first->first, true));
    const auto hits = static_cast<double>(end - std::lower_bound(first, end, std::pair(first->first, true)));
    const double misses = static_cast<double>(end - first) - hits;
    pairs += hits * (negatives + misses / 2);
    positives += hits;
    negatives += misses;
    first = end;
  }
  return quotient(pairs, positives * negatives);
}

}  // namespace

void Errors::add(const Outcome& outcome, const TargetPrediction& prediction, std::size_t row) {
  const std::size_t width = outcome.targets.shape()[1];
  const auto& [means, lower, upper] = prediction.values;
  const std::span<const double> y = outcome.targets.values<double>().subspan(row * width, width);
  const std::span<const double> mean = means.values<double>().subspan(row * width, width);
  double absolute = 0;
  double squared = 0;
  for (std::size_t i = 0; i < width; ++i) {
    absolute += std::abs(y[i] - mean[i]);
    squared += (y[i] - mean[i]) * (y[i] - mean[i]);
    squared_targets_ += y[i] * y[i];
  }
  absolute_.add(absolute);
  squared_.add(squared);
  if (width > 1) return add_classes(y, mean);

  bias_.add(mean[0] - y[0]);
  if (outcome.usual_change) scaled_.add(absolute / *outcome.usual_change);
  if (lower.size() > 0) covered_.add(lower[row] <= y[0] && y[0] <= upper[row] ? 1 : 0);
  below_.resize(prediction.quantiles.size());
  auto below = below_.begin();
  for (const auto& [level, values] : prediction.quantiles) {
    const double error = y[0] - values[row];
    pinball_.add(error * (error > 0 ? level : level - 1));
    below->first = level;
    (below++)->second.add(error < 0 ? 1 : error == 0 ? 0.5 : 0);
  }
}

void Errors::add_classes(std::span<const double> y, std::span<const double> chances) {
  constexpr double least_chance = 1e-15;
  correct_.add(y[std::ranges::max_element(chances) - chances.begin()]);
  log_loss_.add(-std::log(std::max(dot(y, chances), least_chance)));
  chances_.resize(y.size() == 2 ? 1 : y.size());
  for (std::size_t i = 0; i < chances_.size(); ++i) {
    const std::size_t own = y.size() - 1 - i;
    chances_[i].emplace_back(chances[own], y[own] > 0);
  }
}

void Errors::merge(const Errors& other) {
  for (Mean Errors::*mean : {&Errors::absolute_, &Errors::squared_, &Errors::bias_, &Errors::scaled_,
                             &Errors::covered_, &Errors::pinball_, &Errors::correct_, &Errors::log_loss_})
    add_up(this->*mean, other.*mean);
  squared_targets_ += other.squared_targets_;
  below_.resize(std::max(below_.size(), other.below_.size()));
  for (std::size_t i = 0; i < other.below_.size(); ++i) {
    below_[i].first = other.below_[i].first;
    add_up(below_[i].second, other.below_[i].second);
  }
  chances_.resize(std::max(chances_.size(), other.chances_.size()));
  for (std::size_t i = 0; i < other.chances_.size(); ++i)
    chances_[i].insert(chances_[i].end(), other.chances_[i].begin(), other.chances_[i].end());
}

Score Errors::score() const {
  Mean auc;
  for (const Chances& own : chances_) {
    if (const std::optional<double> area = area_under_curve(own)) auc.add(*area);
  }
  return {.rmse = std::sqrt(squared_.value()),
          .mae = absolute_.value(),
          .nmse = quotient(squared_.total, squared_targets_),
          .accuracy = if_any(correct_),
          .coverage = if_any(covered_),
          .bias = if_any(bias_),
          .mase = if_any(scaled_),
          .pinball = if_any(pinball_),
          .log_loss = if_any(log_loss_),
          .auc = if_any(auc)};
}

std::vector<CalibrationPoint> Errors::calibration() const {
  constexpr std::size_t most_groups = 10;
  constexpr std::size_t least_rows = 20;
  std::vector<CalibrationPoint> points;
  for (const auto& [level, below] : below_) points.push_back({level, below.value()});
  Chances all;
  for (const Chances& own : chances_) all.insert(all.end(), own.begin(), own.end());
  // Sorting by the outcome too would deal equal probabilities into groups that differ.
  std::ranges::stable_sort(all, {}, &Chances::value_type::first);
  const std::size_t groups = std::min(most_groups, (all.size() + least_rows - 1) / least_rows);
  for (std::size_t group = 0; group < groups; ++group) {
    Mean expected;
    Mean observed;
    for (std::size_t i = group * all.size() / groups; i < (group + 1) * all.size() / groups; ++i) {
      expected.add(all[i].first);
      observed.add(all[i].second ? 1 : 0);
    }
    points.push_back({expected.value(), observed.value()});
  }
  return points;
}

void Tally::add(const Outcome& outcome, std::size_t first, std::size_t end) {
  support_rows_ += outcome.support_rows;
  for (const auto& [name, prediction] : outcome.ways) {
    Errors& errors = errors_of(name);
    for (std::size_t row = first; row < end; ++row) errors.add(outcome, prediction, row);
  }
}

void Tally::merge(const Tally& other) {
  support_rows_ += other.support_rows_;
  for (const auto& [name, errors] : other.ways_) errors_of(name).merge(errors);
}

Errors& Tally::errors_of(std::string_view way) {
  const auto found = std::ranges::find(ways_, way, &decltype(ways_)::value_type::first);
  return found == ways_.end() ? ways_.emplace_back(way, Errors{}).second : found->second;
}

Scores Tally::scores() const {
  const Errors& model = ways_.front().second;
  Scores scores{.support_rows = support_rows_, .query_rows = model.rows(), .model = model.score()};
  for (const auto& [name, errors] : std::span(ways_).subspan(1)) {
    if (errors.rows() == model.rows())
      scores.baselines.push_back({name, errors.score(), quotient(model.squared(), errors.squared())});
  }
  return scores;
}

}  // namespace tanml::meta::detail
