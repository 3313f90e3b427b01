// Temperature scaling, which makes the probabilities of a model of images as high as its accuracy.
#pragma once

#include <span>
#include <vector>

#include "data/statistics.hpp"

namespace tanml::meta::detail {

/// How hard an episode is.
struct EpisodeSize {
  std::size_t ways = 0;
  /// The harmonic mean, if classes differ.
  double shots = 0;
};

/// The logits of some query images, from episodes of one size.
struct LabelledLogits {
  EpisodeSize size;
  /// (labels, ways)
  Numbers logits{};
  std::vector<std::size_t> labels{};
};

/// What logits are divided by, which changes no label. More shots make a model surer faster than they make it
/// right, so this is a power of the shots, times one of the ways.
struct Temperature {
  double log_factor = 0;
  double ways_power = 0;
  double shots_power = 0;
  /// More ways count as so many, the most that were fitted. A power from a few classes goes far wrong beyond.
  double most_ways = 1;

  /// By the likelihood of episodes that were drawn from so many images, of classes that the model did not
  /// learn from.
  static Temperature fit(std::span<const LabelledLogits> samples, std::size_t images);
  /// Throws unless a fit could have given it.
  static Temperature from_list(const Numbers& list);

  Numbers to_list() const { return {log_factor, ways_power, shots_power, most_ways}; }
  double at(EpisodeSize size) const;
};

/// The softmax of logits over a temperature.
Numbers class_probabilities(std::span<const double> logits, double temperature);

}  // namespace tanml::meta::detail
