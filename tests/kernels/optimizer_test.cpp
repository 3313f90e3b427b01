#include "tanml/kernels/optimizer.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "objectives.hpp"

namespace tanml::kernels {
namespace {

bool within_square(const Numbers& point) { return std::abs(point[0]) <= 1 && std::abs(point[1]) <= 1; }

TEST_CASE("both acquisition functions find the bottom of a bowl") {
  for (const Acquisition acquisition :
       {Acquisition::expected_improvement, Acquisition::upper_confidence_bound}) {
    Optimizer optimizer({.bounds = square, .acquisition = acquisition});
    CHECK(search(optimizer, bowl, 15) < 1e-3);
  }
}

TEST_CASE("a maximum at a bound is found in the bounds' own units") {
  Optimizer optimizer({.bounds = {{0.1, 300.7}}, .maximize = true});
  for (const double x : {10.0, 100.0, 200.0, 250.0}) optimizer.tell(Numbers{x}, 1e200 * x);
  CHECK(optimizer.ask().point == Numbers{300.7});
}

TEST_CASE("data of the flipped function speeds the search up") {
  const auto regret = [](CovarianceChoice covariance) {
    const AuxiliaryData flipped = sample([](auto x) { return 5 - 3 * bowl(x); }, 20);
    Optimizer optimizer({.bounds = square, .auxiliary = flipped, .covariance = covariance});
    return search(optimizer, bowl, 5);
  };
  CHECK(regret(CovarianceChoice::weighed) < 0.1 * regret(CovarianceChoice::plain));
}

TEST_CASE(
    "the evidence favours the tuned covariance for related data, and the plain one for unrelated data") {
  const auto weight = [](const Objective& related, bool trend) {
    Optimizer optimizer({.bounds = square, .auxiliary = sample(related, 25), .trend = trend});
    Random random(8);
    const Tensor x = random_points(20, 2, random);
    for (std::size_t i = 0; i < 20; ++i) optimizer.tell(row(x, i), bowl(row(x, i)));
    REQUIRE_FALSE(optimizer.tuning()->flat);
    return optimizer.ask().tuned_weight;
  };
  for (const bool trend : {false, true}) {
    CHECK(weight(bowl, trend) > 0.99);
    CHECK(weight(waves, trend) < 0.01);
  }
}

TEST_CASE("flat auxiliary data is reported, and the search is then the plain one") {
  Random random(9);
  const std::vector<Objective> flat{[](auto) { return 0.1; }, [](auto) { return 0; },
                                    [](auto x) { return std::exp(-5000 * bowl(x)); },
                                    [&](auto) { return random.normal(); }};
  Optimizer plain({.bounds = square});
  tell_all(plain, sample(waves, 5));
  CHECK_FALSE(plain.tuning().has_value());
  for (const Objective& function : flat) {
    Optimizer tuned(
        {.bounds = square, .auxiliary = sample(function, 40), .covariance = CovarianceChoice::tuned});
    tell_all(tuned, sample(waves, 5));
    CHECK(tuned.tuning()->flat);
    CHECK(tuned.ask().point == plain.ask().point);
  }
}

TEST_CASE("a suggestion depends on the runs told, not on how often it was asked for") {
  const OptimizerOptions options{.bounds = square, .auxiliary = sample(bowl, 12)};
  Optimizer running(options);
  Optimizer restarted(options);
  for (int step = 0; step < 4; ++step) {
    const Numbers point = running.ask().point;
    running.tell(point, waves(point));
    restarted.tell(point, waves(point));
  }
  CHECK(running.ask().point == restarted.ask().point);
}

TEST_CASE("with no runs, only failures or constant values, the search spreads out") {
  for (const double value : {0.1, std::nan("")}) {
    Optimizer optimizer({.bounds = square});
    std::set<std::pair<bool, bool>> quadrants;
    for (int step = 0; step < 8; ++step) {
      const auto [point, exploratory, tuned_weight] = optimizer.ask();
      CHECK(exploratory);
      CHECK(within_square(point));
      quadrants.emplace(point[0] > 0, point[1] > 0);
      optimizer.tell(point, value);
    }
    CHECK(quadrants.size() == 4);
  }
}

TEST_CASE("repeated points with different values, and points far outside the bounds, are taken in") {
  for (const CovarianceChoice covariance :
       {CovarianceChoice::weighed, CovarianceChoice::plain, CovarianceChoice::tuned}) {
    Optimizer optimizer({.bounds = square, .auxiliary = sample(bowl, 12), .covariance = covariance});
    for (const double value : {1.0, 1.0, 2.0, 0.5}) optimizer.tell(Numbers{0.2, 0.2}, value);
    const Numbers point = optimizer.ask().point;
    CHECK(within_square(point));
    CHECK(std::hypot(point[0] - 0.2, point[1] - 0.2) > 0.01);
    optimizer.tell(Numbers{1e300, -4}, -10);
    CHECK(within_square(optimizer.ask().point));
  }
}

TEST_CASE("the search does not return to a point that failed") {
  for (const Acquisition acquisition :
       {Acquisition::expected_improvement, Acquisition::upper_confidence_bound}) {
    Optimizer optimizer({.bounds = square, .acquisition = acquisition});
    tell_all(optimizer, sample(bowl, 6));
    const Numbers failed = optimizer.ask().point;
    optimizer.tell(failed, NAN);
    const Numbers next = optimizer.ask().point;
    CHECK(std::hypot(next[0] - failed[0], next[1] - failed[1]) > 0.03);
  }
}

TEST_CASE("the search finds an optimum beside a region where every run fails") {
  Optimizer optimizer({.bounds = square});
  CHECK(search(
            optimizer, [](auto x) { return x[0] > 0.45 ? std::nan("") : bowl(x); }, 20) < 1e-2);
}

TEST_CASE("on a slope, the search repeats no run and goes on to find a narrow well") {
  const auto slope = [](const Numbers& x) {
    return x[0] + x[1] - 2.5 * std::exp(-(std::pow(x[0] - 0.62, 2) + std::pow(x[1] - 0.35, 2)) / 0.0128);
  };
  for (const std::uint64_t seed : {0, 1, 2}) {
    Optimizer optimizer({.bounds = {{0, 1}, {0, 1}}, .seed = seed});
    std::vector<Numbers> runs;
    while (runs.size() < 40 && (runs.empty() || slope(runs.back()) >= 0)) {
      const Numbers point = optimizer.ask().point;
      for (const Numbers& run : runs) CHECK(std::hypot(run[0] - point[0], run[1] - point[1]) > 1e-3);
      optimizer.tell(point, slope(runs.emplace_back(point)));
    }
    CHECK(slope(runs.back()) < 0);
  }
}

TEST_CASE("a code for no result, or a value far too bad, counts as a failed run") {
  const AuxiliaryData runs = sample(bowl, 12);
  const auto told = [&](double last) {
    Optimizer optimizer({.bounds = square});
    tell_all(optimizer, runs);
    optimizer.tell(Numbers{-0.8, 0.7}, last);
    return optimizer;
  };
  const Optimizer failed = told(NAN);
  for (const double value : {-9999.0, -999.0, 999.9, 3000.0, 1e300}) {
    const Optimizer optimizer = told(value);
    CHECK(optimizer.review().outliers == std::vector<std::size_t>{12});
    CHECK(optimizer.review().best == failed.review().best);
    CHECK(optimizer.ask().point == failed.ask().point);
  }
  CHECK(told(-8).review().best == 12);
}

TEST_CASE("a value far too good is checked by a run beside it, and believed if that agrees") {
  for (const bool real : {false, true}) {
    Optimizer optimizer({.bounds = square});
    tell_all(optimizer, sample(bowl, 20));
    optimizer.tell(Numbers{-0.8, 0.7}, -5000);
    const Numbers check = optimizer.ask().point;
    CHECK(std::hypot(check[0] + 0.8, check[1] - 0.7) < 0.01);
    optimizer.tell(check, real ? -4990 : bowl(check));
    CHECK(optimizer.review().outliers.empty() == real);
    CHECK((optimizer.review().best == 20) == real);
    if (!real) CHECK(bowl(optimizer.ask().point) < 0.05);
  }
}

/// Of runs at 0, 1, 2 and so on.
Review review_of(const Numbers& values, bool maximize) {
  Optimizer optimizer({.bounds = {{0, 10}}, .maximize = maximize});
  for (std::size_t run = 0; run < values.size(); ++run)
    optimizer.tell(Numbers{static_cast<double>(run)}, values[run]);
  return optimizer.review();
}

TEST_CASE("codes, glitches and dropped decimal points are told from real results") {
  using Runs = std::vector<std::size_t>;
  CHECK(review_of({120, 130, 125, 150, 250, 999.4}, true).best == 5);
  CHECK(review_of({12, 13, 15, 999}, true).too_good == Runs{3});
  const Review large = review_of({3000, 1000, 2000, 3500, 5000, -9999}, false);
  CHECK(large.outliers == Runs{5});
  CHECK(large.too_good.empty());
  CHECK(review_of({-32768, 1, 1.2, 1.1, 0.9, 1.3, 1, -32768}, false).outliers == Runs{0, 7});
  CHECK(review_of({5, 20, 46, 89, 70, 61, 33, 871, 12}, true).too_good == Runs{7});
}

TEST_CASE("a code is not borne out by the same code beside it, but is by a repeated run") {
  for (const double code : {9999, 32'767, 65'535}) {
    Optimizer optimizer({.bounds = {{0, 10}}, .maximize = true});
    for (const double x : {0, 1, 2, 3, 4, 5}) optimizer.tell(Numbers{x}, 75 - (x - 2) * (x - 2));
    for (const double x : {8.0, 8.5}) optimizer.tell(Numbers{x}, code);
    CHECK(optimizer.review().outliers == std::vector<std::size_t>{6, 7});
    optimizer.tell(Numbers{8}, code);
    CHECK(optimizer.review().best == 6);
  }
}

TEST_CASE("a penalty marks a failure however many runs have it") {
  const Review review = review_of({71, 76, 79, 80, 79, 76, 71, -1e6, -1e6, -1e6, -1e6}, true);
  CHECK(review.outliers == std::vector<std::size_t>{7, 8, 9, 10});
  CHECK(review_of({40, 25, 12, 10, 18, 33, 200, 200}, false).outliers == std::vector<std::size_t>{6, 7});
  CHECK(review_of({40, 25, 12, 10, 18, 33, 60, 60}, false).outliers.empty());
  CHECK(review_of({40, 25, 12, 10, 400, 14, 18, 33, 38}, false).outliers == std::vector<std::size_t>{4});
}

TEST_CASE("a lone −1 among positive results is checked, and is believed if the run beside it agrees") {
  for (const bool real : {false, true}) {
    Optimizer optimizer({.bounds = {{0, 10}}});
    for (const double x : {0, 2, 5, 9}) optimizer.tell(Numbers{x}, x - 1);
    const Numbers check = optimizer.ask().point;
    CHECK(check[0] < 0.02);
    optimizer.tell(check, real ? check[0] - 1 : -1);
    CHECK(optimizer.review().best == (real ? 0 : 1));
    CHECK(optimizer.review().too_good.empty());
  }
}

TEST_CASE("runs that diverged do not hide the optimum") {
  const auto loss = [](auto x) {
    return x[0] > 0.5 ? std::pow(10, 1 + 6 * (x[0] - 0.5)) : 0.3 + bowl(x) / 4;
  };
  Optimizer optimizer({.bounds = square});
  tell_all(optimizer, sample(loss, 10));
  for (const double x : {0.6, 0.75, 0.9}) optimizer.tell(Numbers{x, 0}, loss(Numbers{x, 0}));
  CHECK(optimizer.review().logarithmic);
  CHECK(search(optimizer, loss, 10) < 0.33);
  CHECK(optimizer.predict(Tensor({1, 2}, Numbers{0.2, -0.5})).at(0).mean < 0.6);
}

TEST_CASE("the search learns a region where runs fail") {
  Optimizer optimizer({.bounds = {{-1, 1}, {-1, 1}, {-1, 1}, {-1, 1}}});
  int failures = 0;
  for (int run = 0; run < 24; ++run) {
    const Numbers x = optimizer.ask().point;
    failures += x[2] > 0 ? 1 : 0;
    optimizer.tell(x, x[2] > 0 ? NAN : bowl(x) + std::pow(x[2] + 0.2, 2));
  }
  // Half of all random runs would fail.
  CHECK(failures < 8);
}

TEST_CASE("values near a code, and the early runs of a search that has closed in, are no outliers") {
  Optimizer large({.bounds = square});
  tell_all(large, sample([](auto x) { return 990 + bowl(x) / 10; }, 7));
  large.tell(Numbers{0, 0}, 999);
  CHECK(large.review().outliers.empty());

  Optimizer closed_in({.bounds = square});
  tell_all(closed_in, sample(bowl, 4));
  for (int run = 0; run < 16; ++run) closed_in.tell(Numbers{0.3 + 1e-4 * run, -0.5}, 1e-8 * run * run);
  CHECK(closed_in.review().outliers.empty());

  Optimizer huddled({.bounds = {{0, 10}}});
  for (const double x : {0.0, 10.0, 2.9, 3.1, 2.95, 3.05, 3.0}) huddled.tell(Numbers{x}, (x - 3) * (x - 3));
  CHECK(huddled.review().outliers.empty());
  huddled.tell(Numbers{3.02}, 40'000);
  CHECK(huddled.review().outliers == std::vector<std::size_t>{7});
}

TEST_CASE("predictions are in the objective's units and direction") {
  Optimizer optimizer({.bounds = square, .maximize = true});
  const Tensor points({2, 2}, Numbers{0.3, -0.5, -0.2, 0});
  CHECK(optimizer.predict(points).empty());
  tell_all(optimizer, sample([](auto x) { return 70 - 10 * bowl(x); }, 25));
  const std::vector<Normal> values = optimizer.predict(points);
  CHECK(values.at(0).mean == doctest::Approx(70).epsilon(1e-3));
  CHECK(values.at(1).mean == doctest::Approx(62.5).epsilon(1e-3));
  CHECK(values.at(1).deviation < 0.1);
}

TEST_CASE("the optimiser refuses bad bounds, points and sizes by name") {
  CHECK_FAILS(Optimizer({.bounds = {{0, 1}, {5, 2}}}), "bound 1 goes from 5 to 2");
  CHECK_FAILS(Optimizer({.bounds = {{1, 1}}}), "bound 0 goes from 1 to 1");
  CHECK_FAILS(Optimizer({.bounds = {{0, HUGE_VAL}}}), "must be finite");
  CHECK_FAILS(Optimizer({.bounds = {}}), "there are 0 bounds");
  CHECK_FAILS(Optimizer({.bounds = square, .kappa = -1}), "kappa is -1");
  CHECK_FAILS(Optimizer({.bounds = {{0, 1}}, .auxiliary = sample(bowl, 5)}),
              "has 2 columns, but there are 1 bounds");
  CHECK_FAILS(Optimizer({.bounds = square, .auxiliary = sample(bowl, 501)}),
              "501 auxiliary points, but the limit is 500");
  Optimizer optimizer({.bounds = square});
  CHECK_FAILS(optimizer.tell(Numbers{1}, 0), "has 1 values, but needs 2");
  CHECK_FAILS(optimizer.tell(Numbers{1, NAN}, 0), "is nan");
  CHECK_FAILS(tell_all(optimizer, sample(bowl, 1001)), "more than 1000 runs");
}

}  // namespace
}  // namespace tanml::kernels
