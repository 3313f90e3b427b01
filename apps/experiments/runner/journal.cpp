#include "experiments/runner/journal.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/output.hpp"

namespace tanml::apps::experiments {
namespace {

/// JSON has null for a number that is not finite.
Numbers read_numbers(const nlohmann::json& list) {
  Numbers numbers;
  for (const nlohmann::json& entry : list)
    numbers.push_back(entry.is_null() ? std::nan("") : entry.get<double>());
  return numbers;
}

Outcome read_outcome(const nlohmann::json& json) {
  Outcome outcome{.seconds = json.at("seconds"),
                  .details = {.curve_iterations = read_numbers(json.at("curve").at(0)),
                              .curve_scores = read_numbers(json.at("curve").at(1)),
                              .similarity = read_numbers(json.at("similarity"))}};
  if (json.contains("score")) outcome.score = json.at("score");
  if (json.contains("margin")) outcome.margin = json.at("margin");
  if (json.contains("coverage")) outcome.coverage = json.at("coverage");
  if (json.contains("probes")) outcome.probes = read_numbers(json.at("probes"));
  if (json.contains("probe curve")) outcome.details.probe_curve_scores = read_numbers(json.at("probe curve"));
  for (const nlohmann::json& fit : json.at("fits")) {
    outcome.details.fits.push_back(
        {read_numbers(fit.at(0)), read_numbers(fit.at(1)), read_numbers(fit.at(2)), read_numbers(fit.at(3))});
  }
  return outcome;
}

}  // namespace

std::string journal_line(const std::string& key, const Outcome& outcome) {
  const Details& details = outcome.details;
  nlohmann::json json = {{"seconds", outcome.seconds},
                         {"curve", std::vector{details.curve_iterations, details.curve_scores}},
                         {"fits", nlohmann::json::array()},
                         {"similarity", details.similarity}};
  if (outcome.score) json["score"] = *outcome.score;
  if (outcome.margin) json["margin"] = *outcome.margin;
  if (outcome.coverage) json["coverage"] = *outcome.coverage;
  if (!outcome.probes.empty())
    json.update({{"probes", outcome.probes}, {"probe curve", details.probe_curve_scores}});
  for (const auto& [x, mean, lower, upper] : details.fits)
    json["fits"].push_back(std::vector{x, mean, lower, upper});
  return nlohmann::json{{"key", key}, {"outcome", json}}.dump() + '\n';
}

Outcomes parse_journal(std::string_view lines) {
  Outcomes outcomes;
  std::istringstream stream{std::string(lines)};
  for (std::string line; std::getline(stream, line);) {
    try {
      const nlohmann::json entry = nlohmann::json::parse(line);
      outcomes.emplace(entry.at("key").get<std::string>(), read_outcome(entry.at("outcome")));
    } catch (const nlohmann::json::exception&) {
      continue;  // That run is done again.
    }
  }
  return outcomes;
}

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {
  constexpr std::string_view header = "{\"journal\":\"tanml experiment\"}\n";
  check_writable(path_);
  if (std::filesystem::is_regular_file(path_) && !std::filesystem::is_empty(path_)) {
    std::ifstream earlier(path_, std::ios::binary);
    std::string start(header.size(), '\0');
    if (!earlier.read(start.data(), std::ssize(start)) || start != header)
      throw Error(fmt::format("{} is not a journal: name another file with --journal", path_.string()));
    earlier_lines_.assign(std::istreambuf_iterator<char>(earlier), {});
    file_.open(path_, std::ios::binary | std::ios::app);
    if (earlier_lines_.empty() || earlier_lines_.ends_with('\n')) return;
    earlier_lines_ += '\n';
    append("\n");
  } else {
    file_.open(path_, std::ios::binary);
    append(header);
  }
}

void Journal::append(std::string_view lines) {
  if (!(file_ << lines << std::flush)) throw Error(fmt::format("cannot write {}", path_.string()));
}

}  // namespace tanml::apps::experiments
