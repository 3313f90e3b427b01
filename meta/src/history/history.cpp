#include "history/history.hpp"

#include <algorithm>
#include <cmath>

namespace tanml::meta::detail {
namespace {

/// For each query row, how many support rows are no later, and the row itself: in order of the first.
void find_cuts(const Series& series, std::size_t known,
               std::vector<std::pair<std::size_t, std::size_t>>& cuts) {
  cuts.clear();
  const auto steps = std::span(series.steps).first(series.ordered() ? known : 0);
  for (std::size_t row = known; row < series.size(); ++row) {
    cuts.emplace_back(
        series.ordered() ? std::ranges::upper_bound(steps, series.steps[row]) - steps.begin() : known, row);
  }
  if (!std::ranges::is_sorted(cuts)) std::ranges::sort(cuts);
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

}  // namespace

Spreads History::predict(std::size_t reading, const TaskData& data, const Scaling& scaling,
                         std::span<const SplitView> splits, const autodiff::Device& device,
                         bool blind) const {
  const Reading& own = readings[reading];
  const auto predict = [&](Regressor& regressor) {
    SeriesReader read(frame, data, scaling);
    Describer describer(frame, own.view);
    std::vector<std::pair<std::size_t, std::size_t>> cuts;
    // Each example's place among the query rows, and its anchor.
    std::vector<std::pair<std::size_t, double>> asked;
    for (const SplitView& split : splits) {
      const Series& series = read(split);
      find_cuts(series, split.support.size(), cuts);
      describer.start(series);
      for (std::size_t i = 0, before = asked.size(); i < cuts.size(); ++i) {
        const auto [known, row] = cuts[i];
        if (i == 0 || known != cuts[i - 1].first) describer.cut_at(known, blind);
        const Example& example = describer.example(row);
        regressor.add(example);
        asked.emplace_back(before + row - split.support.size(), example.anchor);
      }
    }
    const Spreads found = regressor.results();
    Spreads spreads(found.size());
    for (std::size_t i = 0; i < found.size(); ++i)
      spreads[asked[i].first] = restored(own.view, found[i], asked[i].second);
    return spreads;
  };
  return own.regressors.lend(
      device, [&] { return Regressor(own.regression, device); }, predict);
}

}  // namespace tanml::meta::detail
