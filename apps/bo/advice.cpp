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

/// The notes name so many earlier experiments, and so many outliers among their runs.
constexpr std::size_t most_named = 3;

void describe_history(const Advice& advice, Sentences& notes) {
  const std::vector<Run>& runs = advice.history.finished;
  for (const std::size_t run : advice.review.outliers) {
    notes.push_back(
        fmt::format("{}: {} is out of all proportion to the other results, so the run counts as failed.",
                    runs[run].place, runs[run].value));
  }
  const auto failed = std::ranges::count_if(runs, [](const Run& run) { return std::isnan(run.value); });
  const auto outside = std::ranges::count_if(runs, [&](const Run& run) {
    const auto within = [](double x, const kernels::Bound& bound) {
      return x >= bound.low && x <= bound.high;
    };
    return !std::ranges::equal(run.point, advice.settings, within, {}, &Setting::bound);
  });
  const std::size_t pending = advice.history.pending.size();
  if (failed > 0)
    notes.push_back(fmt::format("Keeping away from {} without a value.", counted(failed, "run")));
  if (pending > 0) notes.push_back(fmt::format("Allowing for {} under way.", counted(pending, "run")));
  if (outside > 0)
    notes.push_back(fmt::format("Learning from {} outside the bounds too.", counted(outside, "run")));
}

void describe_earlier_outliers(const Advice& advice, Sentences& notes) {
  Sentences places;
  for (std::size_t i = 0; i < advice.review.experiments.size(); ++i) {
    for (const std::size_t run : advice.review.experiments[i].outliers)
      places.push_back(advice.earlier[i].finished[run].place);
  }
  const std::size_t count = places.size();
  if (count == 0) return;
  places.resize(std::min(count, most_named));
  notes.push_back(fmt::format("Leaving out {} out of all proportion to the rest: {}{}.",
                              counted(count, "earlier result"), fmt::join(places, ", "),
                              count > most_named ? " and others" : ""));
}

void describe_earlier(const Advice& advice, Sentences& notes) {
  const std::vector<kernels::ExperimentReview>& reviews = advice.review.experiments;
  if (reviews.empty()) return;
  const std::size_t useful = std::ranges::count_if(reviews, [](const auto& one) { return !one.tuning.flat; });
  if (useful == 0) {
    notes.emplace_back(
        "The auxiliary data is flat: within the bounds it is constant, or shows no pattern that predicts it. "
        "The search goes on with the plain covariance.");
    return;
  }
  const double weight = advice.batch.front().tuned_weight;
  if (reviews.size() == 1) {
    notes.push_back(fmt::format("A machine trained on the auxiliary data predicts {:.0f} % of its variance.",
                                100 * reviews[0].tuning.explained));
    if (!advice.batch.front().exploratory)
      notes.push_back(fmt::format("The tuned covariance has {:.0f} % of the weight.", 100 * weight));
    return;
  }
  if (useful < reviews.size()) {
    notes.push_back(fmt::format("Leaving out {} of {} earlier experiments as flat: they show no pattern.",
                                reviews.size() - useful, reviews.size()));
  }
  Sentences leaders;
  for (const std::size_t i : advice.by_weight()) {
    // Those that have no more than their share at the start do not stand out.
    if (leaders.size() == most_named || reviews[i].weight < 1.01 / static_cast<double>(useful + 1)) break;
    leaders.push_back(fmt::format("{} {:.0f} %{}", in_quotes(advice.earlier[i].name), 100 * reviews[i].weight,
                                  reviews[i].reversed ? " (upside down)" : ""));
  }
  notes.push_back(fmt::format("The earlier experiments have {:.0f} % of the weight{}{}.", 100 * weight,
                              leaders.empty() ? "" : ", led by ", fmt::join(leaders, ", ")));
}

void describe_batch(const Advice& advice, Sentences& notes) {
  const std::size_t spread = std::ranges::count_if(advice.batch, &kernels::Suggestion::exploratory);
  if (spread > 0) {
    notes.push_back(fmt::format(
        "The results are too few or too alike to go by, or leave nothing to gain, so {} the runs out.",
        advice.batch.size() == 1
            ? "this point only spreads"
            : fmt::format("{} of these only {}", spread, spread == 1 ? "spreads" : "spread")));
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
  describe_history(*this, notes);
  describe_earlier_outliers(*this, notes);
  describe_earlier(*this, notes);
  describe_batch(*this, notes);
  return notes;
}

}  // namespace tanml::apps::bo
