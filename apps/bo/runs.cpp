#include "runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "tanml/meta/io.hpp"

namespace tanml::apps::bo {
namespace {

using kernels::Optimizer;
using meta::in_quotes;

void check_cell(const Setting& setting, double cell, const std::string& place) {
  if (std::isnan(cell)) {
    const char* const hint =
        setting.is_categorical() ? R"(; if an option is spelt like NA or null, give --missing "")" : "";
    throw Error(fmt::format("{}: there is no {}, and only the target may be empty{}", place,
                            in_quotes(setting.name), hint));
  }
  if (setting.kind == kernels::SettingKind::logarithmic && cell <= 0) {
    throw Error(fmt::format("{}: {} is {}, but a logarithmic setting must be above 0", place,
                            in_quotes(setting.name), cell));
  }
}

void check_experiment_count(std::size_t count, std::string_view source) {
  if (count > Optimizer::max_experiments) {
    throw Error(fmt::format("{}: there are {} earlier experiments, but the limit is {}", source, count,
                            Optimizer::max_experiments));
  }
}

}  // namespace

bool Run::is_within(const Settings& settings) const {
  const auto within = [](double x, const kernels::Bound& bound) { return x >= bound.low && x <= bound.high; };
  return std::ranges::equal(point, settings, within, {}, &Setting::bound);
}

meta::Table RunReader::read(const std::string& path, const std::string& task) const {
  using enum meta::ColumnKind;
  meta::Columns columns{.task = task, .targets = {target}, .kinds = {{target, number}}};
  for (const Setting& setting : settings) {
    columns.features.push_back(setting.name);
    columns.kinds[setting.name] = setting.is_categorical() ? category : number;
  }
  DataFlags file = conventions;
  file.path = path;
  file.options.allow_no_rows = true;
  file.options.allow_pending = true;
  return file.read(columns);
}

Experiment RunReader::experiment_of(const meta::Table& table, std::size_t task) const {
  const auto [name, points] = table.task(task);
  const std::vector<meta::RowSource> sources = table.sources(task);
  Experiment experiment{name};
  for (std::size_t row = 0; row < sources.size(); ++row) {
    Run run{.value = points.y[row], .place = sources[row].place};
    for (const Setting& setting : settings) {
      const std::size_t column = run.point.size();
      std::optional<double> value = points.x[row * settings.size() + column];
      check_cell(setting, *value, run.place);
      if (setting.is_categorical()) {
        const auto& texts = table.categories(table.columns().features[column]);
        const std::string& text = texts[static_cast<std::size_t>(*value)];
        value = setting.option_in(text);
        if (!value) {
          experiment.unknown_options.push_back(fmt::format("{}: {} is not an option of {}", run.place,
                                                           in_quotes(text), in_quotes(setting.name)));
          break;
        }
      }
      run.point.push_back(*value);
    }
    if (run.point.size() == settings.size())
      (sources[row].pending ? experiment.pending : experiment.finished).push_back(std::move(run));
  }
  return experiment;
}

Experiment RunReader::history(const std::string& path) const {
  namespace fs = std::filesystem;
  if (path != "-" && (!fs::exists(path) || (fs::is_regular_file(path) && fs::is_empty(path)))) {
    note(fmt::format("{} {}, so this is the first run.", path,
                     fs::exists(path) ? "is empty" : "does not exist"));
    return {};
  }
  const meta::Table table = read(path, "");
  if (table.row_count() > Optimizer::max_runs) {
    throw Error(fmt::format("{}: there are {} rows, but the limit is {}", path, table.row_count(),
                            Optimizer::max_runs));
  }
  return table.row_count() == 0 ? Experiment() : experiment_of(table, 0);
}

std::vector<Experiment> RunReader::earlier(const std::vector<std::string>& paths,
                                           const std::string& task) const {
  check_experiment_count(paths.size(), "--auxiliary");
  std::vector<Experiment> experiments;
  for (const std::string& path : paths) {
    const meta::Table table = read(path, task);
    if (table.row_count() == 0) experiments.push_back({path});
    check_experiment_count(experiments.size() + table.task_count(), path);
    for (std::size_t index = 0; index < table.task_count(); ++index) {
      Experiment& experiment = experiments.emplace_back(experiment_of(table, index));
      experiment.failures =
          std::erase_if(experiment.finished, [](const Run& run) { return std::isnan(run.value); });
      if (experiment.finished.size() > Optimizer::max_auxiliary_points) {
        throw Error(fmt::format("{}: there are {} rows{}, but the limit is {} for each experiment{}", path,
                                experiment.finished.size(),
                                task.empty() ? "" : " of " + in_quotes(experiment.name),
                                Optimizer::max_auxiliary_points,
                                task.empty() ? "; if it holds several, give --auxiliary-task" : ""));
      }
      if (task.empty()) {
        experiment.name = path;
      } else if (paths.size() > 1) {
        experiment.name += " in " + path;
      }
    }
  }
  return experiments;
}

}  // namespace tanml::apps::bo
