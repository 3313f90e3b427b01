#include "experiments/runner/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/json_output.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::experiments {
namespace {

/// The mean to three digits, and the margin to as many places.
std::string estimate_text(const Estimate& estimate) {
  const auto& [mean, margin, count] = estimate;
  const bool has_margin = !std::isnan(margin);
  if (mean >= 1000 || (mean > 0 && mean < 1e-3))
    return has_margin ? fmt::format("{:.1e} ± {:.0e}", mean, margin) : fmt::format("{:.1e}", mean);
  const int places = mean > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(mean))), 0, 5) : 0;
  return fmt::format("{:.{}f}", mean, places) + (has_margin ? fmt::format(" ± {:.{}f}", margin, places) : "");
}

std::string cell_text(const Cell& cell) {
  if (cell.diverged() == cell.runs.size()) return "all diverged";
  return estimate_text(cell.estimate()) +
         (cell.diverged() > 0 ? fmt::format(", {} diverged", cell.diverged()) : "");
}

bool has_published(const ResultTable& table) {
  return std::ranges::any_of(table.rows, [](const Row& row) { return !row.published.empty(); });
}

const char* metric_key(Metric metric) {
  return metric == Metric::accuracy ? "accuracy" : metric == Metric::nmse ? "nmse" : "mse";
}

Json cell_json(const Cell& cell, const std::vector<std::string>& probes) {
  const Estimate estimate = cell.estimate();
  Json json = {{"mean", estimate.mean},
               {"lower", estimate.lower()},
               {"upper", estimate.upper()},
               {"diverged", cell.diverged()}};
  for (const Outcome& run : cell.runs) {
    json["scores"].push_back(run.score.value_or(std::nan("")));
    json["seconds"].push_back(run.seconds);
    if (run.coverage) json["coverages"].push_back(*run.coverage);
  }
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const Estimate own = cell.probe(index);
    json["probes"][probes[index]] = {{"mean", own.mean}, {"lower", own.lower()}, {"upper", own.upper()}};
  }
  return json;
}

}  // namespace

Estimate Cell::estimate() const {
  Numbers scores;
  for (const Outcome& run : runs) {
    if (run.score) scores.push_back(*run.score);
  }
  Estimate estimate = meta::estimate_mean(scores);
  if (runs.size() == 1) estimate.margin = runs.front().margin.value_or(estimate.margin);
  return estimate;
}

Estimate Cell::probe(std::size_t index) const {
  Numbers scores;
  for (const Outcome& run : runs) {
    if (index < run.probes.size()) scores.push_back(run.probes[index]);
  }
  return meta::estimate_mean(scores);
}

std::string Results::metric_name(const ResultTable& table) const {
  const Metric metric = experiment.metric_of(table);
  return metric == Metric::accuracy ? "accuracy, %" : metric == Metric::nmse ? "NMSE" : "MSE";
}

std::string Results::method() const {
  const auto describe = [](const Protocol& of) {
    return fmt::format("{} of at most {} iterations", meta::counted(of.runs, "run"), of.iterations);
  };
  const bool shortened =
      protocol.runs < experiment.full.runs || protocol.iterations < experiment.full.iterations;
  const bool over_tasks = protocol.runs == 1 && experiment.metric == Metric::accuracy;
  const bool published = std::ranges::any_of(experiment.tables, has_published);
  return fmt::format(
      "Each cell is the mean of {}, from seed {}, with its 95 % interval{}.{}{}", describe(protocol), seed,
      over_tasks ? " over the test tasks" : "", published ? " The paper's figure is in brackets." : "",
      shortened ? fmt::format("\nThis is shortened: --full does {}.", describe(experiment.full)) : "");
}

std::vector<TextRow> Results::rows(const ResultTable& table) const {
  std::vector<TextRow> lines{{metric_name(table)}};
  for (const Setting& setting : table.settings) {
    lines[0].push_back(setting.name);
    lines[0].insert(lines[0].end(), table.probes.begin(), table.probes.end());
  }
  if (table.timed) lines[0].emplace_back("seconds a run");
  for (const Row& row : table.rows) {
    TextRow& line = lines.emplace_back(TextRow{row.label});
    Numbers seconds;
    for (std::size_t column = 0; column < table.settings.size(); ++column) {
      const Cell& own = cell(table.settings[column], row);
      line.push_back(cell_text(own) +
                     (row.published.empty() ? "" : fmt::format(" ({})", row.published.at(column))));
      for (std::size_t index = 0; index < table.probes.size(); ++index) {
        const Estimate probe = own.probe(index);
        line.push_back(probe.count > 0 ? estimate_text(probe) : "");
      }
      for (const Outcome& run : own.runs) seconds.push_back(run.seconds);
    }
    if (table.timed) line.push_back(fmt::format("{:.0f}", meta::estimate_mean(seconds).mean));
  }
  return lines;
}

std::string Results::text() const {
  std::string text = experiment.title + '\n';
  for (const ResultTable& table : experiment.tables)
    text += fmt::format("\n{}\n{}", table.title, text_table(rows(table)));
  return fmt::format("{}\n{}\n", text, method());
}

std::string Results::json() const {
  Json json = {{"experiment", experiment.title},
               {"metric", metric_key(experiment.metric)},
               {"runs", protocol.runs},
               {"iterations", protocol.iterations},
               {"seed", seed}};
  for (const ResultTable& table : experiment.tables) {
    Json& entry = json["tables"].emplace_back(Json{
        {"name", table.name}, {"title", table.title}, {"metric", metric_key(experiment.metric_of(table))}});
    for (const Row& row : table.rows) {
      for (std::size_t column = 0; column < table.settings.size(); ++column) {
        Json& own = entry["cells"].emplace_back(
            Json{{"method", row.label},
                 {"setting", table.settings[column].name},
                 {"published", row.published.empty() ? std::nan("") : row.published.at(column)}});
        own.update(cell_json(cell(table.settings[column], row), table.probes));
      }
    }
  }
  return json.dump(2) + '\n';
}

}  // namespace tanml::apps::experiments
