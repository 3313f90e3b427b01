#include <cmath>
#include <vector>

#include "support/messages.hpp"
#include "tanml/meta/cross_validation.hpp"

namespace tanml::meta {
namespace {

TEST_CASE("the interval of a mean uses the tabulated quantiles of Student's t") {
  const std::vector<std::pair<std::size_t, double>> quantiles{
      {1, 12.706205}, {2, 4.302653}, {3, 3.182446}, {4, 2.776445}, {19, 2.093024}, {1000, 1.962339}};
  for (const auto& [freedom, quantile] : quantiles) {
    // One value of n among n − 1 zeros has a mean of 1 and a standard error of 1.
    std::vector<double> values(freedom + 1, 0);
    values.front() = static_cast<double>(values.size());
    const Estimate estimate = estimate_mean(values);
    CHECK(estimate.count == values.size());
    CHECK(estimate.upper() == doctest::Approx(1 + quantile).epsilon(1e-6));
    CHECK(estimate.lower() == doctest::Approx(1 - quantile).epsilon(1e-6));
  }
}

TEST_CASE("one value has a mean but no interval, and none has neither") {
  const Estimate one = estimate_mean(std::vector{3.0});
  CHECK(one.mean == 3);
  CHECK(std::isnan(one.margin));
  CHECK(std::isnan(estimate_mean({}).mean));
}

TEST_CASE("pairing removes what two samples have in common") {
  const Estimate difference =
      estimate_paired_difference(std::vector{2.0, 12.0, 102.0}, std::vector{0.0, 10.0, 100.0});
  CHECK(difference.mean == 2);
  CHECK(difference.margin == 0);
  CHECK_FAILS(estimate_paired_difference(std::vector{1.0}, {}), "cannot pair 1 values with 0");
}

}  // namespace
}  // namespace tanml::meta
