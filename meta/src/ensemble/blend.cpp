#include "ensemble/blend.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace tanml::meta::detail {
namespace {

/// Of the learner and at most two readings, in twentieths. The naive forecast starts with none.
std::vector<Numbers> weight_grid(std::size_t members) {
  constexpr int parts = 20;
  std::vector<Numbers> grid;
  for (int plain = 0; plain <= (members > 2 ? parts : 0); ++plain) {
    for (int logarithmic = 0; logarithmic <= (members > 3 ? parts - plain : 0); ++logarithmic) {
      Numbers& weights = grid.emplace_back(Numbers{1.0 * (parts - plain - logarithmic) / parts,
                                                   1.0 * plain / parts, 1.0 * logarithmic / parts});
      weights.resize(members);
    }
  }
  return grid;
}

template <class Field>
double weighted_median(std::span<const Spread> members, std::span<const double> weights, const Field& field) {
  std::array<std::pair<double, double>, most_members> sorted{};
  std::size_t count = 0;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!(weights[i] > 0)) continue;
    std::size_t place = count++;
    sorted[place] = {std::invoke(field, members[i]), weights[i]};
    for (; place > 0 && sorted[place] < sorted[place - 1]; --place)
      std::swap(sorted[place], sorted[place - 1]);
  }
  double below = 0;
  for (const auto& [value, weight] : sorted) {
    if ((below += weight) >= 0.5 || --count == 0) return value;
  }
  return 0;
}

/// A member that runs away, as a logarithm's trend does after a value near 0, is held near the majority.
PerMember<Spread> restrained(std::span<const Spread> members, std::span<const double> weights) {
  constexpr double most_deviations = 2;
  constexpr double most_widths = 4;
  const double deviation = weighted_median(members, weights, deviation_of);
  const double radius = most_deviations * deviation;
  const double mean = weighted_median(members, weights, &Spread::mean);
  const double median = weighted_median(members, weights, &Spread::median);
  const double widest = most_widths * normal_95th * deviation;
  PerMember<Spread> held(members);
  // The naive forecast cannot run away, and has a weight only where the others have failed.
  for (Spread& member : std::span<Spread>(held).first(held.size() - 1)) {
    if (!(deviation > 0)) break;
    member = {std::clamp(member.mean, mean - radius, mean + radius),
              std::clamp(member.median, median - radius, median + radius), std::min(member.below, widest),
              std::min(member.above, widest)};
  }
  return held;
}

/// Each check's scale, which no one member decides.
Numbers scales_of(std::span<const Check> checks) {
  Numbers scales;
  for (const Check& check : checks) {
    Mean mean;
    for (std::size_t i = 0; i + 1 < check.members.size(); ++i) mean.add(deviation_of(check.members[i]));
    scales.push_back(mean.value());
  }
  const double least = std::max(0.2 * quantile_of(scales, 0.5), 1e-100);
  for (double& scale : scales) scale = std::max(scale, least);
  return scales;
}

/// The logarithms of the mean's squared error and of the median's absolute error.
double error_of(std::span<const Check> checks, const Numbers& scales, const Numbers& weights,
                const BlendOptions& options) {
  const double optimism = options.optimism * weights[0] * weights[0];
  double squares = 1e-300;
  double sizes = 1e-300;
  for (std::size_t row = 0; row < checks.size(); ++row) {
    const auto& [members, y, weight, known] = checks[row];
    double mean = -y;
    double median = -y;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      mean += weights[i] * members[i].mean;
      median += weights[i] * members[i].median;
    }
    const double scale = options.sparse ? 1 : scales[row];
    squares += weight * (mean * mean + optimism * std::pow(members[0].mean - y, 2)) / scale;
    sizes += weight * std::sqrt(median * median + optimism * std::pow(members[0].median - y, 2)) / scale;
  }
  // Most of a sparse target's error is chance that no member can lessen, so a small difference says more.
  constexpr double sparse_gain = 4;
  return options.sparse ? sparse_gain * std::log(squares) : 0.5 * std::log(squares) + std::log(sizes);
}

/// The logarithm of the interval score: the width, and 20 times any miss.
double interval_error_of(std::span<const Check> checks, const Numbers& scales, const Numbers& weights) {
  double total = 1e-300;
  for (std::size_t row = 0; row < checks.size(); ++row) {
    const auto& [members, y, weight, known] = checks[row];
    const auto [mean, median, below, above] = mix(members, weights);
    const double miss = std::max({median - below - y, y - median - above, 0.0});
    total += weight * (below + above + 20 * miss) / scales[row];
  }
  return std::log(total);
}

