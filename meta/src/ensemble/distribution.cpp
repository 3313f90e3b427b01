#include "ensemble/distribution.hpp"

#include <algorithm>
#include <cmath>

#include "data/outliers.hpp"
#include "ensemble/blend.hpp"

namespace tanml::meta::detail {
namespace {

constexpr double normal_lambda = 0.14;

/// The quantile of Tukey's lambda distribution, scaled to be 1 at the 95th percentile.
double tukey_quantile(double level, double lambda) {
  const auto unscaled = [lambda](double p) { return std::pow(p, lambda) - std::pow(1 - p, lambda); };
  return unscaled(level) / unscaled(0.95);
}

/// Within 0.02 of it from the levels 0.001 to 0.999.
double normal_quantile(double level) { return normal_95th * tukey_quantile(level, normal_lambda); }

bool is_tukey(Family family) { return family == Family::continuous || family == Family::bounded; }

/// For each knot, the level whose quantile has that share of the values below it, as far as chance cannot
/// explain the difference.
Numbers calibrated_levels(double lambda, std::span<const RowForecast> rows, std::span<const double> y,
                          std::size_t tasks) {
  constexpr auto& knots = Distribution::knots;
  Numbers errors;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Spread& spread = rows[i].spread;
    const double width = y[i] < spread.median ? spread.below : spread.above;
    if (width > 0) errors.push_back((y[i] - spread.median) / width);
  }
  if (errors.empty()) return {};
  // The rows of one task go together, so each task is worth a few.
  const double witnesses = std::min(4 * static_cast<double>(tasks), static_cast<double>(errors.size()) / 2);
  Numbers levels(knots.begin(), knots.end());
  for (std::size_t i = 1; i + 1 < knots.size(); ++i) {
    const double error = quantile_of(errors, knots[i]);
    Range found{knots.front(), knots.back()};
    for (int halving = 0; halving < 20; ++halving) {
      const double middle = (found.low + found.high) / 2;
      (tukey_quantile(middle, lambda) < error ? found.low : found.high) = middle;
    }
    const double shift = found.low - knots[i];
    const double chance = knots[i] * (1 - knots[i]) / witnesses;
    levels[i] += shift * shift * shift / (shift * shift + chance);
  }
  std::ranges::sort(levels);
  return levels;
}

double level_to_read(const Numbers& levels, double level) {
  constexpr auto& knots = Distribution::knots;
  if (levels.empty() || level <= knots.front() || level >= knots.back()) return level;
  const std::size_t next = std::ranges::upper_bound(knots, level) - knots.begin();
  return std::lerp(levels[next - 1], levels[next],
                   (level - knots[next - 1]) / (knots[next] - knots[next - 1]));
}

double negative_binomial_quantile(double mean, double variance, double level) {
  constexpr double most_summed = 100;
  if (mean <= 0) return 0;
  if (mean > most_summed) {
    // Wilson and Hilferty: the cube root is close to normal.
    const double spread = std::min(variance / (9 * mean * mean), 0.5);
    return mean * std::pow(std::max(1 - spread + normal_quantile(level) * std::sqrt(spread), 0.0), 3);
  }
  const double success = std::clamp(mean / variance, 1e-3, 1 - 1e-9);
  const double size = mean * success / (1 - success);
  double count = 0;
  double mass = std::pow(success, size);
  for (double total = mass; total < level && mass > 1e-300; total += mass) {
    mass *= (count + size) / (count + 1) * (1 - success);
    ++count;
  }
  return count;
}

/// 0, or else a log-normal amount. The mean says how likely that is, beside the task's usual amount.
double hurdle_quantile(double mean, double usual_amount, double deviation, double level) {
  const double amount = std::max(mean, usual_amount);
  const double chance = amount > 0 ? mean / amount : 0;
  if (level <= 1 - chance) return 0;
  return amount * std::exp(deviation * normal_quantile(1 - (1 - level) / chance) - deviation * deviation / 2);
}

bool has_bound(const Domain& domain) {
  return domain.most < max_magnitude || (domain.least != 0 && domain.least > -max_magnitude);
}

std::vector<Distribution> candidates_for(const Domain& domain) {
  if (domain.is_binary()) return {{Family::bernoulli}};
  std::vector<Distribution> candidates;
  for (const double lambda : {normal_lambda, 0.6, 0.35, 0.02, -0.1, -0.25})
    candidates.push_back({has_bound(domain) ? Family::bounded : Family::continuous, lambda});
  if (domain.least != 0 || has_bound(domain)) return candidates;
  if (domain.is_sparse()) candidates.clear();
  for (const double shape : {0.0, 0.003, 0.02, 0.1, 0.3, 0.6, 1.0, 2.0}) {
    if (domain.zeros > 0.1 && shape > 0) candidates.push_back({Family::hurdle, shape});
    for (const double own_share : {0.0, 0.5, 1.0}) {
      if (domain.whole) candidates.push_back({Family::negative_binomial, shape, own_share});
    }
  }
  return candidates;
}

/// The bound at one end, if rows pile up at it or crowd a round number just past it. A task's first and last
/// rows do not count, since indices all start at one value, and rising series end at their greatest.
std::optional<double> find_bound(const Numbers& values, double end, double other_end,
                                 std::span<const double> round) {
  const auto enough = [&](auto count) {
    return count >= std::max<std::ptrdiff_t>(5, std::ssize(values) / 50);
  };
  if (end == other_end) return std::nullopt;
  if (enough(std::ranges::count(values, end))) return end;
  for (const double bound : round) {
    const auto is_near = [&](double value) {
      return std::abs(bound - value) < 0.02 * std::abs(bound - other_end);
    };
    if (bound >= end && enough(std::ranges::count_if(values, is_near))) return bound;
  }
  return std::nullopt;
}

}  // namespace

