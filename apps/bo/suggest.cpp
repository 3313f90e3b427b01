#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>

#include "commands.hpp"
#include "common/table_flags.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::bo {
namespace {

using kernels::Bound, kernels::CovarianceChoice, kernels::Optimizer;
using meta::counted, meta::in_quotes;

struct SuggestFlags {
  std::string history;
  std::string target;
  std::vector<std::string> bounds;
  std::string auxiliary;
  std::string auxiliary_target;
  DataFlags tables{.options = {.allow_no_rows = true}};
  kernels::OptimizerOptions options;
};

struct Space {
  std::vector<std::string> names;
  std::vector<Bound> bounds;
};

void add_bound(std::string_view text, const std::string& target, Space& space) {
  const auto refusal = [&](std::string_view cause) {
    return UsageError(fmt::format("--bound: {} {}", in_quotes(text), cause));
  };
  const std::size_t equals = text.rfind('=');
  const std::size_t colon = text.find(':', equals);
  if (equals == 0 || colon == std::string_view::npos) throw refusal("is not of the form NAME=LO:HI");
  const auto low = meta::parse_decimal<double>(text.substr(equals + 1, colon - equals - 1));
  const auto high = meta::parse_decimal<double>(text.substr(colon + 1));
  if (!low || !high || std::max(-*low, *high) > 1e100)
    throw refusal("needs a number on each side of the colon, from -1e100 to 1e100");
  if (*low > *high) throw refusal(fmt::format("is reversed: write {}:{}", *high, *low));
  if (*low == *high) throw refusal("leaves nothing to choose: leave a fixed setting out");
  const std::string_view name = text.substr(0, equals);
  if (meta::same_name(name, target) ||
      std::ranges::any_of(space.names, std::bind_front(meta::same_name, name)))
    throw UsageError(fmt::format("--bound: {} is the target, or has a bound already", in_quotes(name)));
  space.names.emplace_back(name);
  space.bounds.push_back({*low, *high});
}

Space space_of(const SuggestFlags& flags) {
  Space space;
  for (const std::string& text : flags.bounds) add_bound(text, flags.target, space);
  if (space.bounds.size() > Optimizer::max_dimensions) {
    throw UsageError(fmt::format("there are {} bounds, but the limit is {}", space.bounds.size(),
                                 Optimizer::max_dimensions));
  }
  return space;
}

struct Run {
  std::vector<double> point;
  /// NaN if the run failed.
  double value = 0;
};

std::vector<Run> read_runs(DataFlags file, const std::string& path, const Space& space,
                           const std::string& target, std::size_t limit) {
  meta::Columns columns{
      .targets = {target}, .features = space.names, .kinds = {{target, meta::ColumnKind::number}}};
  for (const std::string& name : space.names) columns.kinds[name] = meta::ColumnKind::number;
  file.path = path;
  const meta::Table table = file.read(columns);
  if (table.row_count() > limit)
    throw Error(fmt::format("{}: there are {} rows, but the limit is {}", path, table.row_count(), limit));
  if (table.row_count() == 0) return {};

  const meta::Points points = table.task(0).points;
  std::vector<Run> runs(points.size());
  for (std::size_t row = 0; row < runs.size(); ++row) {
    runs[row].value = points.y[row];
    for (std::size_t d = 0; d < space.names.size(); ++d) {
      if (std::isnan(runs[row].point.emplace_back(points.x[row * space.names.size() + d]))) {
        throw Error(fmt::format("{}: row {} below the header has no {}, and only the target may be empty",
                                path, row + 1, in_quotes(space.names[d])));
      }
    }
  }
  return runs;
}

std::vector<Run> read_history(const SuggestFlags& flags, const Space& space) {
  namespace fs = std::filesystem;
  if (flags.history != "-" &&
      (!fs::exists(flags.history) || (fs::is_regular_file(flags.history) && fs::is_empty(flags.history)))) {
    note(fmt::format("{} {}, so this is the first run.", flags.history,
                     fs::exists(flags.history) ? "is empty" : "does not exist"));
    return {};
  }
  return read_runs(flags.tables, flags.history, space, flags.target, Optimizer::max_runs);
}

kernels::AuxiliaryData read_auxiliary(const SuggestFlags& flags, const Space& space) {
  const std::string& target = flags.auxiliary_target.empty() ? flags.target : flags.auxiliary_target;
  std::vector<double> x;
  std::vector<double> y;
  for (const Run& run :
       read_runs(flags.tables, flags.auxiliary, space, target, Optimizer::max_auxiliary_points)) {
    if (std::isnan(run.value)) continue;
    x.insert(x.end(), run.point.begin(), run.point.end());
    y.push_back(run.value);
  }
  return {.x = {{y.size(), space.names.size()}, x}, .y = y};
}

void describe_history(const std::vector<Run>& runs, const Space& space) {
  const auto failed = std::ranges::count_if(runs, [](const Run& run) { return std::isnan(run.value); });
  const auto outside = std::ranges::count_if(runs, [&](const Run& run) {
    const auto within = [](double x, const Bound& bound) { return x >= bound.low && x <= bound.high; };
    return !std::ranges::equal(run.point, space.bounds, within);
  });
  if (failed > 0) note(fmt::format("Keeping away from {} without a value.", counted(failed, "run")));
  if (outside > 0) note(fmt::format("Learning from {} outside the bounds too.", counted(outside, "run")));
}

void describe_suggestion(const kernels::Suggestion& suggestion,
                         const std::optional<kernels::Tuning>& tuning) {
  if (tuning && tuning->flat) {
    note(
        "The auxiliary data is flat: within the bounds it is constant, or shows no pattern that predicts it. "
        "The search goes on with the plain covariance.");
  } else if (tuning) {
    note(fmt::format("A machine trained on the auxiliary data predicts {:.0f} % of its variance.",
                     100 * tuning->explained));
    if (!suggestion.exploratory)
      note(fmt::format("The tuned covariance has {:.0f} % of the weight.", 100 * suggestion.tuned_weight));
  }
  if (suggestion.exploratory)
    note("There are too few different values to go by, so this point only spreads the runs out.");
}

/// To about a millionth of the range, since people copy it by hand. Never beyond the bounds.
std::string rounded(double value, const Bound& bound) {
  const double extra_digits = std::log10(std::max(-bound.low, bound.high) / (bound.high - bound.low));
  const std::string text =
      fmt::format("{:.{}g}", value, std::clamp(7 + static_cast<int>(extra_digits), 7, 17));
  return fmt::to_string(std::clamp(meta::parse_decimal<double>(text).value_or(value), bound.low, bound.high));
}

void suggest(const SuggestFlags& flags) {
  const Space space = space_of(flags);
  if (flags.options.covariance == CovarianceChoice::tuned && flags.auxiliary.empty())
    throw UsageError("--covariance tuned needs --auxiliary");
  const std::vector<Run> history = read_history(flags, space);

  kernels::OptimizerOptions options = flags.options;
  options.bounds = space.bounds;
  if (!flags.auxiliary.empty()) options.auxiliary = read_auxiliary(flags, space);

  Optimizer optimizer(options);
  for (const Run& run : history) optimizer.tell(run.point, run.value);
  const kernels::Suggestion suggestion = optimizer.ask();
  describe_history(history, space);
  describe_suggestion(suggestion, optimizer.tuning());

  std::vector<std::string> header;
  std::vector<std::string> cells;
  for (std::size_t d = 0; d < space.bounds.size(); ++d) {
    header.push_back(meta::csv_field(space.names[d]));
    cells.push_back(rounded(suggestion.point[d], space.bounds[d]));
  }
  std::cout << fmt::format("{}\n{}\n", fmt::join(header, ","), fmt::join(cells, ","));
}

}  // namespace

