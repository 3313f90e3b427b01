// Scoring each algorithm and baseline on every task, by a model that did not train on that task.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tanml/meta/model.hpp"

namespace tanml::meta {

/// A sample's mean, with its 95 % interval from Student's t distribution.
struct Estimate {
  double mean = 0;    ///< NaN without any value.
  double margin = 0;  ///< Half the interval's width. NaN with fewer than two values.
  std::size_t count = 0;

  double lower() const { return mean - margin; }
  double upper() const { return mean + margin; }
};

Estimate estimate_mean(std::span<const double> values);

/// The mean of a[i] − b[i]. Throws unless the two have the same length.
Estimate estimate_paired_difference(std::span<const double> a, std::span<const double> b);

/// Settings to try, under the name that they are ranked by.
struct Entrant {
  std::string name;
  Settings settings;
};

/// An entrant for each algorithm, or for the chosen one, with those of the settings that it can take,
/// completed. Throws for a setting that none can take.
std::vector<Entrant> algorithm_entrants(const Settings& chosen = {});

/// An entrant or a baseline. Its error on a task is the mean squared error, or for classes the Brier score.
struct Contender {
  std::string name;
  bool baseline = false;
  /// For each of Ranking::tasks. Only classes have accuracies.
  std::vector<double> task_errors{};
  std::vector<double> task_accuracies{};
  Estimate error{};
  /// Its error less the winner's, paired by task.
  Estimate excess{};

  /// Whether the 95 % interval of the excess is all above 0.
  bool beaten() const { return excess.lower() > 0; }
};

struct Ranking {
  std::string target;
  bool classes = false;
  std::size_t folds = 0;
  std::vector<std::string> tasks{};
  /// The winner first.
  std::vector<Contender> contenders{};
  /// The name of each entrant that could not be trained or scored, and the cause.
  std::vector<std::pair<std::string, std::string>> failures{};
};

/// A ranking for each target. The first entrant's seed deals the folds and halves the tasks for all, and
/// the progress callback sees all the runs as one. Throws if every entrant fails.
std::vector<Ranking> cross_validate(const Table& table, std::span<const Entrant> entrants,
                                    std::size_t folds = 5, const RunOptions& run = {});

}  // namespace tanml::meta
