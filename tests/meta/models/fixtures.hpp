#pragma once

#include <fmt/format.h>

#include <sstream>
#include <string>
#include <vector>

#include "tanml/meta/model.hpp"

namespace tanml::meta {

/// From rows of id, x and y.
inline Table table_of(const std::string& rows, bool ordered = false) {
  std::istringstream csv("id,x,y\n" + rows);
  return Table::read(
      csv, "in.csv",
      {.task = "id", .targets = {"y"}, .order = ordered ? std::optional<std::string>("x") : std::nullopt});
}

/// Tasks of 8 points on the parallel lines y = level + x, named PREFIX0, PREFIX1 and so on.
inline std::string parallel_lines(const std::string& prefix, int tasks, std::uint64_t seed = 0) {
  Random random(seed);
  std::string rows;
  for (int task = 0; task < tasks; ++task) {
    const double level = random.uniform(-2, 2);
    for (int point = 0; point < 8; ++point) {
      const double x = random.uniform(-1, 1);
      rows += fmt::format("{}{},{},{}\n", prefix, task, x, level + x);
    }
  }
  return rows;
}

/// What a model of one target predicts.
inline Tensor predicted(const Model& model, const Table& table, const RunOptions& run = {}) {
  return model.predict(table, run).front().values.mean;
}

inline BaselineScore baseline(const Scores& scores, const std::string& name) {
  for (const BaselineScore& candidate : scores.baselines) {
    if (candidate.name == name) return candidate;
  }
  throw Error("there is no baseline " + name);
}

inline RunOptions noting(std::vector<std::string>& notes) {
  return {.note = [&notes](const std::string& note) { notes.push_back(note); }};
}

}  // namespace tanml::meta
