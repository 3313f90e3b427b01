#include "data/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

/// A tail thins out by degrees, and real spikes, such as sales on promotion, recur. A typo does neither, or
/// else is off by several orders of magnitude.
double limit_of_tail(Numbers scores, double least, const Peers& peers) {
  constexpr double largest_step = 2;
  constexpr double largest_spike = 50;
  const std::size_t company = std::max<std::size_t>(5, peers.total(scores.size()) / 1000);
  std::erase_if(scores, [&](double score) { return score * largest_step <= least; });
  scores = peers.joined(std::move(scores));
  std::ranges::sort(scores);
  double limit = least;
  for (auto score = scores.begin(); score != scores.end(); ++score) {
    const auto spikes = std::upper_bound(score, scores.end(), largest_spike * limit) - score;
    if (*score > limit && static_cast<std::size_t>(spikes) < company) break;
    limit = std::max(limit, largest_step * *score);
  }
  return limit;
}

Numbers distances_from(double centre, std::span<const double> values) {
  Numbers distances;
  distances.reserve(values.size());
  for (const double value : values) distances.push_back(std::abs(value - centre));
  return distances;
}

/// Of two values, it is the one that is more like those of training.
double centre_of(const Numbers& y, const Range& range) {
  if (y.size() == 2) return range.excess(y[0]) <= range.excess(y[1]) ? y[0] : y[1];
  return quantile_of(y, 0.5);
}

/// Each row's distance from the task's median, over the distance that all but a tenth keep within.
Numbers outlier_ratios(const TargetScreen& screen, const Numbers& y, double centre) {
  if (y.size() < 2) return Numbers(y.size());
  Numbers ratios = distances_from(centre, y);
  const auto count = static_cast<double>(y.size());
  const double own = quantile_of(ratios, std::min(0.9, (count - 1.5) / count));
  // A few rows may agree by chance. A median near 0 makes a task small only if no value is negative.
  const double usual = own == 0 || centre == 0 || screen.range.low < 0
                           ? screen.distance
                           : std::min(screen.distance, screen.relative_distance * std::abs(centre));
  const double unit = std::max(own, usual);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const bool possible = y.size() == 2 && screen.range.excess(y[i]) < 1;
    ratios[i] = unit == 0 || possible ? 0 : ratios[i] / unit;
  }
  return ratios;
}

/// The places of those mistyped. Values that stand out together are a new level, or a spike that recurs: two
/// if training had their like, and else three that are not one code.
Rows find_outliers(const TargetScreen& screen, const Numbers& y, double centre) {
  const Numbers ratios = outlier_ratios(screen, y, centre);
  Numbers offsets;
  for (std::size_t i = 0; i < y.size(); ++i) {
    if (ratios[i] > screen.limit) offsets.push_back(y[i] - centre);
  }
  std::ranges::sort(offsets);
  Rows found;
  for (std::uint32_t i = 0; i < y.size(); ++i) {
    if (ratios[i] <= screen.limit) continue;
    const double offset = y[i] - centre;
    const auto first = std::ranges::lower_bound(offsets, std::min(offset / 2, offset * 2));
    const auto end = std::ranges::upper_bound(offsets, std::max(offset / 2, offset * 2));
    if (screen.range.excess(y[i]) < 1 ? end - first < 2 : end - first < 3 || *first == *(end - 1))
      found.push_back(i);
  }
  return found;
}

void note_outlier(const TaskData& data, const TableData& table, std::size_t task, std::size_t row,
                  std::string_view consequence, RowNotes& notes) {
  notes.add(table, table.tasks[task].rows[row - data.offsets[task]],
            fmt::format("{} in column {} is out of all proportion to the others, and {}", data.target[row],
                        in_quotes(data.target_column), consequence));
}

}  // namespace

Range Range::fit(std::span<const double> values, double slack, const Peers& peers) {
  const double median = quantile_of({values.begin(), values.end()}, 0.5, peers);
  Numbers distances = distances_from(median, values);
  std::erase(distances, 0);
  const auto count = static_cast<double>(peers.total(distances.size()));
  const double usual = quantile_of(distances, 0.9 - 1 / (1 + count) / 2, peers);
  const double limit = limit_of_tail(std::move(distances), slack * usual, peers);
  Range range{median, median};
  for (const double value : values) {
    if (std::abs(value - median) <= limit) range.include({value, value});
  }
  const std::vector<Range> all = peers.gather(range);
  range = all.front();
  for (const Range& other : all) range.include(other);
  return range;
}

