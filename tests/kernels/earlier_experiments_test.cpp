#include <algorithm>

#include "objectives.hpp"

namespace tanml::kernels {
namespace {

Objective dip_at(double a, double b) {
  return [=](auto x) { return -std::exp(-2 * (std::pow(x[0] - a, 2) + std::pow(x[1] - b, 2))); };
}

/// Four with dips near (0.5, 0.5), one with a dip far from there, and one of noise. Each has its own scale.
std::vector<AuxiliaryData> earlier_experiments() {
  Random random(3);
  const std::vector<Objective> functions{dip_at(0.4, 0.6),   dip_at(0.6, 0.6),
                                         dip_at(0.5, 0.3),   dip_at(0.3, 0.4),
                                         dip_at(-0.6, -0.5), [&](auto) { return random.normal(); }};
  std::vector<AuxiliaryData> experiments;
  for (const Objective& function : functions) {
    const double scale = std::pow(10, experiments.size());
    experiments.push_back(sample([&](auto x) { return scale * (7 + function(x)); }, 40, experiments.size()));
  }
  return experiments;
}

TEST_CASE("the first run goes where most earlier experiments did well, in either direction") {
  for (const bool maximize : {false, true}) {
    std::vector<AuxiliaryData> experiments = earlier_experiments();
    for (AuxiliaryData& experiment : experiments) {
      for (double& value : experiment.y) value *= maximize ? -1 : 1;
    }
    const Suggestion first =
        Optimizer({.bounds = square, .maximize = maximize, .experiments = experiments}).ask();
    CHECK_FALSE(first.exploratory);
    CHECK(dip_at(0.45, 0.48)(first.point) < -0.9);
  }
}

TEST_CASE("one experiment's best run comes first, and a first batch keeps away from the worst corners") {
  const AuxiliaryData near = sample(dip_at(0.4, 0.4), 40, 1);
  CHECK(dip_at(0.4, 0.4)(Optimizer({.bounds = square, .auxiliary = near}).ask().point) ==
        std::ranges::min(near.y));
  const Optimizer optimizer({.bounds = square, .experiments = {near, sample(dip_at(0.5, 0.3), 40, 2)}});
  for (const Suggestion& suggestion : optimizer.ask_batch(4))
    CHECK(dip_at(0.45, 0.35)(suggestion.point) < -0.3);
}

TEST_CASE("the weight goes to the experiment that the runs follow, even upside down, or else to none") {
  const auto review = [](const Objective& objective) {
    Optimizer optimizer({.bounds = square, .experiments = earlier_experiments()});
    tell_all(optimizer, sample(objective, 25, 99));
    return optimizer.review().experiments;
  };
  for (const double sign : {1, -1}) {
    const std::vector<ExperimentReview> reviews =
        review([&](auto x) { return sign * dip_at(-0.6, -0.5)(x); });
    CHECK(reviews.at(4).weight > 0.9);
    CHECK(reviews.at(4).reversed == (sign < 0));
    CHECK(reviews.at(5).tuning.flat);
    CHECK(reviews.at(5).weight == 0);
  }
  for (const ExperimentReview& unrelated : review(waves)) CHECK(unrelated.weight < 0.2);
}

TEST_CASE("a search finds the optimum of the odd experiment out, and of one like none") {
  Optimizer odd({.bounds = square, .experiments = earlier_experiments()});
  CHECK(search(odd, dip_at(-0.55, -0.55), 6) < -0.95);
  Optimizer unlike({.bounds = square, .experiments = earlier_experiments()});
  CHECK(search(unlike, bowl, 14) < 0.01);
}

TEST_CASE("an earlier experiment's outlier is left out, and the threads change nothing") {
  std::vector<AuxiliaryData> experiments = earlier_experiments();
  experiments.push_back(sample(dip_at(0.5, 0.5), 80));
  experiments.back().y[5] = -9999;
  const Optimizer one({.bounds = square, .experiments = experiments, .threads = 1});
  const Optimizer three({.bounds = square, .experiments = experiments, .threads = 3});
  CHECK(one.review().experiments.back().outliers == std::vector<std::size_t>{5});
  CHECK(one.review().experiments.back().tuning.explained > 0.99);
  CHECK(one.ask().point == three.ask().point);
}

TEST_CASE("earlier experiments that are too many, misshapen or not for the covariance are refused") {
  const AuxiliaryData small = sample(bowl, 3);
  CHECK_FAILS(Optimizer({.bounds = square, .auxiliary = small, .experiments = std::vector(200, small)}),
              "201 earlier experiments, but the limit is 200");
  CHECK_FAILS(Optimizer({.bounds = square, .experiments = {small, sample(bowl, 501)}}),
              "experiment 1: there are 501 auxiliary points");
  CHECK_FAILS(
      Optimizer({.bounds = square, .covariance = CovarianceChoice::tuned, .experiments = {small, small}}),
      "the tuned covariance takes one");
}

}  // namespace
}  // namespace tanml::kernels
