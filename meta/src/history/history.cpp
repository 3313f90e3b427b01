#include "history/history.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace tanml::meta::detail {
namespace {

/// One for each query row, since they may lie among the support rows.
std::vector<Cut> cuts_of(const Series& series, std::size_t known, bool blind) {
  std::vector<Cut> cuts;
  for (auto row = static_cast<std::uint32_t>(known); row < series.size(); ++row) {
    const auto steps = std::span(series.steps).first(series.ordered() ? known : 0);
    const std::size_t earlier =
        series.ordered() ? std::ranges::upper_bound(steps, series.steps[row]) - steps.begin() : known;
    cuts.push_back({.known = earlier, .asked = {row}});
  }
  std::ranges::stable_sort(cuts, {}, &Cut::known);
  std::vector<Cut> merged;
  for (const Cut& cut : cuts) {
    if (merged.empty() || merged.back().known != cut.known)
      merged.push_back({.known = cut.known, .blind = blind});
    merged.back().asked.push_back(cut.asked[0]);
  }
  return merged;
}

Spread restored(const View& view, const Spread& spread, double anchor) {
  // On a logarithmic scale, a trend that is followed far enough would overflow any table.
  constexpr double most_log_change = 7;
  const auto restore = [&](double value) {
    return view.restore(view.shift ? std::min(value, anchor + most_log_change) : value);
  };
  const double median = restore(spread.median);
  return {restore(spread.mean), median, median - restore(spread.median - spread.below),
          restore(spread.median + spread.above) - median};
}

Spreads predict_reading(const Frame& frame, const History::Reading& reading, const TaskData& data,
                        const Scaling& scaling, std::span<const Split> splits, const autodiff::Device& device,
                        bool blind) {
  constexpr std::size_t most_waiting = 4096;
  Regressor regressor(reading.regression, device);
  Spreads spreads;
  std::vector<Example> examples;
  std::vector<std::size_t> places;
  for (const Split& split : splits) {
    const Series series = frame.read(data, scaling, split.task, split.rows());
    const std::vector<Cut> cuts = cuts_of(series, split.support.size(), blind);
    std::ranges::move(describe(frame, reading.view, series, cuts), std::back_inserter(examples));
    for (const Cut& cut : cuts) {
      for (const std::size_t row : cut.asked) places.push_back(spreads.size() + row - split.support.size());
    }
    spreads.resize(spreads.size() + split.query.size());
    if (examples.size() < most_waiting && &split != &splits.back()) continue;
    const Spreads found = regressor(examples);
    for (std::size_t i = 0; i < found.size(); ++i)
      spreads[places[i]] = restored(reading.view, found[i], examples[i].anchor);
    examples.clear();
    places.clear();
  }
  return spreads;
}

}  // namespace

std::vector<Spreads> History::predict(const TaskData& data, const Scaling& scaling,
                                      std::span<const Split> splits, const autodiff::Device& device,
                                      bool blind) const {
  std::vector<Spreads> all;
  all.reserve(readings.size());
  for (const Reading& reading : readings)
    all.push_back(predict_reading(frame, reading, data, scaling, splits, device, blind));
  return all;
}

}  // namespace tanml::meta::detail
