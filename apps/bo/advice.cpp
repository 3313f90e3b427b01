#include "advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tanml/meta/io.hpp"

namespace tanml::apps::bo {
namespace {

using meta::counted, meta::in_quotes;
using Sentences = std::vector<std::string>;

/// A note names so many runs or experiments.
constexpr std::size_t most_named = 3;

std::string first_few(Sentences names) {
  const bool more = names.size() > most_named;
  names.resize(std::min(names.size(), most_named));
  return fmt::format("{}{}", fmt::join(names, ", "), more ? " and others" : "");
}

void describe_unknown_options(const Advice& advice, Sentences& notes) {
  Sentences unknown = advice.history.unknown_options;
  for (const Experiment& experiment : advice.earlier)
    unknown.insert(unknown.end(), experiment.unknown_options.begin(), experiment.unknown_options.end());
  if (unknown.empty()) return;
  notes.push_back(
      fmt::format("{}. Leaving out {} with such a value.", unknown[0], counted(unknown.size(), "run")));
}

/// Names the few best results if they lie far beyond the rest, though they were not left out for it.
void describe_far_results(std::vector<Run> runs, const std::vector<std::size_t>& outliers, bool maximize,
                          Sentences& notes) {
  // In ranges of the others: as far as a dropped decimal point goes.
  constexpr double gap = 6;
  constexpr std::size_t least_others = 4;
  for (const std::size_t run : outliers) runs[run].value = NAN;
  std::erase_if(runs, [](const Run& run) { return std::isnan(run.value); });
  std::ranges::stable_sort(runs, {}, [&](const Run& run) { return maximize ? -run.value : run.value; });
  Sentences far;
  for (std::size_t next = 1; next + std::max(next, least_others) <= runs.size(); ++next) {
    far.push_back(fmt::format("{} ({})", runs[next - 1].value, runs[next - 1].place));
    const double range = std::abs(runs.back().value - runs[next].value);
    if (range == 0 || std::abs(runs[next].value - runs[next - 1].value) <= gap * range) continue;
    return notes.push_back(
        fmt::format("Far better than the other results, and taken as real: {}.", first_few(far)));
  }
}

void describe_history(const Advice& advice, Sentences& notes) {
  const std::vector<Run>& runs = advice.history.finished;
  for (const std::size_t run : advice.review.outliers) {
    const bool checked =
        std::ranges::binary_search(advice.review.too_good, run) && runs[run].is_within(advice.settings);
    notes.push_back(fmt::format(
        "{}: {} is out of all proportion to the other results, so {}.", runs[run].place, runs[run].value,
        checked ? "it is left out unless a run beside it, which is suggested once, agrees"
                : "the run counts as failed"));
  }
  describe_far_results(runs, advice.review.outliers, advice.maximize, notes);
  if (advice.review.logarithmic)
    notes.emplace_back("The worst results would dwarf the rest, so they are all taken on a log scale.");

  const auto failed = std::ranges::count_if(runs, [](const Run& run) { return std::isnan(run.value); });
  if (failed > 0)
    notes.push_back(fmt::format("Keeping away from {} without a value.", counted(failed, "run")));
  const std::size_t pending = advice.history.pending.size();
  if (pending > 0) notes.push_back(fmt::format("Allowing for {} under way.", counted(pending, "run")));

  Sentences outside;
  for (const Run& run : runs) {
    if (!run.is_within(advice.settings)) outside.push_back(run.place);
  }
  if (outside.empty()) return;
  notes.push_back(fmt::format("Learning from {} outside the bounds too: {}.", counted(outside.size(), "run"),
                              first_few(outside)));
}

void describe_earlier_runs(const Advice& advice, Sentences& notes) {
  Sentences outliers;
  Sentences outside;
  std::size_t failures = 0;
  for (std::size_t i = 0; i < advice.review.experiments.size(); ++i) {
    const kernels::ExperimentReview& review = advice.review.experiments[i];
    const Experiment& experiment = advice.earlier[i];
    for (const std::size_t run : review.outliers) outliers.push_back(experiment.finished[run].place);
    // One slip can hide an experiment's pattern.
    if (review.tuning.flat)
      describe_far_results(experiment.finished, review.outliers, advice.maximize, notes);
    const auto is_within = [&](const Run& run) { return run.is_within(advice.settings); };
    if (!experiment.finished.empty() && std::ranges::none_of(experiment.finished, is_within))
      outside.push_back(in_quotes(experiment.name));
    failures += experiment.failures;
  }
  if (!outliers.empty()) {
    notes.push_back(fmt::format("Leaving out {} out of all proportion to the rest: {}.",
                                counted(outliers.size(), "earlier result"), first_few(outliers)));
  }
  if (failures > 0) {
    notes.push_back(
        fmt::format("Leaving out {} without a value: the search keeps away only from the history's.",
                    counted(failures, "earlier run")));
  }
  if (!outside.empty())
    notes.push_back(
        fmt::format("No run of {} lies within the bounds. Are the units the same?", first_few(outside)));
}

void describe_earlier(const Advice& advice, Sentences& notes) {
  const std::vector<kernels::ExperimentReview>& reviews = advice.review.experiments;
  if (reviews.empty()) return;
  Sentences flat;
  for (std::size_t i = 0; i < reviews.size(); ++i) {
    if (reviews[i].tuning.flat) flat.push_back(in_quotes(advice.earlier[i].name));
  }
  const std::size_t useful = reviews.size() - flat.size();
  if (useful == 0) {
    notes.emplace_back(
        "The auxiliary data is flat: within the bounds it is constant, or shows no pattern that predicts it. "
        "The search goes on with the plain covariance.");
    return;
  }
  const double weight = advice.batch.front().tuned_weight;
  if (reviews.size() == 1) {
    notes.push_back(fmt::format("A fit to the earlier experiment predicts {:.0f} % of its variance.",
                                100 * reviews[0].tuning.explained));
  }
  if (!flat.empty()) {
    notes.push_back(fmt::format("Leaving out {}, with too few runs or no pattern: {}.",
                                counted(flat.size(), "earlier experiment"), first_few(flat)));
  }
  if (!advice.review.enough_runs) {
    notes.emplace_back("Until two results differ, the search goes by where earlier runs did well.");
    return;
  }
  if (reviews.size() == 1)
    return notes.push_back(fmt::format("It has {:.0f} % of the weight.", 100 * weight));
  Sentences leaders;
  for (const std::size_t i : advice.by_weight()) {
    if (leaders.size() == most_named || reviews[i].weight < 1 / static_cast<double>(useful + 1)) break;
    leaders.push_back(fmt::format("{} {:.0f} %{}", in_quotes(advice.earlier[i].name), 100 * reviews[i].weight,
                                  reviews[i].reversed ? " (upside down)" : ""));
  }
  notes.push_back(fmt::format("The earlier experiments have {:.0f} % of the weight{}{}.", 100 * weight,
                              leaders.empty() ? "" : ", led by ", fmt::join(leaders, ", ")));
}

void describe_batch(const Advice& advice, Sentences& notes) {
  const std::size_t spread = std::ranges::count_if(advice.batch, &kernels::Suggestion::exploratory);
  if (spread > 0) {
    const std::string these = advice.batch.size() == 1 ? "this point" : fmt::format("{} of these", spread);
    notes.push_back(fmt::format("{}, so {} only {} the runs out.",
                                advice.review.enough_runs ? "Nothing more is expected near the best run"
                                                          : "There are too few different values to go by",
                                these, spread == 1 ? "spreads" : "spread"));
  }
  for (const kernels::Suggestion& suggestion : advice.batch) {
    const auto repeated = std::ranges::find(advice.history.finished, suggestion.point, &Run::point);
    if (repeated == advice.history.finished.end()) continue;
    notes.push_back(
        fmt::format("Repeating the run at {}: it is in doubt, or nothing is left to try.", repeated->place));
  }
}

}  // namespace

std::vector<TextRow> Advice::next_runs() const {
  std::vector<TextRow> rows(1 + batch.size());
  for (std::size_t d = 0; d < settings.size(); ++d) {
    rows[0].push_back(settings[d].name);
    for (std::size_t i = 0; i < batch.size(); ++i)
      rows[i + 1].push_back(settings[d].text_of(batch[i].point[d]));
  }
  return rows;
}

std::vector<std::size_t> Advice::by_weight() const {
  std::vector<std::size_t> order(review.experiments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return review.experiments[i].weight; });
  return order;
}

std::vector<std::string> Advice::notes() const {
  Sentences notes;
  describe_unknown_options(*this, notes);
  describe_history(*this, notes);
  describe_earlier_runs(*this, notes);
  describe_earlier(*this, notes);
  describe_batch(*this, notes);
  return notes;
}

}  // namespace tanml::apps::bo
