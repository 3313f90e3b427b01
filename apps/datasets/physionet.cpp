#include "datasets/physionet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "tanml/meta/io.hpp"

namespace tanml::apps {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view record_header = "Time,Parameter,Value";
constexpr double missing = -1;

/// Removes from `text` all up to the first separator, and returns it.
std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

std::string_view take_line(std::string_view& text) {
  std::string_view line = take_until('\n', text);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

struct Measurement {
  double minute;
  std::string_view variable;
  double value;
};

std::optional<Measurement> parse_measurement(std::string_view line) {
  const auto hours = meta::parse_decimal<unsigned>(take_until(':', line));
  const auto minutes = meta::parse_decimal<unsigned>(take_until(',', line));
  const std::string_view variable = take_until(',', line);
  const auto value = meta::parse_decimal<double>(line);
  if (!hours || !minutes || *minutes >= 60 || !value) return std::nullopt;
  return Measurement{.minute = 60.0 * *hours + *minutes, .variable = variable, .value = *value};
}

/// One variable's points in a record. Every variable that the record has is added to `variables`.
meta::Points read_record(std::string_view text, const std::string& place, std::string_view variable,
                         std::set<std::string, std::less<>>& variables) {
  if (take_line(text) != record_header)
    throw Error(fmt::format("{}:1: the header is not {}", place, record_header));
  std::vector<double> minutes;
  std::vector<double> values;
  for (std::size_t number = 2; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (line.empty()) continue;
    const std::optional<Measurement> measurement = parse_measurement(line);
    if (!measurement) {
      throw Error(
          fmt::format("{}:{}: {:?} is not of the form HH:MM,name,number", place, number, line.substr(0, 60)));
    }
    if (!variables.contains(measurement->variable)) variables.emplace(measurement->variable);
    if (measurement->variable != variable || measurement->value == missing) continue;
    minutes.push_back(measurement->minute);
    values.push_back(measurement->value);
  }
  const autodiff::Shape column{values.size(), 1};
  return {.x = {column, std::move(minutes)}, .y = {column, std::move(values)}};
}

}  // namespace

std::vector<meta::NamedPoints> icu_tasks(const fs::path& source, const IcuOptions& options) {
  std::map<std::size_t, meta::Points> records;
  std::set<std::string, std::less<>> variables;
  const auto id_of = [](const fs::path& name) {
    return meta::parse_decimal<std::size_t>(name.stem().string());
  };
  const auto is_record = [&](const fs::path& name, std::string_view /*start*/) {
    return id_of(name) && name.extension() == ".txt";
  };
  const auto add = [&](const fs::path& name, std::string_view contents) {
    const auto id = id_of(name);
    const std::string place = (source / name.relative_path()).string();
    if (records.contains(*id)) throw Error(fmt::format("{}: record {} is in the source twice", place, *id));
    records[*id] = read_record(contents, place, options.variable, variables);
  };
  meta::for_each_file(source, {is_record, add});
  if (records.empty()) {
    throw Error(
        fmt::format("{}: there are no PhysioNet records, with names like 132539.txt", source.string()));
  }
  if (!variables.contains(options.variable)) {
    throw Error(fmt::format("{}: there is no variable {:?}; the records have {}", source.string(),
                            options.variable, fmt::join(variables, ", ")));
  }

  std::vector<meta::NamedPoints> tasks;
  for (auto& [id, points] : records) {
    if (points.size() < options.min_values || points.size() > options.max_values) continue;
    tasks.push_back({fmt::to_string(id), std::move(points)});
  }
  if (tasks.empty()) {
    throw Error(fmt::format("{}: no patient has {} to {} values of {}", source.string(), options.min_values,
                            options.max_values, options.variable));
  }
  return tasks;
}

meta::Columns icu_columns() { return {.task = "patient", .targets = {"value"}, .order = "minute"}; }

}  // namespace tanml::apps
