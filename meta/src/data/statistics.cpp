#include "data/statistics.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace tanml::meta::detail {

double quantile_of(Numbers values, double share) { return quantile_in_place(values, share); }

double quantile_in_place(std::span<double> values, double share) {
  if (values.empty()) return 0;
  const auto below = static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  const auto place = values.begin() + std::min(below, std::ssize(values) - 1);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

double quantile_of(Numbers values, double share, const Peers& peers) {
  // Adding 0 turns −0 into 0, so that it does not matter which of the two is found.
  if (peers.alone()) return quantile_of(std::move(values), share) + 0.0;
  const std::size_t count = peers.total(values.size());
  if (count == 0) return 0;
  std::size_t below = std::min(static_cast<std::size_t>(share * static_cast<double>(count)), count - 1);

  // Keys rise as the values do. The ranks count theirs, and so find the wanted key a byte at a time.
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  const auto key_of = [](double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return (bits & sign) != 0 ? ~bits : bits | sign;
  };
  std::uint64_t key = 0;
  for (int shift = 56; shift >= 0; shift -= 8) {
    const auto byte_of = [&](double value) { return key_of(value) >> shift & 0xFF; };
    std::vector<std::size_t> counts(256);
    for (const double value : values) ++counts[byte_of(value)];
    counts = peers.total(std::move(counts));
    std::uint64_t byte = 0;
    while (below >= counts[byte]) below -= counts[byte++];
    key |= byte << shift;
    std::erase_if(values, [&](double value) { return byte_of(value) != byte; });
  }
  return std::bit_cast<double>((key & sign) != 0 ? key ^ sign : ~key) + 0.0;
}

void LeastSquares::clear() {
  std::ranges::fill(moments_, 0);
  std::ranges::fill(products_, 0);
}

void LeastSquares::add(std::span<const double> x, double y, double weight) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double own = weight * x[i];
    if (own == 0) continue;
    moments_[i] += own * y;
    for (std::size_t j = 0; j <= i; ++j) products_[i * x.size() + j] += own * x[j];
  }
}

Numbers LeastSquares::solve(std::span<const double> penalties) const {
  const Eigen::Index size = std::ssize(moments_);
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Map(products_.data(), size, size).transpose();
  matrix.diagonal() += Eigen::VectorXd::Map(penalties.data(), size);
  const Eigen::VectorXd solution = matrix.ldlt().solve(Eigen::VectorXd::Map(moments_.data(), size));
  return {solution.begin(), solution.end()};
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void apply_softmax(std::span<double> logits, double temperature) {
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (double& value : logits) sum += value = std::exp((value - largest) / temperature);
  for (double& value : logits) value /= sum;
}

}  // namespace tanml::meta::detail