void add_suggest_command(Command& program) {
  Command command =
      program.subcommand({.name = "suggest",
                          .summary = "Print the next point to try, as CSV",
                          .example = "tanml-bo suggest --history runs.csv --target yield --maximize \\\n"
                                     "  --bound heat=20:90 --bound minutes=5:60 --auxiliary last-year.csv"});
  auto& flags = command.on_run(suggest);
  command.option("--history", flags.history, "A table of the runs so far; a failed run has an empty target")
      .value_name("FILE")
      .required();
  command.option("--target", flags.target, "The column to minimise").value_name("COL").required();
  command.option("--bound", flags.bounds, "A column to choose, and its range; give one for each")
      .value_name("NAME=LO:HI")
      .required();
  command.flag("--maximize", flags.options.maximize, "Look for the largest target, not the smallest");
  const Option auxiliary =
      command.option("--auxiliary", flags.auxiliary, "A table of runs of a related experiment")
          .value_name("FILE");
  command.option("--auxiliary-target", flags.auxiliary_target, "Its target, if that has another name")
      .value_name("COL")
      .needs(auxiliary);
  using enum CovarianceChoice;
  command.choice("--covariance", flags.options.covariance,
                 {{"weighed", weighed}, {"plain", plain}, {"tuned", tuned}},
                 "weighed is plain and tuned together, by the evidence [weighed]");
  const auto no_trend = [&flags] { flags.options.trend = false; };
  command.flag("--no-trend", no_trend, "weighed: do not consider that the target follows the auxiliary one");
  add_acquisition_flags(command, flags.options);
  command.option("--seed", flags.options.seed, "Decides every random draw");
  flags.tables.add_conventions_to(command);
}

}  // namespace tanml::apps::bo
