#include <algorithm>
#include <set>

#include "objectives.hpp"

namespace tanml::kernels {
namespace {

using enum SettingKind;

const OptimizerOptions mixed{.bounds = {{1e-6, 1}, {2, 200}, {1, 6}, {0, 2}},
                             .kinds = {logarithmic, integer, integer, categorical}};

double mixed_loss(std::span<const double> x) {
  return std::pow(std::log10(x[0]) + 4, 2) / 9 + std::pow((x[1] - 60) / 100, 2) +
         std::pow((x[2] - 4) / 3, 2) + (x[3] == 1 ? 0 : 0.5);
}

TEST_CASE("batches in a mixed space have the settings' own values, and find the best of each") {
  Optimizer optimizer(mixed);
  std::set<Numbers> runs;
  for (int batch = 0; batch < 7; ++batch) {
    for (const Suggestion& suggestion : optimizer.ask_batch(4)) {
      const Numbers& x = *runs.insert(suggestion.point).first;
      for (std::size_t d = 0; d < x.size(); ++d) {
        CHECK((x[d] >= mixed.bounds[d].low && x[d] <= mixed.bounds[d].high));
        CHECK((d == 0 || x[d] == std::round(x[d])));
      }
      optimizer.tell(x, mixed_loss(x));
    }
  }
  CHECK(runs.size() == 28);
  // About one random run in 500 is as good.
  CHECK(mixed_loss(std::ranges::min(runs, {}, mixed_loss)) < 0.03);
}

TEST_CASE("a batch is what asking in turn gives, with the earlier points under way") {
  Optimizer optimizer({.bounds = square, .auxiliary = sample(waves, 20)});
  tell_all(optimizer, sample(bowl, 6));
  for (const Suggestion& suggestion : optimizer.ask_batch(3)) {
    const Numbers point = optimizer.ask().point;
    CHECK(std::hypot(point[0] - suggestion.point[0], point[1] - suggestion.point[1]) < 1e-6);
    optimizer.tell_pending(suggestion.point);
  }
}

TEST_CASE("a run that is told is no longer under way, even with its settings rounded") {
  Optimizer waited({.bounds = square});
  Optimizer direct({.bounds = square});
  const AuxiliaryData runs = sample(bowl, 5);
  for (std::size_t i = 0; i < runs.y.size(); ++i)
    waited.tell_pending(Numbers{row(runs.x, i)[0] + 0.004, row(runs.x, i)[1]});
  tell_all(waited, runs);
  tell_all(direct, runs);
  CHECK(waited.ask().point == direct.ask().point);
}

TEST_CASE("every point of a small space is tried before one is repeated") {
  for (const bool constant : {false, true}) {
    Optimizer optimizer({.bounds = {{-2, 2}, {0, 2}}, .kinds = {integer, categorical}});
    std::set<Numbers> runs;
    for (int run = 0; run < 15; ++run) {
      const Numbers& x = *runs.insert(optimizer.ask().point).first;
      optimizer.tell(x, constant ? 1 : x[0] + x[1]);
    }
    CHECK(runs.size() == 15);
    runs.clear();
    for (const Suggestion& suggestion : optimizer.ask_batch(15)) runs.insert(suggestion.point);
    CHECK(runs.size() == 15);
    optimizer.tell_pending(Numbers{0, 0});
    CHECK_FAILS(optimizer.ask_batch(15), "only 15 different runs");
  }
}

TEST_CASE("a batch checks an outlier once, though it lies between whole numbers or nothing else is left") {
  for (const auto& [high, outlier] : {std::pair(7.0, 7.0), std::pair(12.0, 8.5)}) {
    Optimizer optimizer({.bounds = {{1, high}}, .kinds = {integer}});
    for (const double x : {1, 2, 3, 4, 5, 6}) optimizer.tell(Numbers{x}, 1 + x / 10);
    optimizer.tell(Numbers{outlier}, -500);
    std::set<Numbers> batch;
    for (const Suggestion& suggestion : optimizer.ask_batch(4)) batch.insert(suggestion.point);
    CHECK(batch.size() == 4);
    CHECK(batch.contains({std::ceil(outlier)}));
  }
}

TEST_CASE("among whole numbers a code is not run again, since a second crash would vouch for it") {
  for (const double high : {7, 100}) {
    Optimizer optimizer({.bounds = {{1, high}}, .kinds = {integer}});
    for (const double x : {1, 2, 3, 4, 5}) optimizer.tell(Numbers{x}, 1 + x / 10);
    optimizer.tell(Numbers{7}, -1);
    CHECK(optimizer.review().outliers == std::vector<std::size_t>{5});
    CHECK(optimizer.review().too_good.empty());
    CHECK(optimizer.ask().point != Numbers{7});
  }
}

TEST_CASE("bounds, points and batches that do not suit the kinds are refused") {
  CHECK_FAILS(Optimizer({.bounds = square, .kinds = {integer}}), "there are 1 kinds, but 2 bounds");
  CHECK_FAILS(Optimizer({.bounds = {{0, 1}}, .kinds = {logarithmic}}), "must lie above 0");
  CHECK_FAILS(Optimizer({.bounds = {{0, 1.5}}, .kinds = {integer}}), "needs whole numbers");
  CHECK_FAILS(Optimizer({.bounds = {{0, 1e9}}, .kinds = {categorical}}), "the limit is 200");
  Optimizer optimizer(mixed);
  CHECK_FAILS(optimizer.tell(Numbers{0, 2, 1, 0}, 1), "value 0 of a point is 0");
  CHECK_FAILS(optimizer.tell_pending(Numbers{1, 2, 1, 3}), "value 3 of a point is 3");
  CHECK_FAILS(optimizer.ask_batch(0), "from 1 to 100");
  CHECK_FAILS(optimizer.ask_batch(101), "from 1 to 100");
}

}  // namespace
}  // namespace tanml::kernels
