// What each member of an ensemble is shown of a task, and what it predicts.
#include <algorithm>
#include <array>
#include <cmath>
#include <list>
#include <map>

#include "data/split.hpp"
#include "ensemble/ensemble.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::size_t most_in_order = 160;

std::size_t most_shown(const EnsembleInput& input) {
  return input.data.time.empty() ? input.learner_rows : most_in_order;
}

/// The learner's cost is the cube of its rows. Of a long task it takes the latest, and those of the others
/// whose inputs are least like theirs. The history takes every row.
Rows learner_support(const TaskData& data, RowSpan rows, std::size_t most) {
  const RowSpan latest = rows.last(most * 3 / 4);
  std::vector<std::pair<double, std::size_t>> older;
  for (std::size_t i = 0; i + latest.size() < rows.size(); ++i) older.emplace_back(0, i);
  for (std::size_t input = 0; input < data.inputs.size(); ++input) {
    if (input == data.time_input || data.inputs[input].per_task) continue;
    const Numbers& x = data.inputs[input].values;
    Mean mean;
    Mean variance;
    Mean overall;
    for (const std::size_t row : latest) mean.add(x[row]);
    for (const std::size_t row : latest) variance.add(std::pow(x[row] - mean.value(), 2));
    for (const std::size_t row : rows) overall.add(std::pow(x[row] - mean.value(), 2));
    if (overall.total == 0) continue;
    for (auto& [distance, i] : older)
      distance += std::pow(x[rows[i]] - mean.value(), 2) / (variance.value() + 0.1 * overall.value());
  }
  const auto kept = older.begin() + static_cast<std::ptrdiff_t>(most - latest.size());
  std::partial_sort(older.begin(), kept, older.end(), std::greater());
  Rows chosen;
  for (auto entry = older.begin(); entry != kept; ++entry) chosen.push_back(rows[entry->second]);
  chosen.insert(chosen.end(), latest.begin(), latest.end());
  return chosen;
}

/// A query row that lies among a long task's earlier rows needs those around it. This is the first of them,
/// or nothing if the latest will do. The windows are fixed, so that a row does not depend on which others are
/// asked for.
std::optional<std::size_t> window_for(const TaskData& data, RowSpan support, std::size_t row) {
  constexpr std::size_t stride = most_in_order / 2;
  if (data.time.empty()) return std::nullopt;
  const auto time_of = [&](std::size_t known) { return data.time[known]; };
  const std::size_t earlier =
      std::ranges::upper_bound(support, data.time[row], {}, time_of) - support.begin();
  if (earlier + stride >= support.size()) return std::nullopt;
  const std::size_t first = earlier / stride * stride;
  return std::min(first - std::min(first, stride / 2), support.size() - most_in_order);
}

Spreads ask_learner(const EnsembleInput& input, std::span<const SplitView> splits) {
  std::vector<SplitView> parts;
  std::list<Rows> chosen;
  std::vector<std::size_t> places;
  for (const SplitView& split : splits) {
    if (split.support.size() <= most_shown(input)) {
      parts.push_back(split);
      for (std::size_t i = 0; i < split.query.size(); ++i) places.push_back(places.size());
      continue;
    }
    std::map<std::optional<std::size_t>, Rows> by_window;
    for (std::uint32_t i = 0; i < split.query.size(); ++i)
      by_window[window_for(input.data, split.support, split.query[i])].push_back(i);
    const std::size_t before = places.size();
    for (auto& [first, asked] : by_window) {
      for (std::uint32_t& row : asked) {
        places.push_back(before + row);
        row = split.query[row];
      }
      const RowSpan support =
          first ? split.support.subspan(*first, most_in_order)
                : chosen.emplace_back(learner_support(input.data, split.support, most_shown(input)));
      parts.push_back({split.task, support, chosen.emplace_back(std::move(asked))});
    }
  }
  const Spreads found = input.learner(input.data, parts);
  Spreads spreads(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) spreads[places[i]] = found[i];
  return spreads;
}