bool is_mostly_zero(std::span<const double> values) {
  constexpr std::size_t least_values = 8;
  return values.size() >= least_values &&
         static_cast<double>(std::ranges::count(values, 0)) > many_zeros * static_cast<double>(values.size());
}

Domain Domain::fit(const TaskData& data, std::span<const Split> tasks) {
  Numbers all;
  Numbers inner;
  Mean amount;
  for (const Split& task : tasks) {
    for (const std::size_t row : task.support) {
      const double y = all.emplace_back(data.target[row]);
      if (data.time.empty() || (row != task.support.front() && row != task.support.back()))
        inner.push_back(y);
      if (y > 0) amount.add(y);
    }
  }
  const auto [least, most] = std::ranges::minmax(all);
  Domain domain{.whole = std::ranges::all_of(all, [](double y) { return y == std::round(y); }),
                .amount = amount.value(),
                .zeros = static_cast<double>(std::ranges::count(all, 0)) / static_cast<double>(all.size())};
  if (domain.whole && least == 0 && most == 1) return {0, 1, true, 1, domain.zeros};
  constexpr std::array shares{1.0, 100.0};
  domain.least = find_bound(inner, least, most, {}).value_or(least >= 0 ? 0 : domain.least);
  domain.most =
      find_bound(inner, most, least, std::span(shares).first(least >= 0 ? 2 : 0)).value_or(domain.most);
  return domain;
}

Domain Domain::for_task(std::span<const double> known) const {
  Domain own = *this;
  Mean amounts;
  for (const double y : known) {
    if (y < own.least) own.least = y >= 0 ? 0 : -max_magnitude;
    if (y > own.most) own.most = max_magnitude;
    own.whole &= y == std::round(y);
    if (y > 0) amounts.add(y);
  }
  amounts.add(amount, amounts.weight > 0 ? 0.1 : 1);
  own.amount = amounts.value();
  return own;
}

double RowForecast::mean() const {
  if (!domain.is_binary()) return std::clamp(spread.mean, domain.least, domain.most);
  // Neither outcome is ever ruled out: it keeps this share of its usual chance.
  constexpr double least_share = 0.05;
  return std::clamp(spread.mean, least_share * (1 - domain.zeros), 1 - least_share * domain.zeros);
}

Quantile::Quantile(const Distribution& distribution, double level)
    : distribution_(distribution), level_(level) {
  const double lambda = is_tukey(distribution.family) ? distribution.shape : normal_lambda;
  // With no known row, the error is mostly that of the level, whose shape is another.
  first_ = tukey_quantile(level, lambda);
  adapted_ = tukey_quantile(level_to_read(distribution.levels, level), lambda);
}

double Quantile::operator()(const RowForecast& row) const {
  const auto& [family, shape, own_share, levels] = distribution_;
  const auto& [spread, domain, adapted] = row;
  const double mean = row.mean();
  double value = 0;
  if (family == Family::bernoulli && domain.is_binary()) {
    value = level_ > 1 - mean ? 1 : 0;
  } else if (family == Family::negative_binomial && domain.whole && domain.least == 0) {
    const double own = std::max(std::pow(deviation_of(spread), 2) - mean, 0.0);
    const double usual = mean + shape * mean * mean + own_share * own;
    // A row that is far less certain than usual, as with no known row, keeps its own width.
    value = negative_binomial_quantile(mean, std::max(usual, mean + own - usual), level_);
  } else if (family == Family::hurdle && domain.least == 0) {
    value = hurdle_quantile(mean, domain.amount, shape, level_);
  } else {
    const double widths = adapted ? adapted_ : first_;
    value = spread.median + (widths < 0 ? spread.below : spread.above) * widths;
  }
  return std::clamp(domain.whole ? std::round(value) + 0.0 : value, domain.least, domain.most);
}

Distribution Distribution::fit(const Domain& domain, std::span<const RowForecast> rows,
                               std::span<const double> y, std::size_t tasks) {
  Numbers scales;
  for (const RowForecast& row : rows) scales.push_back(deviation_of(row.spread));
  const double least_scale = std::max(0.5 * quantile_of(scales, 0.5), 1e-100);
  std::optional<Distribution> best;
  double least = 0;
  for (const Distribution& candidate : candidates_for(domain)) {
    double loss = 0;
    for (const double level : {0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99}) {
      const Quantile quantile(candidate, level);
      double own = 0;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double error = y[i] - quantile(rows[i]);
        own += error * (error > 0 ? level : level - 1) / std::max(scales[i], least_scale);
      }
      // Each level counts alike, though a tail's losses are the smaller.
      loss += own / std::sqrt(level * (1 - level));
    }
    // A family that is made for such values wins a near tie.
    if (candidate.family == Family::negative_binomial || candidate.family == Family::hurdle) loss *= 0.98;
    if (best && !(loss < least)) continue;
    least = loss;
    best = candidate;
  }
  if (is_tukey(best.value().family)) best->levels = calibrated_levels(best->shape, rows, y, tasks);
  return *best;
}

bool Distribution::has_valid_levels() const {
  return levels.empty() || (levels.size() == knots.size() && std::ranges::is_sorted(levels) &&
                            levels.front() == knots.front() && levels.back() == knots.back());
}

}  // namespace tanml::meta::detail