Numbers fit_weights(std::span<const Check> checks, const BlendOptions& options) {
  const std::size_t members = options.members;
  const Numbers scales = scales_of(checks);
  // Unless the checks say otherwise. The learner was never trained for tasks with no known row.
  const double learner_weight = options.first ? 0.1 : 0.4;
  Numbers even(members, members > 2 ? (1 - learner_weight) / static_cast<double>(members - 2) : 0);
  even.front() = learner_weight;
  even.back() = 0;
  Numbers best;
  double least = 0;
  for (const Numbers& weights : weight_grid(members)) {
    // Small differences between members are mostly chance, and an even mix is the safer for them.
    constexpr double pull_to_even = 0.1;
    double cost = error_of(checks, scales, weights, options);
    // With no known row the means are much alike, and it is the widths that tell the members apart.
    if (options.first && !options.sparse) cost += interval_error_of(checks, scales, weights);
    for (std::size_t i = 0; i < members; ++i) cost += pull_to_even * std::pow(weights[i] - even[i], 2);
    if (!best.empty() && !(cost < least)) continue;
    least = cost;
    best = weights;
  }
  return best;
}

}  // namespace

Spread mix(std::span<const Spread> all, std::span<const double> weights) {
  if (const auto whole = std::ranges::find(weights, 1); whole != weights.end())
    return all[whole - weights.begin()];
  const PerMember<Spread> members = restrained(all, weights);
  Spread mixed;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (weights[i] == 0) continue;
    mixed.mean += weights[i] * members[i].mean;
    mixed.median += weights[i] * members[i].median;
    mixed.below += weights[i] * members[i].below;
    mixed.above += weights[i] * members[i].above;
  }
  // A member that was held back may yet be right.
  const double farthest = 2 * (mixed.below + mixed.above);
  double variance = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (weights[i] > 0)
      variance += weights[i] * std::pow(std::min(std::abs(all[i].median - mixed.median), farthest), 2);
  }
  mixed.below = std::hypot(mixed.below, normal_95th * std::sqrt(variance));
  mixed.above = std::hypot(mixed.above, normal_95th * std::sqrt(variance));
  return mixed;
}

WidthTilt WidthTilt::fit(std::span<const Check> checks, std::span<const Spread> mixed, std::size_t tasks) {
  // In widths. One outlier must not decide.
  constexpr double most_error = 2;
  WidthTilt tilt;
  std::vector<std::pair<double, double>> points;
  Mean count;
  Mean size;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const double error = checks[i].y - mixed[i].median;
    const double width = error < 0 ? mixed[i].below : mixed[i].above;
    if (!(width > 0)) continue;
    points.emplace_back(std::log1p(checks[i].known), std::min(std::abs(error) / width, most_error));
    count.add(points.back().first);
    size.add(points.back().second);
    tilt.most = std::max(tilt.most, points.back().first);
  }
  if (!(size.total > 0)) return {};
  tilt.centre = count.value();
  double spread = 1e-9;
  double product = 0;
  Mean noise;
  for (const auto& [x, y] : points) {
    spread += std::pow(x - tilt.centre, 2);
    product += (x - tilt.centre) * (y / size.value() - 1);
    noise.add(std::pow(y / size.value() - 1, 2));
  }
  const double slope = product / spread;
  // The rows of one cut go together, and so do the cuts of one task.
  const double rows_of_a_witness = std::max(3.0, size.weight / (2 * static_cast<double>(tasks)));
  const double chance = rows_of_a_witness * noise.value() / spread + 1e-300;
  tilt.power = std::clamp(slope * slope * slope / (slope * slope + chance), -0.5, 0.5);
  return tilt;
}

double WidthTilt::factor(std::size_t known) const {
  return std::clamp(std::exp(power * (std::min(std::log1p(known), most) - centre)), 0.8, 1.5);
}

Blend Blend::fit(std::span<const Check> checks, const BlendOptions& options) {
  return with_weights(fit_weights(checks, options), checks, options);
}

