// An experiment as data: tables of methods by settings. runner/runner.hpp runs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tanml/meta/adapter.hpp"

namespace tanml::apps::experiments {

using Tasks = std::vector<meta::Task>;

/// The tasks of one run, which every method sees.
struct Draw {
  Tasks training{};
  Tasks validation{};
  Tasks test{};
  /// Further sets on which what was fitted is scored, in the order of ResultTable::probes.
  std::vector<Tasks> probes{};
};

/// Predicts each task's query points from its support points. For classes, the largest output wins.
using Predict = std::function<std::vector<meta::Prediction>(std::span<const meta::Task>)>;

/// One run of a method.
struct Trial {
  const Draw& tasks;
  std::size_t iterations = 0;
  std::uint64_t seed = 0;
  autodiff::Device device{};
  /// To be called as training goes on. `current` is asked for only if a learning curve needs a point there.
  std::function<void(std::size_t done, std::size_t total, const std::function<Predict()>& current)> report;
};

struct Fitted {
  Predict predict;
  /// If the method compares tasks: how alike it finds each two of the first so many training tasks.
  std::function<meta::Tensor(std::size_t tasks)> similarity{};
};

struct Method {
  /// Methods of one name must be the same, since tables share their runs.
  std::string name;
  std::function<Fitted(const Trial&)> fit;
};

/// A column of a table. Settings of one name must be the same.
struct Setting {
  std::string name;
  std::function<Draw(std::uint64_t seed)> draw;
};

struct Row {
  Method method;
  /// The paper's figure for each setting, or none.
  std::vector<double> published{};
  /// In place of the method's name.
  std::string label = method.name;
};

enum class Metric {
  nmse,      ///< Σ(y − ŷ)² / Σy²
  accuracy,  ///< In per cent.
  mse,
};

struct ResultTable {
  /// As --tables takes it.
  std::string name;
  std::string title;
  std::vector<Setting> settings;
  std::vector<Row> rows;
  /// Whether the report shows the first run of the first setting in detail.
  bool illustrated = true;
  /// Whether each row ends with the seconds that one of its runs takes.
  bool timed = false;
  /// In place of the experiment's.
  std::optional<Metric> metric{};
  /// The names of its draws' probes. Each has a column after that of each setting.
  std::vector<std::string> probes{};
};

struct Protocol {
  std::size_t runs = 0;
  std::size_t iterations = 0;
};

struct Experiment {
  std::string title;
  std::string description;
  Metric metric = Metric::nmse;
  Protocol full;
  /// What takes under 3 minutes on 2 cores.
  Protocol quick;
  std::vector<ResultTable> tables;
  /// The axes of a fit to a task that has one input.
  std::string input_name = "x";
  std::string output_name = "y";

  Metric metric_of(const ResultTable& table) const { return table.metric.value_or(metric); }
};

}  // namespace tanml::apps::experiments