/// For values that are mostly 0, whose last says little.
Spread recent_spread(const Numbers& values) {
  constexpr double rate = 0.05;
  Mean mean;
  Mean squares;
  double weight = 1;
  for (std::size_t i = values.size(); i-- > 0; weight *= 1 - rate) {
    mean.add(values[i], weight);
    squares.add(values[i] * values[i], weight);
  }
  const double width = normal_95th * std::sqrt(std::max(squares.value() - std::pow(mean.value(), 2), 0.0));
  return {mean.value(), mean.value(), width, width};
}

/// The last value, with the width of the task's own changes. Without an order, the mean. `y` is the
/// support's.
void add_naive(const TaskData& data, const SplitView& split, const Numbers& y, Spreads& spreads) {
  constexpr std::size_t most_changes = 24;
  if (is_mostly_zero(y)) {
    spreads.resize(spreads.size() + split.query.size(), recent_spread(y));
    return;
  }
  Mean level;
  std::array<double, most_changes> changes{};
  std::size_t count = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    level.add(y[i]);
    if (i > 0 && i + most_changes >= y.size()) changes[count++] = std::abs(y[i] - y[i - 1]);
  }
  const double centre = data.time.empty() || y.empty() ? level.value() : y.back();
  // Of normal changes, a quarter are more than 0.7 of the width.
  // A few may be small by chance.
  const double width = quantile_in_place(std::span(changes).first(count), 0.75) / 0.7 *
                       (1 + 4 / (1 + static_cast<double>(count)));
  const double span =
      y.size() < 2 || data.time.empty() ? 0 : data.time[split.support.back()] - data.time[split.support[0]];
  for (const std::size_t row : split.query) {
    const double spans = span > 0 ? std::abs(data.time[row] - data.time[split.support.back()]) / span : 0;
    // Halfway between noise, which does not grow with the steps ahead, and a random walk.
    const double own = width * std::sqrt(std::sqrt(1 + spans * static_cast<double>(y.size())));
    spreads.push_back({centre, centre, own, own});
  }
}

Spreads ask_member(const EnsembleInput& input, const History& history, std::size_t member,
                   std::span<const SplitView> splits) {
  if (member == 0) return ask_learner(input, splits);
  if (member <= history.readings.size())
    return history.predict(member - 1, input.data, input.scaling, splits, input.device);
  Spreads naive;
  Numbers y;
  for (const SplitView& split : splits) {
    copy_values_at(input.data.target, split.support, y);
    add_naive(input.data, split, y, naive);
  }
  return naive;
}

}  // namespace

SplitCost cost_in_ensemble(const TaskData& data, std::size_t learner_rows) {
  return {data.time.empty() ? learner_rows : most_in_order};
}

std::vector<Check> consult(const EnsembleInput& input, const History& history,
                           std::span<const SplitView> splits, std::span<const MemberSet> wanted) {
  const TaskData& data = input.data;
  const std::size_t members = history.readings.size() + 2;
  std::vector<std::size_t> firsts{0};
  for (const SplitView& split : splits) firsts.push_back(firsts.back() + split.query.size());
  std::vector<Check> checks;
  checks.reserve(firsts.back());
  for (const SplitView& split : splits) {
    for (const std::size_t row : split.query) {
      checks.push_back({PerMember<Spread>(members), data.target[row],
                        data.weight(row) / history.frame.mean_weight, split.support.size()});
    }
  }
  for (std::size_t member = 0; member < members; ++member) {
    const auto is_asked = [&](std::size_t i) { return wanted.empty() || wanted[i][member]; };
    std::vector<SplitView> asked;
    for (std::size_t i = 0; i < splits.size(); ++i) {
      if (is_asked(i)) asked.push_back(splits[i]);
    }
    if (asked.empty()) continue;
    const Spreads found = ask_member(input, history, member, asked);
    auto next = found.begin();
    for (std::size_t i = 0; i < splits.size(); ++i) {
      for (std::size_t row = firsts[i]; is_asked(i) && row < firsts[i + 1]; ++row)
        checks[row].members[member] = *next++;
    }
  }
  return checks;
}

}  // namespace tanml::meta::detail