Blend Blend::with_weights(Numbers weights, std::span<const Check> checks, const BlendOptions& options) {
  Blend blend{.weights = std::move(weights)};
  if (checks.empty()) return blend;
  std::vector<Spread> mixes;
  for (const Check& check : checks) mixes.push_back(mix(check.members, blend.weights));
  if (!options.sparse) blend.tilt = WidthTilt::fit(checks, mixes, options.tasks);
  Numbers below;
  Numbers above;
  double predicted = 0;
  double total = 0;
  double squares = 0;
  for (const Check& check : checks) {
    Spread mixed = mixes[below.size()];
    mixed.below *= blend.tilt.factor(check.known);
    mixed.above *= blend.tilt.factor(check.known);
    predicted += check.weight * mixed.mean;
    total += check.weight * check.y;
    squares += std::pow(check.weight * (check.y - mixed.mean), 2);
    below.push_back(check.y < mixed.median ? (mixed.median - check.y) / mixed.below : 0);
    above.push_back(check.y > mixed.median ? (check.y - mixed.median) / mixed.above : 0);
  }
  if (options.sparse && predicted > 0) {
    // A loss that shrugs off outliers takes rare amounts for them. The total is mended as far as it is off by
    // more than chance, in which a check's rows go together.
    const double shortfall = total - predicted;
    const double evidence = shortfall * shortfall / (shortfall * shortfall + 4 * squares + 1e-300);
    blend.mean = std::clamp(1 + evidence * shortfall / predicted, 0.5, 3.0);
  }
  // The fewer the tasks, the more they flatter what was fitted to them.
  const double share = 0.95 + std::min(0.11 / std::sqrt(static_cast<double>(options.tasks)), 0.025);
  // With no known row, all errors of a task are much the same, and a tail rests on a twentieth of the tasks.
  const auto tasks = static_cast<double>(options.tasks);
  const double belief = options.first ? tasks / (tasks + 40) : 1;
  blend.below = std::pow(std::clamp(quantile_of(below, share), 0.5, 10.0), belief);
  blend.above = std::pow(std::clamp(quantile_of(above, share), 0.5, 10.0), belief);
  return blend;
}

Spread Blend::apply(std::span<const Spread> members, std::span<const double> own_weights,
                    double tilted) const {
  Spread mixed = mix(members, own_weights);
  mixed.mean *= mean;
  // The factors were found for the usual weights. Others get no narrowing, and the naive forecast no factor
  // at all.
  double moved = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) moved += std::max(weights[i] - own_weights[i], 0.0);
  const auto own = [&](double factor) {
    return std::lerp(std::lerp(factor, std::max(factor, 1.0), moved), 1.0, own_weights.back());
  };
  mixed.below *= own(below * tilted);
  mixed.above *= own(above * tilted);
  return mixed;
}

void Blend::approach(const Blend& other, double share) {
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] = std::lerp(weights[i], other.weights[i], share);
  mean = std::lerp(mean, other.mean, share);
  below = std::lerp(below, other.below, share);
  above = std::lerp(above, other.above, share);
  tilt = {std::lerp(tilt.power, other.tilt.power, share), std::lerp(tilt.centre, other.tilt.centre, share),
          std::max(tilt.most, other.tilt.most)};
}

void scale_learner(std::span<double> weights, double factor) {
  if (weights.size() == 2) return;
  const double lost = weights[0] * (1 - factor);
  const double others = 1 - weights[0];
  weights[0] -= lost;
  if (others > 1e-9) {
    for (std::size_t i = 1; i < weights.size(); ++i) weights[i] *= 1 + lost / others;
  } else {
    weights[1] += lost;
  }
}

void reweigh(std::span<double> weights, std::span<const Check> latest) {
  // Bayes' rule with Student's t, so that only a gross failure counts for much. A member that has no weight
  // gets a chance, and loses it again unless the rows speak for it.
  constexpr double chance = 0.002;
  // An error within this many deviations is no failure. Past them, the likelihood falls as the error's power.
  constexpr double tolerance = 2;
  constexpr double power = 3;
  PerMember<double> scores(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) scores[i] = std::log(weights[i] + chance);
  for (const auto& [members, y, weight, known] : latest) {
    double scale = std::numeric_limits<double>::infinity();
    for (const Spread& member : members)
      scale = deviation_of(member) > 0 ? std::min(scale, deviation_of(member)) : scale;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const double size = std::hypot(members[i].mean - y, tolerance * scale);
      scores[i] -= weight * power * std::log(std::isfinite(size) ? size + 1e-100 : 1e300);
    }
  }
  const double best = *std::ranges::max_element(scores);
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] = std::max(std::exp(scores[i] - best) - 5 * chance, 0.0);
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= total;
}

}  // namespace tanml::meta::detail
