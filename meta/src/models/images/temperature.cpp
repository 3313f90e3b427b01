#include "models/images/temperature.hpp"

#include <algorithm>
#include <cmath>

#include "data/minimise.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {
namespace {

/// Far beyond any fit, and near enough for every temperature to be finite and above 0.
constexpr double largest_temperature_coefficient = 10;

double mean_cross_entropy(const LabelledLogits& sample, double temperature) {
  const std::size_t ways = sample.size.ways;
  Mean loss;
  for (std::size_t row = 0; row < sample.labels.size(); ++row) {
    const std::span<const double> logits = std::span(sample.logits).subspan(row * ways, ways);
    // By way of the likeliest class, whose probability cannot underflow.
    const double margin = std::ranges::max(logits) - logits[sample.labels[row]];
    loss.add(margin / temperature - std::log(std::ranges::max(class_probabilities(logits, temperature))));
  }
  return loss.value();
}

}  // namespace

Temperature Temperature::fit(std::span<const LabelledLogits> samples, std::size_t images) {
  double most_ways = 1;
  for (const LabelledLogits& sample : samples)
    most_ways = std::max(most_ways, static_cast<double>(sample.size.ways));
  const auto with = [&](const Numbers& c) { return Temperature{c[0], c[1], c[2], most_ways}; };
  const auto objective = [&](const Numbers& coefficients) {
    const Temperature trial = with(coefficients);
    Mean loss;
    for (const LabelledLogits& sample : samples) loss.add(mean_cross_entropy(sample, trial.at(sample.size)));
    // A standard normal prior, lest a few images that are all labelled right make the model certain.
    return static_cast<double>(images) * loss.value() + dot(coefficients, coefficients) / 2;
  };
  const Search search{.low = -largest_temperature_coefficient,
                      .high = largest_temperature_coefficient,
                      .first_step = 0.5,
                      .last_step = 1e-3,
                      .most_evaluations = 200};
  return with(minimise(objective, Numbers(3, 0.0), search).second);
}

Temperature Temperature::from_list(const Numbers& list) {
  const auto is_possible = [](double value) { return std::abs(value) <= largest_temperature_coefficient; };
  if (list.size() != 4 || !std::all_of(list.begin(), list.end() - 1, is_possible) || !(list[3] >= 1))
    throw Error("the temperature of the probabilities is impossible");
  return {list[0], list[1], list[2], list[3]};
}

double Temperature::at(EpisodeSize size) const {
  const double ways = std::min(static_cast<double>(size.ways), most_ways);
  return std::exp(log_factor) * std::pow(ways, ways_power) * std::pow(size.shots, shots_power);
}

Numbers class_probabilities(std::span<const double> logits, double temperature) {
  Numbers chances(logits.begin(), logits.end());
  apply_softmax(chances, temperature);
  return chances;
}

}  // namespace tanml::meta::detail
