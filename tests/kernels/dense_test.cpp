#include "numerics/dense.hpp"

#include "fixtures.hpp"

namespace tanml::kernels {
namespace {

TEST_CASE("the inverse of the second difference has the diagonal i (n + 1 - i) / (n + 1), at any size") {
  for (const std::size_t n : {1U, 31U, 32U, 33U, 100U}) {
    detail::Matrix differences(n, n);
    differences.add_to_diagonal(detail::Vector(2.0, n));
    for (std::size_t i = 1; i < n; ++i) differences(i, i - 1) = -1;
    const detail::Vector diagonal = detail::Cholesky::of(differences).value().inverse_diagonal();
    REQUIRE(diagonal.size() == n);
    for (std::size_t i = 1; i <= n; ++i) {
      const double expected = static_cast<double>(i * (n + 1 - i)) / static_cast<double>(n + 1);
      CHECK(diagonal[i - 1] == doctest::Approx(expected).epsilon(1e-10));
    }
  }
}

}  // namespace
}  // namespace tanml::kernels