double Range::excess(double value) const {
  const double outside = std::max(low - value, value - high);
  return outside > 0 ? outside / (high - low) : 0;
}

void Range::include(const Range& other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }

TargetScreen TargetScreen::fit(TaskData& data, const TableData& table, const NoteCallback& note,
                               const PhaseCallback& phase) {
  // Tasks may differ in size by orders of magnitude. Rows of one task differ far less.
  constexpr double slack_among_tasks = 1000;
  constexpr double slack_in_a_task = 6;
  const Peers& peers = table.peers;
  const std::vector<Split> tasks = data.all_tasks();
  Numbers all;
  for (const Split& task : tasks) {
    for (const std::size_t row : task.support) all.push_back(data.target[row]);
  }
  report_pass(phase);
  TargetScreen screen{.range = Range::fit(all, slack_among_tasks, peers)};

  report_pass(phase);
  const std::size_t stride = 1 + peers.total(all.size()) / 200'000;
  Numbers distances;
  Numbers relative;
  for (std::size_t task = table.first_of_every(stride); task < tasks.size(); task += stride) {
    const Numbers y = values_at(data.target, tasks[task].support);
    const double centre = centre_of(y, screen.range);
    for (const double distance : distances_from(centre, y)) {
      if (distance > 0) distances.push_back(distance);
      if (distance > 0 && centre != 0) relative.push_back(distance / std::abs(centre));
    }
  }
  screen.distance = quantile_of(std::move(distances), 0.75, peers);
  screen.relative_distance = quantile_of(std::move(relative), 0.75, peers);

  Numbers ratios;
  for (const Split& task : tasks) {
    const Numbers y = values_at(data.target, task.support);
    for (const double ratio : outlier_ratios(screen, y, centre_of(y, screen.range))) ratios.push_back(ratio);
  }
  report_pass(phase);
  screen.limit = limit_of_tail(ratios, slack_in_a_task, peers);

  // In training, the limit already allows for what recurs.
  RowNotes notes;
  auto ratio = ratios.begin();
  all.clear();
  for (const Split& task : tasks) {
    for (const std::size_t row : task.support) {
      if (*ratio++ <= screen.limit && screen.range.excess(data.target[row]) == 0) {
        all.push_back(data.target[row]);
        continue;
      }
      note_outlier(data, table, task.task, row, "is left out of training", notes);
      data.leave_out(row);
    }
  }
  report_pass(phase);
  screen.range = Range::fit(all, slack_among_tasks, peers);
  peers.total(notes).send(table.source, note);
  return screen;
}

void TargetScreen::include(const TargetScreen& other) {
  range.include(other.range);
  distance = std::max(distance, other.distance);
  relative_distance = std::max(relative_distance, other.relative_distance);
  limit = std::max(limit, other.limit);
}

ScreenNotes TargetScreen::apply(const TaskData& data, const TableData& table, std::span<Split> splits) const {
  ScreenNotes notes;
  Numbers y;
  for (Split& split : splits) {
    copy_values_at(data.target, split.support, y);
    const double centre = centre_of(y, range);
    constexpr auto left_out = std::numeric_limits<std::uint32_t>::max();
    for (const std::size_t i : find_outliers(*this, y, centre))
      note_outlier(data, table, split.task, std::exchange(split.support[i], left_out), "is left out",
                   notes.outliers);
    std::erase(split.support, left_out);
    const bool tiny = range.low > 0 && centre < range.low / 5;
    if (split.support.empty() || (range.excess(centre) < 1 && !tiny)) continue;
    notes.strangers.add(
        table, table.tasks[split.task].rows[split.support[0] - data.offsets[split.task]],
        fmt::format("the values of {} in task {} are far outside those of training, {} to {}",
                    in_quotes(data.target_column), in_quotes(data.names[split.task]), range.low, range.high));
  }
  return notes;
}

}  // namespace tanml::meta::detail
