#include "data/inputs/level_effects.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tanml::meta::detail {
namespace {

/// One side of the crossing.
struct Factor {
  std::vector<Mean> means;
  /// The noise's variance over the effects'.
  double shrinkage = 1;

  double effect(std::size_t level) const { return means[level].value(shrinkage); }
};

struct Rating {
  std::size_t task;
  std::size_t level;
  double y;
};

/// By a one-way analysis of variance of what the other factor leaves. Each rank has the means of its own
/// tasks, and of all levels.
void refit(Factor& factor, std::size_t Rating::*own, const Factor& other, std::size_t Rating::*others,
           std::span<const Rating> ratings, const Peers& peers) {
  std::ranges::fill(factor.means, Mean{});
  double squares = 0;
  const auto add_ratings = [&] {
    for (const Rating& rating : ratings) {
      const double rest = rating.y - other.effect(rating.*others);
      factor.means[rating.*own].add(rest);
      squares += rest * rest;
    }
  };
  double between = 0;
  double groups = 0;
  const auto add_means = [&] {
    for (const Mean& mean : factor.means) {
      between += mean.total * mean.value();
      groups += mean.weight > 0 ? 1 : 0;
    }
  };
  if (own == &Rating::task) {
    peers.in_turn(add_ratings, squares);
    peers.in_turn(add_means, between, groups);
  } else {
    peers.in_turn(add_ratings, squares, factor.means);
    add_means();
  }
  const auto rows = static_cast<double>(peers.total(ratings.size()));
  const double noise = rows > groups ? (squares - between) / (rows - groups) : 0;
  const double variance = (between - groups * noise) / rows;
  factor.shrinkage = variance > 0 ? std::clamp(noise / variance, 0.1, 100.0) : 100;
}

/// Centred, and with its extremes drawn in, so that neither a typo nor a huge task decides an effect.
std::vector<Rating> ratings_of(const Column& column, std::span<const double> target,
                               std::span<const TaskRows> tasks, const Peers& peers) {
  std::vector<Rating> ratings;
  Numbers values;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    for (const std::size_t row : tasks[task].rows) {
      if (std::isnan(column.values[row]) || std::isnan(target[row])) continue;
      ratings.push_back(
          {task, static_cast<std::size_t>(column.values[row]), values.emplace_back(target[row])});
    }
  }
  const double low = quantile_of(values, 0.002, peers);
  const double high = quantile_of(values, 0.998, peers);
  Mean mean;
  peers.in_turn(
      [&] {
        for (Rating& rating : ratings) mean.add(rating.y = std::clamp(rating.y, low, high));
      },
      mean);
  for (Rating& rating : ratings) rating.y -= mean.value();
  return ratings;
}

}  // namespace

LevelEffects LevelEffects::fit(const Column& column, std::span<const double> target, const TableData& table) {
  const std::vector<TaskRows>& tasks = table.tasks;
  const std::vector<Rating> ratings = ratings_of(column, target, tasks, table.peers);
  Factor of_tasks{std::vector<Mean>(tasks.size())};
  Factor levels{std::vector<Mean>(column.categories.size())};
  for (int pass = 0; pass < 8; ++pass) {
    refit(of_tasks, &Rating::task, levels, &Rating::level, ratings, table.peers);
    refit(levels, &Rating::level, of_tasks, &Rating::task, ratings, table.peers);
  }
  LevelEffects effects{.of_levels = {}, .of_rows = Numbers(target.size())};
  for (std::size_t level = 0; level < levels.means.size(); ++level)
    effects.of_levels.push_back(levels.effect(level));

  auto rating = ratings.begin();
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    std::map<std::size_t, Mean> others;
    for (; rating != ratings.end() && rating->task == task; ++rating) {
      Mean& mean = others.try_emplace(rating->level, levels.means[rating->level]).first->second;
      mean.add(rating->y - of_tasks.effect(task), -1);
    }
    for (const std::size_t row : tasks[task].rows) {
      if (std::isnan(column.values[row]) || std::isnan(target[row])) continue;
      const Mean& mean = others.at(static_cast<std::size_t>(column.values[row]));
      effects.of_rows[row] = mean.weight > 0 ? mean.value(levels.shrinkage) : 0;
    }
  }
  return effects;
}

}  // namespace tanml::meta::detail
